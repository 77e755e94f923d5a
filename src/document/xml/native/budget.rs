//! Bounds the work of a stylesheet or expression, and decides where it runs.
//!
//! Nearly every call is tiny, so it first runs where it is, on a budget too small to hold others up. One that
//! exceeds it starts again on a thread of its own, with a deep stack and the full budget. That is safe because
//! neither has effects.

use std::cell::Cell;
use std::ffi::{c_int, c_ulong};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::ffi::{self, Handle};
use crate::document::offload::{LARGE, leave_reactor, most_at_once};
use crate::document::xml::{Error, ErrorKind};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const DEEP_STACK: usize = 64 * MIB;
/// Time, memory and stack are looked at each time this many bytes have been asked for.
const CHECK_EVERY: usize = 64 * KIB;

#[derive(Clone, Copy)]
pub struct Budget {
    pub operations: c_ulong,
    /// Of templates that call each other.
    pub depth: c_int,
    memory: usize,
    stack: usize,
    time: Duration,
}

impl Budget {
    const INLINE: Self = Self {
        operations: 50_000,
        depth: 100,
        memory: 4 * MIB,
        stack: 256 * KIB,
        time: Duration::from_millis(5),
    };

    fn full(input_size: usize) -> Self {
        Self {
            operations: (input_size as c_ulong).saturating_mul(100).saturating_add(100_000_000),
            depth: 10_000,
            memory: input_size.saturating_mul(64).saturating_add(256 * MIB),
            stack: DEEP_STACK / 2,
            time: Duration::from_secs(30 + (input_size / MIB) as u64),
        }
    }

    /// Runs `work`, and ends it through its XPath context if it exceeds the budget. The libraries count only
    /// operations; the rest is measured whenever they allocate.
    ///
    /// # Safety
    /// `xpath` is an XPath context that outlives the call.
    pub unsafe fn enforce<T>(self, xpath: Handle, work: impl FnOnce() -> T) -> Result<T, Error> {
        let watch = Watch { budget: self, xpath, started: Instant::now(), stack_base: stack_position() };
        METER.with(|meter| {
            meter.held.set(0);
            meter.until_check.set(CHECK_EVERY);
            meter.watch.set(Some(watch));
            // SAFETY: promised by the caller.
            unsafe { ffi::shim_limit_xpath(xpath, self.operations) };
            let result = work();
            meter.watch.set(None);
            match meter.exceeded.take() {
                Some(resource) => Err(Error::exceeded(resource)),
                // SAFETY: as above.
                None if unsafe { ffi::shim_xpath_is_spent(xpath) } != 0 => Err(Error::exceeded("work")),
                None => Ok(result),
            }
        })
    }
}

/// Work that is likely to touch a large part of its input is not tried inline. `attempt` fails with
/// `ErrorKind::Limit` when its budget is spent.
pub fn within_budget<T: Send>(
    likely_size: usize,
    input_size: usize,
    mut attempt: impl FnMut(Budget) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    if likely_size < LARGE {
        match attempt(Budget::INLINE) {
            Err(error) if error.kind == ErrorKind::Limit => {}
            settled => return settled,
        }
    }
    on_deep_stack(|| {
        let _place = Place::take();
        attempt(Budget::full(input_size))
    })
}

/// The right to spend a full budget, which only so many may do at once.
struct Place;

static FREE_PLACES: LazyLock<Mutex<usize>> = LazyLock::new(|| Mutex::new(most_at_once()));
static PLACE_FREED: Condvar = Condvar::new();

impl Place {
    fn take() -> Self {
        let mut free = FREE_PLACES.lock();
        PLACE_FREED.wait_while(&mut free, |free| *free == 0);
        *free -= 1;
        Self
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        *FREE_PLACES.lock() += 1;
        PLACE_FREED.notify_one();
    }
}

pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    leave_reactor(|| {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("xml".into()).stack_size(DEEP_STACK);
            let running = thread.spawn_scoped(scope, work).map_err(|error| {
                Error::new(ErrorKind::Failed, format!("no thread could be started: {error}"))
            })?;
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

#[derive(Clone, Copy)]
struct Watch {
    budget: Budget,
    xpath: Handle,
    started: Instant,
    stack_base: usize,
}

struct Meter {
    /// Bytes allocated and not freed since the watch began.
    held: Cell<isize>,
    until_check: Cell<usize>,
    watch: Cell<Option<Watch>>,
    exceeded: Cell<Option<&'static str>>,
}

thread_local! {
    static METER: Meter = const {
        Meter { held: Cell::new(0), until_check: Cell::new(0), watch: Cell::new(None), exceeded: Cell::new(None) }
    };
}

#[inline]
pub fn charge(size: usize) {
    METER.with(|meter| {
        meter.held.set(meter.held.get().wrapping_add_unsigned(size));
        match meter.until_check.get().checked_sub(size) {
            Some(left) => meter.until_check.set(left),
            None => meter.check(),
        }
    });
}

#[inline]
pub fn refund(size: usize) {
    METER.with(|meter| meter.held.set(meter.held.get().wrapping_sub_unsigned(size)));
}

/// The bytes that the last watched work on this thread has left allocated.
pub fn held() -> usize {
    METER.with(|meter| meter.held.get().try_into().unwrap_or(0))
}

impl Meter {
    /// The allocation itself goes ahead: the libraries handle a spent limit far better than a lack of memory.
    #[cold]
    fn check(&self) {
        self.until_check.set(CHECK_EVERY);
        let Some(Watch { budget, xpath, started, stack_base }) = self.watch.get() else { return };
        let resource = if held() > budget.memory {
            "memory"
        } else if stack_base.abs_diff(stack_position()) > budget.stack {
            "recursion"
        } else if started.elapsed() > budget.time {
            "time"
        } else {
            return;
        };
        self.exceeded.set(Some(resource));
        // SAFETY: the watch is set only while `enforce` runs, whose caller keeps the context alive.
        unsafe { ffi::shim_limit_xpath(xpath, 1) };
    }
}

fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
