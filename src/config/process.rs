//! `<process>` and `<worker>`, and what a `<job>` says about the end of its process.

use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use super::element::Element;
use super::params;
use crate::model::action::Action;
use crate::model::process::{Invocation, Process, Program, Worker};
use crate::model::words;

/// The last of Linux's real-time signals.
const HIGHEST_SIGNAL: i32 = 64;

pub fn read(element: &Element<'_>, job: &Element<'_>) -> Option<Action> {
    let file = element.need("file", Element::expanded);
    let arguments = element.parsed("param", |line| match shell_words::split(line) {
        Ok(_) => Ok(line.to_owned()),
        Err(_) => Err("close its quotes"),
    });
    let process = Process {
        file: program_file(element, file.unwrap_or_default().trim()),
        arguments: arguments.unwrap_or_default(),
        environment: params::environment(element),
        log_file: element.expanded("log_file").map(|file| PathBuf::from(file.trim())),
        ignore_error: element.boolean("ignore_error").unwrap_or(false),
        ignore_signal: element.boolean("ignore_signal").unwrap_or(false),
    };
    Some(program(Invocation::Process(process), job))
}

/// It need not exist yet, since an earlier step may install it.
fn program_file(element: &Element<'_>, file: &str) -> PathBuf {
    let place = element.locate(file);
    if file.contains('/') || place.is_file() { place } else { file.into() }
}

pub fn read_worker(element: &Element<'_>) -> Option<Action> {
    let command = element.required("command")?.trim().to_owned();
    let folder = element.reading.file.and_then(Path::parent).unwrap_or(&element.context().home);
    Some(Action::Worker(Worker { command, folder: folder.to_owned() }))
}

pub(super) fn program(invocation: Invocation, job: &Element<'_>) -> Action {
    let stderr_is_error =
        job.choice("stderr_log_level", &[("info", false), ("error", true)]).unwrap_or(false);
    let ignored_signals = job.parsed("ignore_signals", signals).unwrap_or_default();
    Action::Program(Program { invocation, stderr_is_error, ignored_signals })
}

fn signals(list: &str) -> Result<Vec<i32>, &'static str> {
    if list.eq_ignore_ascii_case("all") {
        return Ok((1..=HIGHEST_SIGNAL).collect());
    }
    words(list)
        .map(signal_number)
        .collect::<Option<_>>()
        .ok_or("use `all`, or names such as `SIGTERM SIGKILL`")
}

/// Of `SIGTERM`, `term` or `15`.
pub(super) fn signal_number(word: &str) -> Option<i32> {
    let name = format!("SIG{}", word.to_ascii_uppercase().trim_start_matches("SIG"));
    let numbered = || word.parse().ok().filter(|number| (1..=HIGHEST_SIGNAL).contains(number));
    name.parse::<Signal>().ok().map(|signal| signal as i32).or_else(numbered)
}
