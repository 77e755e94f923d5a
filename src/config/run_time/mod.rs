//! `<run_time>`, `<schedule>` and `<holidays>`.

mod days;
mod names;
mod periods;
pub mod times;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub use self::days::read_holidays;
use super::element::Element;
use super::problem::{Code, nearest};
use super::reading::Kind;
use crate::model::path::ObjectPath;
use crate::model::run_time::{Calendar, Day, Holidays, Period, RunTime, Substitute, Zone};

/// What a `<run_time>` can refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calendars {
    /// For jobs that have none of their own.
    pub holidays: Holidays,
    pub schedules: BTreeMap<ObjectPath, Schedule>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    once: bool,
    zone: Option<TimeZone>,
    calendar: Calendar,
    holidays: Option<Holidays>,
    stands_in: Option<StandIn>,
    /// Its element as written.
    pub xml: String,
}

#[derive(Clone, Debug, PartialEq)]
struct StandIn {
    schedule: ObjectPath,
    from: DateTime,
    until: DateTime,
}

/// The `<run_time>` inside a job, or inside a command for one.
pub fn of_job(parent: &Element<'_>) -> Option<Arc<RunTime>> {
    read(&parent.child("run_time")?, &parent.context().calendars.holidays)
}

/// The global holidays do not apply to orders.
pub fn of_order(parent: &Element<'_>) -> Option<Arc<RunTime>> {
    read(&parent.child("run_time")?, &Holidays::default())
}

/// Reads a `<schedule>`, but for its name.
pub fn read_schedule(element: &Element<'_>) -> Option<Schedule> {
    element.checked(|| Schedule { stands_in: read_stand_in(element), ..read_times(element) })
}

fn read(element: &Element<'_>, holidays: &Holidays) -> Option<Arc<RunTime>> {
    let schedules = &element.context().calendars.schedules;
    let named = element.object("schedule");
    let own;
    let schedule = match &named {
        Some(path) => {
            element.opaque();
            schedules.get(path).or_else(|| report_missing(element, path))?
        }
        None => {
            own = element.checked(|| read_times(element))?;
            &own
        }
    };
    let substitutes = schedules.values().filter_map(|other| {
        let stand_in =
            other.stands_in.as_ref().filter(|stand_in| Some(&stand_in.schedule) == named.as_ref())?;
        Some(Substitute { from: stand_in.from, until: stand_in.until, calendar: other.calendar(holidays) })
    });
    let zone = schedule.zone.clone().or_else(|| element.time_zone("time_zone"));
    Some(Arc::new(RunTime {
        once: schedule.once,
        zone: Zone(zone.unwrap_or_else(|| element.context().time_zone.clone())),
        calendar: schedule.calendar(holidays),
        substitutes: substitutes.collect(),
        xml: element.node().to_xml(),
    }))
}

impl Schedule {
    fn calendar(&self, global: &Holidays) -> Calendar {
        let mut calendar = self.calendar.clone();
        if calendar.is_blank() {
            if self.holidays.as_ref().is_none_or(|own| *own == Holidays::default()) {
                return calendar;
            }
            calendar.plan.0.insert(Day::Every, vec![Period::WHOLE_DAY]);
        }
        calendar.holidays = self.holidays.as_ref().unwrap_or(global).clone();
        calendar
    }
}

fn read_times(element: &Element<'_>) -> Schedule {
    element.ignore(&["name", "title"]);
    Schedule {
        once: element.boolean("once").unwrap_or(false),
        zone: element.time_zone("time_zone"),
        calendar: days::read_calendar(element),
        holidays: element.child("holidays").map(|holidays| read_holidays(&holidays)),
        stands_in: None,
        xml: element.node().to_xml(),
    }
}

fn read_stand_in(element: &Element<'_>) -> Option<StandIn> {
    let from = element.parsed("valid_from", times::parse_date_time);
    let until = element.parsed("valid_to", times::parse_date_time);
    let Some(schedule) = element.reference("substitute", Kind::Schedule) else {
        for name in ["valid_from", "valid_to"] {
            element.no_effect(name, "it counts only beside `substitute`");
        }
        return None;
    };
    let (from, until) = (from.unwrap_or(DateTime::ZERO), until.unwrap_or(DateTime::MAX));
    if from >= until {
        element.bad_value("valid_to", "use a time after `valid_from`");
    }
    Some(StandIn { schedule, from, until })
}

fn report_missing<T>(element: &Element<'_>, path: &ObjectPath) -> Option<T> {
    let known = element.context().calendars.schedules.keys().map(ObjectPath::as_str);
    let remedy = match nearest(path.as_str(), known) {
        Some(nearest) => format!("use `{nearest}`, or define it"),
        None => "define it, or correct its errors".to_owned(),
    };
    element.error(Code::Missing, format!("there is no schedule `{path}`; {remedy}"));
    None
}
