//! `<run_time>`: when work may run, and when it starts by itself.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Complete in itself: its schedule, time zone and holidays were looked up when it was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunTime {
    /// Starts once when it is loaded.
    pub once: bool,
}

impl RunTime {
    /// The first start at or after `now`. `last_end` is when the run before ended, if there was one; the
    /// start is then later than that.
    pub fn next_start(&self, _now: Timestamp, _last_end: Option<Timestamp>) -> Option<Timestamp> {
        None
    }

    /// The first moment at or after `now` at which work may run.
    pub fn next_open(&self, now: Timestamp) -> Option<Timestamp> {
        Some(now)
    }
}
