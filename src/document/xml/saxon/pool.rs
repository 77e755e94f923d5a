//! The processes that exist, started as calls need them.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::process::Process;
use crate::document::xml::{Error, ErrorKind};

const LONGEST_WAIT: Duration = Duration::from_secs(120);

struct Pool {
    idle: Vec<Process>,
    busy: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), busy: 0 });
static PLACE_FREED: Condvar = Condvar::new();

/// A process on which `call` fails is killed, and a later call starts another.
pub fn with_process<T>(call: impl FnOnce(&mut Process) -> Result<T, Error>) -> Result<T, Error> {
    let outcome = take_place()?.map_or_else(Process::start, Ok).and_then(|mut process| {
        let result = call(&mut process)?;
        Ok((result, process))
    });
    let mut pool = POOL.lock();
    pool.busy -= 1;
    PLACE_FREED.notify_one();
    let (result, process) = outcome?;
    pool.idle.push(process);
    Ok(result)
}

/// Waits for a turn, and gives the warmest process that is still alive, if there is one.
fn take_place() -> Result<Option<Process>, Error> {
    static MOST: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(2, usize::from).clamp(2, 4));

    let mut pool = POOL.lock();
    if PLACE_FREED.wait_while_for(&mut pool, |pool| pool.busy >= *MOST, LONGEST_WAIT).timed_out() {
        return Err(Error::new(ErrorKind::Limit, "every Saxon process is busy; try again later"));
    }
    pool.busy += 1;
    pool.idle.retain_mut(Process::is_alive);
    Ok(pool.idle.pop())
}
