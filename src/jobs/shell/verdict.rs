//! What the end of a process means for its step.

use nix::sys::signal::Signal;

use super::execution::Finished;
use crate::jobs::step::Step;
use crate::jobs::{limits, process};
use crate::model::job::LogLevel;
use crate::model::outcome::{Outcome, Verdict};
use crate::model::process::{Invocation, Process, Program};
use crate::model::task::Failure;

/// `stopped` is why the process was signalled to end, if it was.
pub fn outcome(program: &Program, step: &Step<'_>, finished: Finished, stopped: Option<Failure>) -> Outcome {
    let exit_code = process::exit_code(finished.status);
    let verdict = match stopped {
        // A script that is asked to stop and exits with 0 says that its work is done.
        Some(failure) if exit_code != 0 => Verdict::Failed(failure),
        _ => verdict(program, exit_code, finished.stderr_line),
    };
    let returned = finished.returned.and_then(|returned| limits::check(step, &returned).map(|()| returned));
    let (returned, verdict) = match (returned, verdict) {
        (Ok(returned), verdict) => (returned, verdict),
        (Err(problem), Verdict::Succeeded) => (Outcome::default(), Verdict::Failed(problem)),
        (Err(problem), verdict) => {
            step.log.write(LogLevel::Error, problem);
            (Outcome::default(), verdict)
        }
    };
    // A failure that the exit code does not show counts as 1, so that no rule for 0 takes it for a success.
    let exit_code = Some(exit_code).filter(|code| *code != 0);
    Outcome { verdict, exit_code, state_text: finished.state_text, ..returned }
}

fn verdict(program: &Program, exit_code: i32, stderr_line: Option<String>) -> Verdict {
    let exited =
        || Failure::new("SCHEDULER-280", format_args!("The process ended with exit code {exit_code}"));
    let signalled = || {
        let name = Signal::try_from(-exit_code).map_or("real-time", Signal::as_str);
        Failure::new("SCHEDULER-279", format_args!("The process was ended by signal {} ({name})", -exit_code))
    };
    match (exit_code, &program.invocation) {
        (1.., Invocation::Process(Process { ignore_error: true, .. }))
        | (..0, Invocation::Process(Process { ignore_signal: true, .. })) => Verdict::Succeeded,
        (1.., Invocation::Command(_)) => Verdict::Declined(exited()),
        (1.., _) => Verdict::Failed(exited()),
        (..0, _) if program.ignored_signals.contains(&-exit_code) => Verdict::Declined(signalled()),
        (..0, _) => Verdict::Failed(signalled()),
        (0, _) => match stderr_line.filter(|_| program.stderr_is_error) {
            Some(line) => Verdict::Failed(Failure::new(
                "SCHEDULER-140",
                format_args!("The process wrote to stderr: {line}"),
            )),
            None => Verdict::Succeeded,
        },
    }
}
