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

/// It is filled in when the environment is complete, so that it can name the step's scratch files.
pub struct CommandLine(Vec<Vec<Piece>>);

#[derive(Clone)]
enum Piece {
    Text(Vec<u8>),
    /// The variable if it is set, so that an order cannot replace one, and else the order's parameter.
    Value {
        name: String,
        param: String,
    },
}

impl CommandLine {
    /// For a script, its file is still to be added.
    pub fn new(invocation: &Invocation, environment: &Environment, step: &Step<'_>) -> io::Result<Self> {
        Ok(Self(match invocation {
            Invocation::Script(script) => script.interpreter.iter().map(word).collect(),
            Invocation::Process(process) => {
                let program = word(process.file.as_os_str().as_bytes());
                [program].into_iter().chain(split(process, environment, step)?).collect()
            }
            Invocation::Command(command) => with_param_names(command, step)?,
        }))
    }

    pub fn fill(&self, environment: &Environment) -> io::Result<Vec<CString>> {
        let fill_word = |pieces: &Vec<Piece>| {
            let parts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => text.as_slice(),
                Piece::Value { name, param } => environment.get(name).unwrap_or(param.as_bytes()),
            });
            c_string(parts.collect::<Vec<_>>().concat())
        };
        self.0.iter().map(fill_word).collect()
    }
}

fn word(text: impl AsRef<[u8]>) -> Vec<Piece> {
    vec![Piece::Text(text.as_ref().to_vec())]
}

/// Substitutes and splits `param`. What may come from an order stays inside its argument, whatever it holds.
fn split(process: &Process, environment: &Environment, step: &Step<'_>) -> io::Result<Vec<Vec<Piece>>> {
    let mut held = Vec::new();
    let line = replace(&process.arguments, |name| match step.param(name) {
        Some(param) if !is_from_order(step, name) => param.value.clone(),
        _ if environment.is_inherited(name) && !name.starts_with("SCHEDULER_") => environment.text(name),
        param => {
            let param = param.map(|param| param.value.clone()).unwrap_or_default();
            held.push(Piece::Value { name: name.to_owned(), param });
            format!("{HELD}{}{HELD}", held.len() - 1)
        }
    });
    let piece = |(index, part): (usize, &str)| {
        let number = part.parse::<usize>().ok().filter(|_| index % 2 == 1);
        number.and_then(|number| held.get(number).cloned()).unwrap_or_else(|| Piece::Text(part.into()))
    };
    let words = shell_words::split(&line).map_err(|error| io::Error::other(format!("`param`: {error}")))?;
    Ok(words.iter().map(|word| word.split(HELD).enumerate().map(piece).collect()).collect())
}

/// The command gets the names of the order's parameters as its arguments.
fn with_param_names(command: &str, step: &Step<'_>) -> io::Result<Vec<Vec<Piece>>> {
    let names = || step.order.params.iter().map(|param| param.name.as_str());
    if let Some(name) = names().find(|name| name.starts_with('-')) {
        return Err(io::Error::other(format!("the command would take the parameter `{name}` for an option")));
    }
    let start = [SHELL, "-c", &format!("{command} \"$@\""), SHELL].map(word);
    Ok(start.into_iter().chain(names().map(word)).collect())
}
