//! The list of running process groups, and the lease's deadline, in a file that gateway and watchdog both map.
//!
//! Entering a process costs no system call, and the list outlives both programs. It need not outlive the
//! kernel, so it is never synced.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use memmap2::MmapRaw;
use nix::time::ClockId;
use nix::unistd::Pid;
use parking_lot::Mutex;
use uuid::Uuid;

/// The most programs that run at once.
pub const SLOTS: usize = 16_000;

// The file is an array of 64-bit words.
const BOOT: usize = 0;
const DEADLINE: usize = 1;
const FIRST_SLOT: usize = 2;
const BYTES: usize = (FIRST_SLOT + SLOTS) * size_of::<u64>();

/// A slot holds a pid in this many bits, and above them the time of its start.
const PID_BITS: u32 = 22;
/// The unit of start times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub struct Ledger {
    map: MmapRaw,
    free: Mutex<Vec<u16>>,
}

/// A process group that the gateway has started.
#[derive(Clone, Copy)]
pub struct Entry {
    pub leader: Pid,
    /// In ticks since boot. A process with this pid that started later is another one.
    pub started_by: u64,
}

impl Ledger {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut content = vec![0; BYTES];
        content[..size_of::<u64>()].copy_from_slice(&boot_id()?.to_ne_bytes());
        // Written out, since touching a hole in a mapped file on a full disk raises SIGBUS.
        fs::write(path, content)?;
        let mut ledger = Self::open(path)?.ok_or(io::ErrorKind::NotFound)?;
        *ledger.free.get_mut() = (0..SLOTS as u16).rev().collect();
        Ok(ledger)
    }

    /// `None` if there is none, or it is from before the machine last started.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        if file.metadata()?.len() != BYTES as u64 {
            return Ok(None);
        }
        let ledger = Self { map: MmapRaw::map_raw(&file)?, free: Mutex::default() };
        Ok((ledger.words()[BOOT].load(SeqCst) == boot_id()?).then_some(ledger))
    }

    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, `BYTES` long, and only ever accessed through these atomics.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), FIRST_SLOT + SLOTS) }
    }

    pub fn set_deadline(&self, deadline: Instant) {
        // Read in this order, the clocks never put it before the moment at which the engine gives up.
        let deadline = deadline.saturating_duration_since(Instant::now()) + since_boot();
        self.words()[DEADLINE].store(deadline.as_nanos() as u64, SeqCst);
    }

    /// `None` while there is no deadline.
    pub fn time_left(&self) -> Option<Duration> {
        let deadline = self.words()[DEADLINE].load(SeqCst);
        (deadline != 0).then(|| Duration::from_nanos(deadline).saturating_sub(since_boot()))
    }

    pub fn entries(&self) -> Vec<Entry> {
        let words = self.words()[FIRST_SLOT..].iter().map(|slot| slot.load(SeqCst));
        let entry = |word: u64| Entry {
            leader: Pid::from_raw((word % (1 << PID_BITS)) as i32),
            started_by: word >> PID_BITS,
        };
        words.map(entry).filter(|entry| entry.leader.as_raw() > 1).collect()
    }

    pub fn reserve(self: &Arc<Self>) -> io::Result<Slot> {
        let index = self.free.lock().pop();
        let index = index.ok_or_else(|| io::Error::other(format!("{SLOTS} programs are running already")))?;
        Ok(Slot { ledger: self.clone(), index })
    }
}

/// One process's place in the ledger, until it is dropped.
pub struct Slot {
    ledger: Arc<Ledger>,
    index: u16,
}

impl Slot {
    fn word(&self) -> &AtomicU64 {
        &self.ledger.words()[FIRST_SLOT + usize::from(self.index)]
    }

    /// Enters the calling process, and says whether it may run. The watchdog looks at the deadline first and
    /// the entries second, so it either sees this entry or this sees that the time is up.
    ///
    /// It neither allocates nor locks, so it is safe between `clone` and `exec`.
    pub fn enter(&self) -> bool {
        let ticks = (since_boot().as_millis() / TICK.as_millis()) as u64;
        self.word().store(ticks << PID_BITS | Pid::this().as_raw() as u64, SeqCst);
        self.ledger.time_left() != Some(Duration::ZERO)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.word().store(0, SeqCst);
        self.ledger.free.lock().push(self.index);
    }
}

/// This clock is the same in all processes, and goes on while the machine is suspended.
fn since_boot() -> Duration {
    ClockId::CLOCK_BOOTTIME.now().map_or(Duration::ZERO, Duration::from)
}

fn boot_id() -> io::Result<u64> {
    let text = fs::read_to_string("/proc/sys/kernel/random/boot_id")?;
    Ok(Uuid::parse_str(text.trim()).map_err(io::Error::other)?.as_u64_pair().0)
}
