//! Reads a run time as the gateway does, and asks it for times.

use std::iter::successors;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jobgate::config::{Configuration, inspect};
use jobgate::model::path::ObjectPath;
use jobgate::model::run_time::RunTime;

use crate::support::Folder;

/// Holds the job `j` with that run time, in UTC unless it says otherwise.
pub fn load(folder: &Folder, settings: &str, run_time: &str) -> Configuration {
    folder.configure(&format!(
        r#"<spooler><config time_zone="UTC">{settings}
             <jobs><job name="j"><script language="shell">true</script>{run_time}</job></jobs>
           </config></spooler>"#
    ));
    inspect(&folder.path("scheduler.xml")).0
}

#[track_caller]
pub fn run_time_in(folder: &Folder, settings: &str, xml: &str) -> Arc<RunTime> {
    let configuration = load(folder, settings, xml);
    assert_eq!(configuration.problems.to_string(), "");
    configuration.definitions.jobs[&ObjectPath::new("j")].run_time.clone().unwrap()
}

#[track_caller]
pub fn run_time(xml: &str) -> Arc<RunTime> {
    run_time_in(&Folder::default(), "", xml)
}

pub fn utc(time: &str) -> Timestamp {
    TimeZone::UTC.to_timestamp(time.parse::<DateTime>().unwrap()).unwrap()
}

pub fn shown(time: Timestamp) -> String {
    time.strftime("%F %R").to_string()
}

/// In UTC, if each run takes no time.
pub fn starts(run_time: &RunTime, from: &str, count: usize) -> Vec<String> {
    let first = run_time.next_start(utc(from), None);
    successors(first, |last| run_time.next_start(*last, Some(*last))).take(count).map(shown).collect()
}
