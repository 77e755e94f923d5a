//! The rules for days inside `<run_time>` and `<schedule>`.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::times::{parse_date, parse_date_time};
use super::{names, periods};
use crate::config::element::Element;
use crate::config::problem::Code;
use crate::model::run_time::{Calendar, Day, Holidays, Period, Plan};

/// Of one calendar, with a period counted once for each day rule that has it.
const MAX_PERIODS: usize = 20_000;

/// What the rules inside an element inherit.
struct Scope<'a> {
    /// The attributes of `<run_time>`.
    defaults: Period,
    /// For days that have none of their own.
    periods: Vec<Period>,
    room: &'a Cell<Option<usize>>,
}

/// All but its holidays.
pub(super) fn read_calendar(element: &Element<'_>) -> Calendar {
    let room = Cell::new(Some(MAX_PERIODS));
    let defaults = periods::read(element, Period::WHOLE_DAY);
    let top = Scope { defaults, periods: vec![defaults], room: &room }.inside(element);
    let mut calendar = Calendar { plan: top.read_plan(element), ..Calendar::default() };
    for date in element.children("date") {
        let periods = top.inside(&date);
        if let Some(day) = date.need_parsed("date", parse_date) {
            calendar.dates.entry(day).or_default().extend(periods.take(&periods.periods));
        }
    }
    let has_periods = periods::is_described(element) || element.has_child("period");
    if has_periods && calendar.plan.0.is_empty() && calendar.dates.is_empty() {
        calendar.plan = top.daily();
    }
    calendar.months = top.read_months(element);
    let read_at = |at: Element<'_>| at.need_parsed("at", parse_date_time);
    calendar.at = element.children("at").filter_map(read_at).collect();
    if room.get().is_none() {
        element.error(Code::BadValue, format!("its days have over {MAX_PERIODS} periods; use fewer"));
    }
    calendar
}

impl Scope<'_> {
    fn inside(&self, element: &Element<'_>) -> Self {
        let own = element.children("period").map(|period| periods::read(&period, self.defaults));
        let mut periods: Vec<Period> = own.collect();
        if periods.is_empty() {
            periods = self.take(&self.periods).to_vec();
        }
        Self { periods, ..*self }
    }

    /// The periods, or none once the calendar is too large.
    fn take<'p>(&self, periods: &'p [Period]) -> &'p [Period] {
        self.room.update(|room| room?.checked_sub(periods.len()));
        if self.room.get().is_some() { periods } else { &[] }
    }

    fn daily(&self) -> Plan {
        Plan([(Day::Every, self.periods.clone())].into())
    }

    fn read_months(&self, element: &Element<'_>) -> BTreeMap<i8, Plan> {
        let mut months = BTreeMap::<i8, Plan>::new();
        for month in element.children("month") {
            let scope = self.inside(&month);
            let plan = Some(scope.read_plan(&month)).filter(|plan| !plan.0.is_empty());
            let plan = plan.unwrap_or_else(|| scope.daily());
            for number in month.need_parsed("month", names::months).into_iter().flatten() {
                let days = &mut months.entry(number).or_default().0;
                for (day, periods) in &plan.0 {
                    days.entry(*day).or_default().extend(self.take(periods));
                }
            }
        }
        months
    }

    fn read_plan(&self, element: &Element<'_>) -> Plan {
        let mut plan = Plan::default();
        for group in element.children_among(&["weekdays", "monthdays", "ultimos"]) {
            let kinds: &[&str] = if group.name() == "monthdays" { &["day", "weekday"] } else { &["day"] };
            for rule in group.children_among(kinds) {
                let scope = self.inside(&rule);
                for day in read_days(group.name(), &rule).into_iter().flatten() {
                    plan.0.entry(day).or_default().extend(self.take(&scope.periods));
                }
            }
        }
        plan
    }
}

fn read_days(group: &str, rule: &Element<'_>) -> Option<Vec<Day>> {
    let numbers = |range| rule.need_parsed("day", |text| names::numbers(text, range));
    Some(match (group, rule.name()) {
        ("weekdays", _) => read_weekdays(rule)?.into_iter().map(Day::Weekday).collect(),
        ("ultimos", _) => numbers(0..=30)?.into_iter().map(Day::Ultimo).collect(),
        (_, "day") => numbers(1..=31)?.into_iter().map(Day::Monthday).collect(),
        _ => {
            let (weekdays, which) = (read_weekdays(rule), rule.need("which", read_which));
            let which = which?;
            weekdays?.into_iter().map(|weekday| Day::NthWeekday { weekday, which }).collect()
        }
    })
}

fn read_weekdays(rule: &Element<'_>) -> Option<Vec<i8>> {
    rule.need_parsed("day", names::weekdays)
}

fn read_which(rule: &Element<'_>, name: &'static str) -> Option<i8> {
    rule.parsed(name, |text| {
        let which = text.parse().ok().filter(|which| matches!(which, -5..=-1 | 1..=5));
        which.ok_or("use 1 to 5, or -1 to -5 to count from the month's end")
    })
}

/// Reads a `<holidays>` element.
pub fn read_holidays(element: &Element<'_>) -> Holidays {
    let mut holidays = Holidays::default();
    let read_date = |holiday: Element<'_>| holiday.need_parsed("date", parse_date);
    holidays.dates.extend(element.children("holiday").filter_map(read_date));
    for weekdays in element.children("weekdays") {
        holidays.weekdays.extend(weekdays.children("day").filter_map(|day| read_weekdays(&day)).flatten());
    }
    for include in element.children("include") {
        let included = include.included_file().and_then(|file| include.read_document(&file, read_included));
        holidays.merge(included.unwrap_or_default());
    }
    holidays
}

fn read_included(root: &Element<'_>) -> Holidays {
    if root.name() != "holidays" {
        root.unknown(&["holidays"]);
        return Holidays::default();
    }
    read_holidays(root)
}
