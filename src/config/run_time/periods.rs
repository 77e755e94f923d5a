//! `<period>`, and the same attributes on `<run_time>`.

use std::num::NonZeroU32;

use super::times::parse_time_of_day;
use crate::config::element::Element;
use crate::config::problem::Code;
use crate::config::values::parse_duration;
use crate::model::run_time::{DAY_SECONDS, Period, Starts, WhenHoliday};

const WHEN_HOLIDAY: [(&str, WhenHoliday); 4] = [
    ("suppress", WhenHoliday::Suppress),
    ("ignore_holiday", WhenHoliday::Ignore),
    ("previous_non_holiday", WhenHoliday::PreviousNonHoliday),
    ("next_non_holiday", WhenHoliday::NextNonHoliday),
];
const TIMES: [&str; 5] = ["begin", "end", "single_start", "repeat", "absolute_repeat"];

/// Whether the element's own attributes describe a period.
pub(super) fn is_described(element: &Element<'_>) -> bool {
    TIMES.into_iter().any(|name| element.has(name))
}

/// What the element leaves out is as in `defaults`.
pub(super) fn read(element: &Element<'_>, defaults: Period) -> Period {
    // A step always runs to its end, so there is nothing to let.
    element.boolean("let_run");
    element.unsupported("start_time_function", "give the times with <period> or <at>");
    let when_holiday = element.choice("when_holiday", &WHEN_HOLIDAY).unwrap_or(defaults.when_holiday);
    let begin = element.parsed("begin", parse_time_of_day).unwrap_or(defaults.begin);
    let end = element.parsed("end", parse_time_of_day).unwrap_or(defaults.end);
    let single = element.parsed("single_start", parse_time_of_day);
    let repeat = element.parsed("repeat", parse_interval).flatten();
    let absolute = element.parsed("absolute_repeat", parse_interval).flatten();
    let starts = match (single, repeat, absolute) {
        (Some(begin), None, None) => {
            return Period { begin, end: DAY_SECONDS, starts: Starts::Single, when_holiday };
        }
        (None, Some(pause), None) => Starts::Repeat(pause),
        (None, None, Some(interval)) => Starts::AbsoluteRepeat(interval),
        (None, None, None) => defaults.starts,
        _ => {
            let cause = "a period takes only one of `single_start`, `repeat` and `absolute_repeat`";
            element.error(Code::Conflict, format!("{cause}; write a <period> for each"));
            Starts::Never
        }
    };
    if begin > end {
        let remedy = "write one that ends at 24:00 and one that begins at 00:00";
        element.error(Code::BadValue, format!("a period cannot cross midnight; {remedy}"));
    }
    Period { begin, end, starts, when_holiday }
}

/// Editors write 0 for none.
fn parse_interval(text: &str) -> Result<Option<NonZeroU32>, &'static str> {
    let interval = parse_duration(text)?;
    let seconds = u32::try_from(interval.as_secs()).ok().filter(|_| interval.subsec_nanos() == 0);
    seconds.map(NonZeroU32::new).ok_or("use whole seconds")
}
