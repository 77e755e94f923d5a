//! Berlin's clocks go from 02:00 to 03:00 on 2031-03-30, and from 03:00 to 02:00 on 2031-10-26; both at
//! 01:00 UTC. Expected times are in UTC.

use crate::reading::{run_time, starts};

fn in_berlin(attributes: &str, from: &str, count: usize) -> Vec<String> {
    starts(&run_time(&format!(r#"<run_time time_zone="Europe/Berlin" {attributes}/>"#)), from, count)
}

#[test]
fn a_start_in_the_skipped_hour_runs_when_the_clock_jumps() {
    assert_eq!(
        in_berlin(r#"single_start="02:30""#, "2031-03-29", 3),
        ["2031-03-29 01:30", "2031-03-30 01:00", "2031-03-31 00:30"]
    );
}

#[test]
fn a_start_in_the_repeated_hour_runs_once() {
    assert_eq!(
        in_berlin(r#"single_start="02:30""#, "2031-10-25", 3),
        ["2031-10-25 00:30", "2031-10-26 00:30", "2031-10-27 01:30"]
    );
}

#[test]
fn a_short_interval_keeps_its_pace_through_the_repeated_hour() {
    assert_eq!(
        in_berlin(r#"absolute_repeat="00:30""#, "2031-10-26 00:30", 4),
        ["2031-10-26 00:30", "2031-10-26 01:00", "2031-10-26 01:30", "2031-10-26 02:00"]
    );
}

#[test]
fn a_long_interval_keeps_its_times_on_the_clock() {
    assert_eq!(
        in_berlin(r#"absolute_repeat="06:00""#, "2031-03-29 23:00", 3),
        ["2031-03-29 23:00", "2031-03-30 04:00", "2031-03-30 10:00"]
    );
}

#[test]
fn days_are_those_of_the_time_zone() {
    let mondays = run_time(
        r#"<run_time time_zone="Pacific/Auckland" single_start="06:00">
             <weekdays><day day="monday"/></weekdays></run_time>"#,
    );
    assert_eq!(starts(&mondays, "2031-03-01", 1), ["2031-03-02 17:00"]);
}
