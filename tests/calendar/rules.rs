//! What each element means. 2031-03-03 is a Monday.

use jobgate::model::run_time::RunTime;

use crate::reading::{load, run_time, run_time_in, shown, starts, utc};
use crate::support::Folder;

const MONDAY: &str = "2031-03-03 00:00";

#[track_caller]
fn check(rules: &str, expected: &[&str]) {
    let found = starts(&run_time(&format!("<run_time>{rules}</run_time>")), MONDAY, expected.len().max(1));
    assert_eq!(found, expected, "{rules}");
}

/// The days on which a start at 7:00 comes under these rules.
#[track_caller]
fn check_days(rules: &str, days: &[&str]) {
    let times: Vec<String> = days.iter().map(|day| format!("{day} 07:00")).collect();
    let times: Vec<&str> = times.iter().map(String::as_str).collect();
    check(&format!(r#"<period single_start="7:00"/>{rules}"#), &times);
}

fn opens(run_time: &RunTime, from: &str) -> Option<String> {
    run_time.next_open(utc(from)).map(shown)
}

#[test]
fn periods_apply_daily_unless_there_is_a_day_rule() {
    check_days("", &["2031-03-03", "2031-03-04"]);
    check_days("<weekdays/><monthdays/>", &["2031-03-03", "2031-03-04"]);
    check_days(r#"<date date="2031-12-24"/>"#, &["2031-12-24"]);
}

#[test]
fn weekdays_are_numbers_or_names_in_two_languages() {
    for days in ["3 7", "0,3", "wednesday sunday", "Mittwoch So", "wed sun", " mi  sonntag "] {
        check_days(
            &format!(r#"<weekdays><day day="{days}"/></weekdays>"#),
            &["2031-03-05", "2031-03-09", "2031-03-12"],
        );
    }
}

#[test]
fn days_of_the_month_count_from_either_end() {
    check_days(r#"<monthdays><day day="31"/></monthdays>"#, &["2031-03-31", "2031-05-31"]);
    check_days(r#"<ultimos><day day="0 1"/></ultimos>"#, &["2031-03-30", "2031-03-31", "2031-04-29"]);
    check_days(r#"<monthdays><weekday day="friday" which="2"/></monthdays>"#, &["2031-03-14", "2031-04-11"]);
    check_days(r#"<monthdays><weekday day="monday" which="-1"/></monthdays>"#, &["2031-03-31", "2031-04-28"]);
}

#[test]
fn day_rules_add_up_and_keep_their_own_periods() {
    check(
        r#"<period single_start="07:00"/><at at="2031-03-03 12:00"/>
           <weekdays><day day="2"/></weekdays>
           <monthdays><day day="4 5"><period single_start="09:00"/></day></monthdays>"#,
        &["2031-03-03 12:00", "2031-03-04 07:00", "2031-03-04 09:00", "2031-03-05 09:00", "2031-03-11 07:00"],
    );
}

#[test]
fn a_month_replaces_the_general_rules() {
    check_days(
        r#"<monthdays><day day="10"/></monthdays>
           <month month="april june"><ultimos><day day="0"/></ultimos></month>"#,
        &["2031-03-10", "2031-04-30", "2031-05-10", "2031-06-30"],
    );
}

#[test]
fn a_rare_day_is_found_and_an_impossible_one_is_not() {
    let in_february = |day| {
        format!(
            r#"<month month="2"><monthdays><day day="{day}"><period single_start="7:00"/></day></monthdays></month>"#
        )
    };
    check(&in_february(29), &["2032-02-29 07:00", "2036-02-29 07:00"]);
    check(&in_february(30), &[]);
    check_days(r#"<date date="2199-01-01"/>"#, &["2199-01-01"]);
}

#[test]
fn absolute_repeat_keeps_to_its_grid() {
    check(
        r#"<period begin="08:10" end="09:10" absolute_repeat="00:25"/>"#,
        &["2031-03-03 08:10", "2031-03-03 08:35", "2031-03-03 09:00", "2031-03-04 08:10"],
    );
}

#[test]
fn repeat_counts_from_the_end_of_a_run() {
    let repeating = run_time(r#"<run_time begin="8:00" end="17:00" repeat="600"/>"#);
    let after = |end| repeating.next_start(utc(end), Some(utc(end))).map(shown).unwrap();
    assert_eq!(starts(&repeating, MONDAY, 1), ["2031-03-03 08:00"]);
    assert_eq!(starts(&repeating, "2031-03-03 11:11", 1), ["2031-03-03 11:11"]);
    assert_eq!(after("2031-03-03 08:07"), "2031-03-03 08:17");
    assert_eq!(after("2031-03-03 16:55"), "2031-03-04 08:00");
}

#[test]
fn a_window_starts_nothing_and_holds_work_outside_it() {
    let window = run_time(r#"<run_time><period begin="22:00" end="24:00" repeat="0"/></run_time>"#);
    assert_eq!(window.next_start(utc(MONDAY), None), None);
    assert_eq!(opens(&window, MONDAY).unwrap(), "2031-03-03 22:00");
    assert_eq!(opens(&window, "2031-03-03 23:59").unwrap(), "2031-03-03 23:59");
    assert_eq!(opens(&run_time(r#"<run_time><date date="2030-01-01"/></run_time>"#), MONDAY), None);
}

#[test]
fn an_empty_run_time_is_always_open_even_on_a_global_holiday() {
    let holidays = r#"<holidays><holiday date="2031-03-03"/></holidays>"#;
    let empty = run_time_in(&Folder::default(), holidays, r#"<run_time let_run="no" repeat=""/>"#);
    assert_eq!(opens(&empty, MONDAY).unwrap(), MONDAY);
    assert_eq!(empty.next_start(utc(MONDAY), None), None);
}

#[test]
fn when_holiday_drops_keeps_or_moves_a_start() {
    for (rule, first) in [
        ("suppress", "2031-04-08"),
        ("ignore_holiday", "2031-03-08"),
        ("previous_non_holiday", "2031-03-06"),
        ("next_non_holiday", "2031-03-10"),
    ] {
        check(
            &format!(
                r#"<monthdays><day day="8"><period single_start="7:00" when_holiday="{rule}"/></day></monthdays>
                   <holidays><holiday date="2031-03-07"/><weekdays><day day="6 7"/></weekdays></holidays>"#
            ),
            &[&format!("{first} 07:00")],
        );
    }
}

#[test]
fn global_holidays_apply_to_jobs_without_their_own_and_not_to_orders() {
    let folder = Folder::default();
    folder.write("closed.xml", r#"<holidays><holiday date="2031-03-03"/></holidays>"#);
    folder.write("live/c.job_chain.xml", r#"<job_chain><job_chain_node state="a" job="j"/></job_chain>"#);
    folder.write("live/c,o.order.xml", r#"<order><run_time single_start="7:00"/></order>"#);
    let global = r#"<holidays><include file="closed.xml"/></holidays>"#;
    let first = |xml| starts(&run_time_in(&folder, global, xml), MONDAY, 1);

    assert_eq!(first(r#"<run_time single_start="7:00"/>"#), ["2031-03-04 07:00"]);
    assert_eq!(first(r#"<run_time single_start="7:00"><holidays/></run_time>"#), ["2031-03-03 07:00"]);
    let order = load(&folder, global, "").definitions.permanent_orders[0].clone();
    assert_eq!(starts(order.run_time.as_ref().unwrap(), MONDAY, 1), ["2031-03-03 07:00"]);
}

#[test]
fn a_substitute_stands_in_for_its_schedule_while_it_is_valid() {
    let folder = Folder::default();
    folder.write("live/plans/usual.schedule.xml", r#"<schedule><period single_start="07:00"/></schedule>"#);
    folder.write(
        "live/plans/fair.schedule.xml",
        r#"<schedule substitute="usual" valid_from="2031-03-04 00:00:00" valid_to="2031-03-05 24:00:00">
             <period single_start="05:00"/></schedule>"#,
    );
    let planned = run_time_in(&folder, "", r#"<run_time schedule="plans/usual" single_start="01:00"/>"#);
    assert_eq!(
        starts(&planned, MONDAY, 4),
        ["2031-03-03 07:00", "2031-03-04 05:00", "2031-03-05 05:00", "2031-03-06 07:00"]
    );
    let stored = serde_json::to_string(&planned).unwrap();
    assert_eq!(serde_json::from_str::<RunTime>(&stored).unwrap(), *planned);
}
