//! The task, and its log.

use super::values::{Arguments, Datum, Reply};
use super::{Caller, unknown};
use crate::jobs::javascript::scene::Scene;
use crate::jobs::javascript::{script_error, shortened};
use crate::jobs::process::Stream;
use crate::model::job::LogLevel;
use crate::model::outcome::Outcome;
use crate::model::task::{Failure, Signal};

pub fn call(caller: &Caller, member: &str, mut arguments: Arguments) -> Reply {
    let scene = &mut *caller.stage.scene();
    match member {
        "id" => return Ok(scene.task_id.into()),
        "exit_code" => return Ok(i64::from(scene.outcome.exit_code()).into()),
        "error" => {
            let error = scene.outcome.task_error.as_ref();
            return Ok(error.map(|error| Datum::from_iter([error.code.clone(), error.to_string()])).into());
        }
        "stdout_text" => return Ok(scene.transcript.text(Stream::Stdout).into()),
        "stderr_text" => return Ok(scene.transcript.text(Stream::Stderr).into()),
        "log_level" => return Ok((-1..2).find(|number| scene.log.is_on(level(*number))).unwrap_or(2).into()),
        "set_log_level" => scene.log.set_level(level(arguments.number("level")?)),
        "log" => log(scene, level(arguments.number("level")?), &arguments.text()),
        "set_exit_code" => set_exit_code(scene, arguments.number("exit_code")?),
        "set_error" => scene.outcome.task_error = arguments.filled().map(script_error),
        "set_state_text" => scene
            .apply(Outcome { state_text: Some(shortened(&arguments.text()).into()), ..Outcome::default() }),
        "end" => scene.control.signal(Signal::End),
        _ => return unknown(member),
    }
    Ok(Datum::Null)
}

/// From JobScheduler's numbers.
fn level(number: i64) -> LogLevel {
    match number {
        ..0 => LogLevel::Debug,
        0 => LogLevel::Info,
        1 => LogLevel::Warn,
        2.. => LogLevel::Error,
    }
}

fn log(scene: &mut Scene, level: LogLevel, text: &str) {
    scene.log.write(level, text);
    if level == LogLevel::Error && scene.outcome.task_error.is_none() {
        scene.outcome.task_error = Some(Failure::new(
            "SCHEDULER-140",
            format_args!("The task logged an error: {}", shortened(text)),
        ));
    }
}

/// With 0, a monitor forgives the exit code of a process.
fn set_exit_code(scene: &mut Scene, exit_code: i32) {
    scene.outcome.exit_code = Some(exit_code);
    if let Some(error) =
        scene.outcome.task_error.take_if(|error| exit_code == 0 && error.code == "SCHEDULER-280")
    {
        scene.has_broken_off = false;
        scene.declined = Some(error);
    }
}
