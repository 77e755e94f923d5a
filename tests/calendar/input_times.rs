//! The `at` of commands.

use std::time::Duration;

use jiff::tz::TimeZone;
use jobgate::config::run_time::times::parse_start;
use jobgate::model::command::Start;
use proptest::prelude::*;

use crate::oracle::seeded;
use crate::reading::utc;

fn parse(text: &str) -> Result<Start, &'static str> {
    parse_start(text, &TimeZone::get("Europe/Berlin").unwrap())
}

#[test]
fn each_spelling_gives_its_time() {
    let after = |seconds| Start::After(Duration::from_secs(seconds));
    for (text, start) in [
        ("now", Start::NOW),
        (" NOW ", Start::NOW),
        ("now+90", after(90)),
        ("now + 00:05", after(300)),
        ("now+01:00:30", after(3630)),
        ("never", Start::Never),
        ("2031-03-04 09:15", Start::At(utc("2031-03-04 08:15"))),
        ("2031-03-04 9:15:02", Start::At(utc("2031-03-04 08:15:02"))),
        ("2031-03-04T09:15:02.120", Start::At(utc("2031-03-04 08:15:02.120"))),
        ("2031-03-04 24:00", Start::At(utc("2031-03-04 23:00"))),
        ("2031-03-30 02:30", Start::At(utc("2031-03-30 01:00"))),
        ("2999-01-01 00:00", Start::At(utc("2998-12-31 23:00"))),
        ("2031-03-04 09:15Z", Start::At(utc("2031-03-04 09:15"))),
        ("2031-03-04 09:15:02 +0000", Start::At(utc("2031-03-04 09:15:02"))),
        ("2031-03-04 09:15:02 -0500", Start::At(utc("2031-03-04 14:15:02"))),
        ("2031-03-04T09:15:02-05:00", Start::At(utc("2031-03-04 14:15:02"))),
    ] {
        assert_eq!(parse(text), Ok(start), "{text}");
    }
}

#[test]
fn what_is_no_time_is_refused() {
    for text in
        ["now+", "now-5", "now+x", "now+1e99", "nowhere", "04.03.2031", "2031-02-30 10:00", "2031-03-04 7"]
    {
        assert!(parse(text).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_time_from_an_answer_reads_back(millisecond in 0..7_000_000_000_000_i64) {
        let time = jiff::Timestamp::from_millisecond(millisecond).unwrap();
        prop_assert_eq!(parse(&format!("{time:.3}")), Ok(Start::At(time)));
    }

    #[test]
    fn stray_text_after_a_time_is_refused(start in "now|now\\+5|2031-03-04 09:15", rest in "[-0-9:.+ TZ]{0,12}[é!x]") {
        let text = start + &rest;
        prop_assert!(parse(&text).is_err());
    }
}
