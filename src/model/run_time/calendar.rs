//! Which periods each day has.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

use indexmap::IndexMap;
use jiff::civil::{Date, DateTime};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::period::{DAY_SECONDS, Period, Starts, WhenHoliday};
use super::zone::Zone;
use crate::model::is_default;

/// Within this span, each day of the year falls on each day of the week.
const CYCLE_YEARS: i16 = 40;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Calendar {
    #[serde(skip_serializing_if = "is_default")]
    pub plan: Plan,
    /// By month from 1; each replaces `plan`.
    #[serde(skip_serializing_if = "is_default")]
    pub months: BTreeMap<i8, Plan>,
    #[serde(skip_serializing_if = "is_default")]
    pub dates: BTreeMap<Date, Vec<Period>>,
    /// Single starts, which no holiday stops.
    #[serde(skip_serializing_if = "is_default")]
    pub at: BTreeSet<DateTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub holidays: Holidays,
}

/// The periods of recurring days. A date has those of each rule that it meets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan(#[serde(with = "indexmap::map::serde_seq")] pub IndexMap<Day, Vec<Period>>);

/// Weekdays count from 0 for Sunday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Day {
    Every,
    Weekday(i8),
    Monthday(i8),
    /// So many days before the month's last.
    Ultimo(i8),
    /// The first such weekday of the month is 1, and the last -1.
    NthWeekday {
        weekday: i8,
        which: i8,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holidays {
    pub dates: BTreeSet<Date>,
    /// 0 is Sunday.
    pub weekdays: BTreeSet<i8>,
}

impl Holidays {
    pub fn merge(&mut self, other: Self) {
        self.dates.extend(other.dates);
        self.weekdays.extend(other.weekdays);
    }

    fn contains(&self, date: Date) -> bool {
        self.weekdays.contains(&date.weekday().to_sunday_zero_offset()) || self.dates.contains(&date)
    }
}

impl Day {
    fn all_of(date: Date) -> [Self; 6] {
        let weekday = date.weekday().to_sunday_zero_offset();
        let days_left = date.days_in_month() - date.day();
        [
            Self::Every,
            Self::Weekday(weekday),
            Self::Monthday(date.day()),
            Self::Ultimo(days_left),
            Self::NthWeekday { weekday, which: (date.day() - 1) / 7 + 1 },
            Self::NthWeekday { weekday, which: -(days_left / 7 + 1) },
        ]
    }
}

impl Calendar {
    /// It names no time at all, and so never starts work and never holds it back.
    pub fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn next_start(
        &self,
        zone: &Zone,
        now: Timestamp,
        last_end: Option<Timestamp>,
    ) -> Option<Timestamp> {
        let from = match last_end {
            Some(end) => now.max(end.checked_add(SignedDuration::from_nanos(1)).ok()?),
            None => now,
        };
        let single = self.at.iter().map(|at| zone.instant(*at)).find(|at| *at >= from);
        if self.all_periods().all(|period| period.starts == Starts::Never) {
            return single;
        }
        let regular = self.first(zone, from, |period, date| period.next_start(zone, date, from, last_end));
        regular.into_iter().chain(single).min()
    }

    pub(super) fn next_open(&self, zone: &Zone, from: Timestamp) -> Option<Timestamp> {
        if self.is_blank() {
            return Some(from);
        }
        // Like a single start, `<at>` opens the rest of its day.
        let mut singles = self.at.iter();
        let single = singles.find(|at| zone.instant_on(at.date(), DAY_SECONDS) > from);
        let regular = self.first(zone, from, |period, date| period.next_open(zone, date, from));
        regular.into_iter().chain(single.map(|at| zone.instant(*at).max(from))).min()
    }

    pub(super) fn is_single_start(&self, zone: &Zone, start: Timestamp) -> bool {
        let today = zone.date(start);
        let has_it = |date| {
            let mut singles = self.periods_on(date).filter(|period| period.starts == Starts::Single);
            singles.any(|period| zone.instant_on(date, period.begin) == start)
        };
        today.yesterday().into_iter().chain([today]).any(has_it)
            || self.at.iter().any(|at| zone.instant(*at) == start)
    }

    /// The earliest time that a period gives on the first day on which any gives one.
    fn first(
        &self,
        zone: &Zone,
        from: Timestamp,
        time_in: impl Fn(&Period, Date) -> Option<Timestamp>,
    ) -> Option<Timestamp> {
        self.all_periods().next()?;
        let today = zone.date(from);
        let named = self.dates.keys().next_back().into_iter().chain(self.holidays.dates.last());
        let recurs = !self.plan.0.is_empty() || !self.months.is_empty();
        let years = if recurs { CYCLE_YEARS } else { 1 };
        let last_year = named.fold(today.year(), |year, date| year.max(date.year())) + years;
        // A start that a clock change skipped late yesterday comes at this day's first moment.
        let days = successors(today.yesterday().ok(), |date| date.tomorrow().ok());
        days.take_while(|date| date.year() <= last_year)
            .find_map(|date| self.periods_on(date).filter_map(|period| time_in(period, date)).min())
    }

    /// Its own periods, and those that the holidays next to it hand over.
    fn periods_on(&self, date: Date) -> impl Iterator<Item = &Period> {
        let is_holiday = self.holidays.contains(date);
        let own = self.planned_on(date);
        let own = own.filter(move |period| !is_holiday || period.when_holiday == WhenHoliday::Ignore);
        let handed_over = move |step: fn(Date) -> Result<Date, jiff::Error>, rule: WhenHoliday| {
            let neighbours = successors(step(date).ok(), move |day| step(*day).ok());
            let holidays = neighbours.take_while(move |day| !is_holiday && self.holidays.contains(*day));
            holidays.flat_map(|day| self.planned_on(day)).filter(move |period| period.when_holiday == rule)
        };
        own.chain(handed_over(Date::yesterday, WhenHoliday::NextNonHoliday))
            .chain(handed_over(Date::tomorrow, WhenHoliday::PreviousNonHoliday))
    }

    fn planned_on(&self, date: Date) -> impl Iterator<Item = &Period> {
        let plan = self.months.get(&date.month()).unwrap_or(&self.plan);
        let recurring = Day::all_of(date).into_iter().filter_map(|day| plan.0.get(&day));
        recurring.chain(self.dates.get(&date)).flatten()
    }

    fn all_periods(&self) -> impl Iterator<Item = &Period> {
        let plans = self.months.values().chain([&self.plan]);
        plans.flat_map(|plan| plan.0.values()).chain(self.dates.values()).flatten()
    }
}
