//! `<run_time>`: when work may run, and when it starts by itself.

mod calendar;
mod period;
mod zone;

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

pub use self::calendar::{Calendar, Day, Holidays, Plan};
pub use self::period::{DAY_SECONDS, Period, Starts, WhenHoliday};
pub use self::zone::Zone;
use super::is_default;

/// Complete in itself: its schedule, time zone and holidays were looked up when it was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunTime {
    /// Starts once when it is loaded. That start is not among those of [`Self::next_start`].
    #[serde(skip_serializing_if = "is_default")]
    pub once: bool,
    pub zone: Zone,
    pub calendar: Calendar,
    #[serde(skip_serializing_if = "is_default")]
    pub substitutes: Vec<Substitute>,
    /// Its element as written, for answers.
    pub xml: String,
}

/// A calendar that stands in for the usual one. Of several at once, the one that began last counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Substitute {
    pub from: DateTime,
    pub until: DateTime,
    pub calendar: Calendar,
}

impl RunTime {
    /// The first start at or after `now`. `last_end` is when the run before ended, if there was one; the
    /// start is then later than that.
    pub fn next_start(&self, now: Timestamp, last_end: Option<Timestamp>) -> Option<Timestamp> {
        self.first(now, |calendar, from| calendar.next_start(&self.zone, from, last_end))
    }

    /// The first moment at or after `now` at which work may run.
    pub fn next_open(&self, now: Timestamp) -> Option<Timestamp> {
        self.first(now, |calendar, from| calendar.next_open(&self.zone, from))
    }

    /// Whether this start comes from `single_start` or `<at>`, rather than from an interval.
    pub fn is_single_start(&self, start: Timestamp) -> bool {
        self.calendar_at(start).is_single_start(&self.zone, start)
    }

    /// Asks each calendar in turn about the stretch of time in which it is in force.
    fn first(
        &self,
        mut from: Timestamp,
        ask: impl Fn(&Calendar, Timestamp) -> Option<Timestamp>,
    ) -> Option<Timestamp> {
        loop {
            let found = ask(self.calendar_at(from), from);
            match self.next_change(from) {
                Some(change) if found.is_none_or(|found| found >= change) => from = change,
                _ => return found,
            }
        }
    }

    fn calendar_at(&self, time: Timestamp) -> &Calendar {
        let in_force = self.substitutes.iter().filter(|substitute| {
            (self.zone.instant(substitute.from)..self.zone.instant(substitute.until)).contains(&time)
        });
        in_force.max_by_key(|substitute| substitute.from).map_or(&self.calendar, |found| &found.calendar)
    }

    fn next_change(&self, after: Timestamp) -> Option<Timestamp> {
        let bounds = self.substitutes.iter().flat_map(|substitute| [substitute.from, substitute.until]);
        bounds.map(|bound| self.zone.instant(bound)).filter(|bound| *bound > after).min()
    }
}
