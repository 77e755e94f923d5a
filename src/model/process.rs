//! Jobs that run a program.

use std::path::PathBuf;
use std::sync::Arc;

use super::action::Action;
use super::definitions::Definitions;
use super::job::Job;
use super::order::Target;
use super::params::{Param, Params};

pub const SHELL: &str = "/bin/sh";
pub const DEFAULT_PREFIX: &str = "SCHEDULER_PARAM_";
/// Unlike a suffix, it makes names that no other parameter can have.
pub const FILE_PREFIX: &str = "SCHEDULER_PARAMFILE_";
/// Linux allows 128 KiB for one variable with its name.
const LONGEST_VARIABLE: usize = 127 << 10;
/// Linux allows 2 MiB for all of them, and a parameter may be exported under two names.
const MOST_VARIABLE_BYTES: usize = 768 << 10;

/// A job that starts one process for each step.
#[derive(Clone, Debug)]
pub struct Program {
    pub invocation: Invocation,
    /// `stderr_log_level="error"`.
    pub stderr_is_error: bool,
    /// A death by one of these fails the order's step, but is no error of the job.
    pub ignored_signals: Vec<i32>,
}

#[derive(Clone, Debug)]
pub enum Invocation {
    Script(Script),
    Process(Process),
    /// The `shell_command` of `JobSchedulerWebServiceShellJob`.
    Command(String),
}

#[derive(Clone, Debug)]
pub struct Script {
    /// The program of the `#!` line, and its one argument if it has one.
    pub interpreter: Vec<String>,
    pub text: Arc<str>,
}

/// `<process>`.
#[derive(Clone, Debug)]
pub struct Process {
    /// A bare name is looked up in `PATH`.
    pub file: PathBuf,
    /// Before substitution and splitting.
    pub arguments: String,
    pub environment: Vec<(String, String)>,
    /// Appended to the step's log when the process has ended.
    pub log_file: Option<PathBuf>,
    pub ignore_error: bool,
    pub ignore_signal: bool,
}

/// `<worker>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worker {
    pub command: String,
    /// Its working directory.
    pub folder: PathBuf,
}

impl Script {
    /// Reads the `#!` line as Linux does, but also after blank lines and indentation.
    pub fn new(text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let text = text.trim_start_matches('\u{feff}').trim();
        let first_line = text.lines().next().and_then(|line| line.strip_prefix("#!")).map(str::trim);
        let words = first_line.filter(|line| !line.is_empty()).unwrap_or(SHELL).splitn(2, [' ', '\t']);
        let interpreter = words.map(|word| word.trim().to_owned()).collect();
        Self { interpreter, text: format!("{text}\n").into() }
    }

    pub fn is_shell(&self) -> bool {
        let mut programs = self.interpreter.iter().filter_map(|word| word.rsplit('/').next());
        programs.any(|name| ["sh", "ash", "dash", "bash", "ksh", "zsh"].contains(&name))
    }
}

/// How a value that is too large for the environment reaches a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detour {
    /// In a file, named by the variable with [`FILE_PREFIX`].
    File,
    /// Also in a variable of the shell, which the shell's children do not get.
    ShellVariable,
}

impl Program {
    /// Whether the job's definition has this text in it, which shows that the program uses a variable.
    pub fn mentions(&self, job: &Job, text: &str) -> bool {
        let in_values =
            |variables: &[(String, String)]| variables.iter().any(|(_, value)| value.contains(text));
        in_values(&job.environment)
            || match &self.invocation {
                Invocation::Script(script) => script.text.contains(text),
                Invocation::Process(process) => {
                    process.arguments.contains(text) || in_values(&process.environment)
                }
                Invocation::Command(command) => command.contains(text),
            }
    }

    /// What the names of parameters start with in its environment.
    pub fn prefix<'a>(&self, globals: &'a Params) -> &'a str {
        let names = ["scheduler.variable_name_prefix", "SCHEDULER_VARIABLE_NAME_PREFIX"];
        match (&self.invocation, names.into_iter().find_map(|name| globals.get(name))) {
            (Invocation::Command(_), _) | (_, Some("*NONE")) => "",
            (_, None | Some("")) => DEFAULT_PREFIX,
            (_, Some(prefix)) => prefix,
        }
    }

    /// `None` if the parameter fits into the environment. A program that shows no sign of expecting a detour
    /// would see no value at all, so the error says why it cannot run.
    pub fn detour(&self, job: &Job, prefix: &str, param: &Param) -> Result<Option<Detour>, String> {
        let name = &param.name;
        if name.contains('\0') || param.value.contains('\0') {
            return Err(format!(
                "the parameter {name:?} holds a NUL character, which a script cannot be given"
            ));
        }
        if size(param) <= LONGEST_VARIABLE {
            return Ok(None);
        }
        let (variable, file_variable) = (shell_name(prefix, name), shell_name(FILE_PREFIX, name));
        match &self.invocation {
            Invocation::Script(script) if script.is_shell() && names_variable(&script.text, &variable) => {
                Ok(Some(Detour::ShellVariable))
            }
            _ if self.mentions(job, &file_variable) => Ok(Some(Detour::File)),
            _ => Err(format!(
                "the parameter `{name:.80}` has {} bytes, and job `{}` can be given at most {LONGEST_VARIABLE} in \
                 one variable; send it as the payload, or have the job read the file in {file_variable:.100}",
                param.value.len(),
                job.path,
            )),
        }
    }
}

/// The name of a parameter's variable in the form that every shell accepts.
pub fn shell_name(prefix: &str, name: &str) -> String {
    let name = format!("{prefix}{}", name.to_uppercase());
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

fn names_variable(script: &str, variable: &str) -> bool {
    let mut words = script.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    !variable.starts_with(|first: char| first.is_ascii_digit()) && words.any(|word| word == variable)
}

fn size(param: &Param) -> usize {
    param.name.len() + param.value.len()
}

/// Why a new order's parameters could not reach a program on its way, in words fit for its caller.
pub fn undeliverable(definitions: &Definitions, target: &Target, params: &Params) -> Option<String> {
    if params.iter().map(size).sum::<usize>() <= LONGEST_VARIABLE {
        return None;
    }
    let exported: usize = params.iter().map(size).filter(|size| *size <= LONGEST_VARIABLE).sum();
    jobs_of(definitions, target).into_iter().find_map(|job| {
        let Action::Program(program) = &job.action else { return None };
        if exported > MOST_VARIABLE_BYTES {
            let limit = format!("job `{}` can be given at most {MOST_VARIABLE_BYTES}", job.path);
            return Some(format!(
                "the parameters have {exported} bytes, and {limit}; send them as the payload"
            ));
        }
        let prefix = program.prefix(&definitions.params);
        params.iter().find_map(|param| program.detour(job, prefix, param).err())
    })
}

fn jobs_of<'a>(definitions: &'a Definitions, target: &Target) -> Vec<&'a Arc<Job>> {
    let Some(outer) = definitions.chain_of(target) else {
        return definitions.jobs.get(target.path()).into_iter().collect();
    };
    let inner = outer.nested().filter_map(|inner| definitions.chains.get(inner));
    let nodes = [outer].into_iter().chain(inner).flat_map(|chain| chain.nodes.values());
    nodes.filter_map(|node| definitions.jobs.get(node.job()?)).collect()
}
