//! The parts of a `<job>` that are about it rather than its work, and those that jobgate leaves out.

use std::fs;
use std::time::Duration;

use crate::config::{Code, Element};
use crate::model::job::{Job, LogLevel};

const NO_MAIL: &str = "jobgate sends no mail; use <notify> to hear of failures";
const TASKS_ON_DEMAND: &str =
    "a task starts when there is work for it; use <worker> for a program that stays warm";
const NO_DURATION_WARNINGS: &str = "durations are not judged; use `timeout` for a limit";

const WITHOUT_EFFECT: &[(&str, &str)] = &[
    ("force_idle_timeout", "a task that `min_tasks` keeps does not time out; remove it"),
    ("warn_if_longer_than", NO_DURATION_WARNINGS),
    ("warn_if_shorter_than", NO_DURATION_WARNINGS),
    ("mail_xslt_stylesheet", NO_MAIL),
    ("java_options", "jobs do not run in Java; remove it"),
    ("log_append", "logs are kept with each step; remove it"),
    ("separate_process", "the kind of job decides that; remove it"),
    ("load_user_profile", "it applies to Windows only; remove it"),
];

/// Only the tasks of a JavaScript job outlive a step.
pub fn read_task_life(element: &Element<'_>, job: &mut Job, is_javascript: bool) {
    if !is_javascript {
        return ["min_tasks", "idle_timeout"]
            .into_iter()
            .for_each(|name| element.no_effect(name, TASKS_ON_DEMAND));
    }
    job.min_tasks = element.integer("min_tasks").unwrap_or(job.min_tasks);
    if job.min_tasks > 0 && !job.for_orders {
        element
            .no_effect("min_tasks", "only tasks for orders are kept ready; start this job with <run_time>");
    }
    job.idle_timeout = match element.text("idle_timeout") {
        Some(text) if text.trim().eq_ignore_ascii_case("never") => Duration::MAX,
        _ => element.duration("idle_timeout").unwrap_or(job.idle_timeout),
    };
}

pub fn report_what_is_left_out(job: &Element<'_>) {
    job.ignore(&["replace", "spooler_id", "criticality"]);
    for (name, why) in WITHOUT_EFFECT {
        job.no_effect(name, why);
    }
    let same_user = "jobs run as jobgate's user, so remove it, and use `sudo -u` in the script";
    job.unsupported("credentials_key", same_user);
    for login in job.children("login") {
        login.opaque();
        login.error(Code::Unsupported, format!("<login> is not supported; {same_user}"));
    }
    if job.boolean("temporary") == Some(true) {
        job.unsupported("temporary", "remove it, and delete the job when it has run");
    }
}

/// It does not affect the work, so a missing file is only a warning and odd bytes are replaced.
pub fn description(job: &Element<'_>) -> Option<String> {
    let element = job.child("description")?;
    element.opaque();
    let text = element.splice_includes(|include| {
        include.opaque();
        if !include.has("file") && !include.has("live_file") {
            return None;
        }
        let (path, places) = include.include_places()?;
        let bytes = include.first_file(places).and_then(|file| fs::read(file).ok());
        if bytes.is_none() {
            include.warning(Code::Missing, format!("there is no description `{path}`; remove the <include>"));
        }
        Some(String::from_utf8_lossy(&bytes?).into_owned())
    });
    Some(text.trim().to_owned())
}

/// Reads `<settings>`, of which only the log level has a counterpart.
pub fn log_level(job: &Element<'_>) -> Option<LogLevel> {
    let settings = job.child("settings")?;
    let mut level = None;
    for setting in settings.elements() {
        let (name, value) = (setting.name(), setting.content().trim().to_ascii_lowercase());
        let without_effect =
            |why| setting.warning(Code::Unsupported, format!("<{name}> has no effect: {why}"));
        match name {
            _ if value.is_empty() => {}
            "log_level" => level = parse_level(&setting, &value),
            _ if name.contains("mail") => without_effect(NO_MAIL),
            _ if name.starts_with("history") => without_effect("every step is kept with its log; remove it"),
            _ => setting.unknown(&["log_level"]),
        }
    }
    level
}

fn parse_level(element: &Element<'_>, value: &str) -> Option<LogLevel> {
    match value {
        "error" | "2" => Some(LogLevel::Error),
        "warn" | "1" => Some(LogLevel::Warn),
        "info" | "0" => Some(LogLevel::Info),
        _ if value.starts_with("debug") || value.starts_with('-') => Some(LogLevel::Debug),
        _ => {
            let text = format!("`{value}` is no log level; use `error`, `warn`, `info` or `debug`");
            element.error(Code::BadValue, text);
            None
        }
    }
}
