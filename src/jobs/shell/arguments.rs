//! The command line of a step's process.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;

use super::variables::is_from_order;
use crate::config::variables::replace;
use crate::jobs::process::{Environment, c_string};
use crate::jobs::step::Step;
use crate::model::process::{Invocation, Process, SHELL};

/// Encloses the number of a value that is kept out of the splitting. No XML file can hold it.
const HELD: char = '\0';

/// For a script, its file is still to be added.
pub fn of(invocation: &Invocation, environment: &Environment, step: &Step<'_>) -> io::Result<Vec<CString>> {
    match invocation {
        Invocation::Script(script) => script.interpreter.iter().map(|word| c_string(word.as_str())).collect(),
        Invocation::Process(process) => {
            let words = split(process, environment, step)?.into_iter().map(c_string);
            [c_string(process.file.as_os_str().as_bytes())].into_iter().chain(words).collect()
        }
        Invocation::Command(command) => with_param_names(command, step),
    }
}

/// Substitutes and splits `param`. What may come from an order stays inside its argument, whatever it holds.
fn split(process: &Process, environment: &Environment, step: &Step<'_>) -> io::Result<Vec<String>> {
    let mut held = Vec::new();
    let line = replace(&process.arguments, |name| {
        let (value, is_configured) = match step.param(name) {
            Some(param) => (param.value.clone(), !is_from_order(step, name)),
            None => (environment.text(name), environment.is_inherited(name)),
        };
        if is_configured {
            return value;
        }
        held.push(value);
        format!("{HELD}{}{HELD}", held.len() - 1)
    });
    let restore = |word: String| -> String {
        let parts = word.split(HELD).enumerate().map(|(index, part)| match part.parse::<usize>() {
            Ok(number) if index % 2 == 1 => held.get(number).map_or("", String::as_str),
            _ => part,
        });
        parts.collect()
    };
    let words = shell_words::split(&line).map_err(|error| io::Error::other(format!("`param`: {error}")))?;
    Ok(words.into_iter().map(restore).collect())
}

/// The command gets the names of the order's parameters as its arguments.
fn with_param_names(command: &str, step: &Step<'_>) -> io::Result<Vec<CString>> {
    let names = || step.order.params.iter().map(|param| param.name.as_str());
    if let Some(name) = names().find(|name| name.starts_with('-')) {
        return Err(io::Error::other(format!("the command would take the parameter `{name}` for an option")));
    }
    let line = format!("{command} \"$@\"");
    let start = [SHELL, "-c", &line, SHELL].map(c_string);
    start.into_iter().chain(names().map(c_string)).collect()
}
