//! Dates and times as configurations and commands write them.

use std::time::Duration;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::config::values::parse_duration;
use crate::model::command::Start;
use crate::model::run_time::{DAY_SECONDS, Zone};

pub const BAD_OFFSET: &str = "after `now`, use +SECONDS, +HH:MM or +HH:MM:SS";
const BAD_START: &str = "use `now`, `now+SECONDS`, `never` or a time such as `2031-03-04 09:15`";
/// A calendar is searched day by day, as far as its last date.
const LAST_YEAR: i16 = 2199;

/// The value of `at`. A time with no offset is in `zone`.
pub fn parse_start(text: &str, zone: &TimeZone) -> Result<Start, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    match text.strip_prefix("NOW").map(str::trim_start) {
        Some("") => Ok(Start::NOW),
        Some(offset) => {
            let offset = offset.strip_prefix('+').ok_or(BAD_OFFSET)?.to_ascii_lowercase();
            parse_duration(&offset).map(Start::After).map_err(|_| BAD_OFFSET)
        }
        None if text == "NEVER" => Ok(Start::Never),
        None => {
            let with_offset =
                text.replace(" Z", "Z").replace(" +", "+").replace(" -", "-").parse::<Timestamp>();
            let local = || parse_date_time(&text).map(|time| Zone(zone.clone()).instant(time));
            with_offset.or_else(|_| local()).map(Start::At).map_err(|_| BAD_START)
        }
    }
}

pub(super) fn parse_date(text: &str) -> Result<Date, &'static str> {
    let date = parse_any_date(text).ok().filter(|date| date.year() <= LAST_YEAR);
    date.ok_or("use a date such as `2031-03-04`, in the years 1970 to 2199")
}

/// A year of two digits is refused, rather than taken for one long past.
fn parse_any_date(text: &str) -> Result<Date, &'static str> {
    let date = Date::strptime("%Y-%m-%d", text).ok().filter(|date| date.year() >= 1970);
    date.ok_or("use a date such as `2031-03-04`, from 1970 on")
}

/// A date alone is its midnight, and `24:00` is the next one.
pub(super) fn parse_date_time(text: &str) -> Result<DateTime, &'static str> {
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let fraction = parse_fraction(fraction).ok_or("use digits alone for a fraction of a second")?;
    let since_midnight = SignedDuration::from_secs(parse_time_of_day(time)?.into());
    Ok(parse_any_date(date)?
        .to_datetime(Time::midnight())
        .saturating_add(since_midnight)
        .saturating_add(fraction))
}

fn parse_fraction(digits: &str) -> Option<Duration> {
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    parse_duration(&format!("0.{digits}")).ok().filter(|_| is_number)
}

/// Seconds since midnight.
pub(super) fn parse_time_of_day(text: &str) -> Result<u32, &'static str> {
    let time = parse_duration(text).ok().filter(|_| text.contains(':'));
    let seconds = time.and_then(|time| u32::try_from(time.as_secs()).ok());
    seconds.filter(|seconds| *seconds <= DAY_SECONDS).ok_or("use HH:MM or HH:MM:SS, from 00:00 to 24:00")
}
