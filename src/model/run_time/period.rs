//! A window within one day, and the starts in it.

use std::num::NonZeroU32;
use std::ops::Range;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::zone::Zone;
use crate::model::is_default;

pub const DAY_SECONDS: u32 = 86_400;
/// Longer intervals keep to their times on the clock when it is changed; shorter ones keep their pace.
const LONGEST_PACED_SECONDS: u32 = 3600;

/// Times are seconds on the clock since midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub begin: u32,
    pub end: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub starts: Starts,
    #[serde(default, skip_serializing_if = "is_default")]
    pub when_holiday: WhenHoliday,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Starts {
    #[default]
    Never,
    /// At its begin.
    Single,
    /// When it opens, and then so many seconds after each run.
    Repeat(NonZeroU32),
    /// At its begin plus multiples of so many seconds.
    AbsoluteRepeat(NonZeroU32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhenHoliday {
    #[default]
    Suppress,
    Ignore,
    PreviousNonHoliday,
    NextNonHoliday,
}

impl Period {
    pub const WHOLE_DAY: Self =
        Self { begin: 0, end: DAY_SECONDS, starts: Starts::Never, when_holiday: WhenHoliday::Suppress };

    pub(super) fn next_open(&self, zone: &Zone, date: Date, from: Timestamp) -> Option<Timestamp> {
        let window = self.window(zone, date);
        Some(from.max(window.start)).filter(|time| *time < window.end)
    }

    /// `from` is later than `last_end`.
    pub(super) fn next_start(
        &self,
        zone: &Zone,
        date: Date,
        from: Timestamp,
        last_end: Option<Timestamp>,
    ) -> Option<Timestamp> {
        let window = self.window(zone, date);
        let start = match self.starts {
            Starts::Never => return None,
            Starts::Single => return Some(window.start).filter(|start| *start >= from),
            Starts::Repeat(pause) => match last_end.filter(|end| *end >= window.start) {
                Some(end) => after(end, pause.get().into())?.max(from),
                None => window.start.max(from),
            },
            Starts::AbsoluteRepeat(interval) if interval.get() <= LONGEST_PACED_SECONDS => {
                next_multiple(window.start, interval, from)?
            }
            Starts::AbsoluteRepeat(interval) => {
                let on_the_clock = (self.begin..self.end).step_by(interval.get() as usize);
                return on_the_clock.map(|time| zone.instant_on(date, time)).find(|start| *start >= from);
            }
        };
        Some(start).filter(|start| *start < window.end)
    }

    fn window(&self, zone: &Zone, date: Date) -> Range<Timestamp> {
        zone.instant_on(date, self.begin)..zone.instant_on(date, self.end)
    }
}

fn next_multiple(begin: Timestamp, interval: NonZeroU32, from: Timestamp) -> Option<Timestamp> {
    let passed = from.max(begin).duration_since(begin);
    let seconds = passed.as_secs().unsigned_abs() + u64::from(passed.subsec_nanos() > 0);
    after(begin, seconds.next_multiple_of(interval.get().into()))
}

fn after(time: Timestamp, seconds: u64) -> Option<Timestamp> {
    time.checked_add(SignedDuration::from_secs(seconds.try_into().ok()?)).ok()
}
