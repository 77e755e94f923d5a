//! XML commands, whoever wrote them: a caller, a request stylesheet or the configuration.

mod control;
mod exit;
mod files;
mod orders;
mod show;
mod what;

use std::time::Duration;

pub use self::exit::read_exit_commands;
pub use self::files::Definition;
pub use self::orders::read_order_file;
pub use self::show::{JobHistory, Show, View};
pub use self::what::{Detail, What};
use super::context::Context;
use super::element::Element;
use super::problem::{Code, Problem, nearest};
use super::reading::{Key, Kind, read_from_caller};
use super::run_time::times;
use crate::document::xml::Node;
use crate::model::access::Level;
use crate::model::command::Command;
use crate::model::order::Target;
use crate::model::path::ObjectPath;

#[derive(Clone, Debug)]
pub enum Instruction {
    Change(Command),
    Show(Show),
    CheckFolders,
    /// With no timeout, running steps may take as long as they need.
    Shutdown {
        timeout: Option<Duration>,
        restart: bool,
    },
    /// Writes files in the hot folder.
    Define(Vec<Definition>),
    /// Deletes the object's file from the hot folder.
    Remove(Key),
}

type Reader = fn(&Element<'_>) -> Option<Instruction>;

const READERS: [(&str, Reader); 29] = [
    ("add_order", orders::add_order),
    ("order", orders::add_order),
    ("start_job", orders::start_job),
    ("modify_order", orders::modify_order),
    ("remove_order", |element| orders::about_order(element, Command::RemoveOrder)),
    ("cancel_order", |element| orders::about_order(element, Command::CancelOrder)),
    ("retry_order", |element| orders::about_order(element, Command::RetryOrder)),
    ("service_request", orders::service_request),
    ("show_history", show::history),
    ("show_order", show::order),
    ("show_task", show::task),
    ("show_job", show::job),
    ("show_jobs", show::jobs),
    ("show_job_chain", show::chain),
    ("show_job_chains", show::chains),
    ("show_state", show::state),
    ("s", show::state),
    ("kill_task", control::kill_task),
    ("modify_job", control::modify_job),
    ("job_chain.modify", control::modify_chain),
    ("job_chain_node.modify", control::modify_node),
    ("terminate", control::terminate),
    ("modify_spooler", control::modify_spooler),
    ("check_folders", |_| Some(Instruction::CheckFolders)),
    ("add_jobs", files::add_jobs),
    ("job", files::define),
    ("job_chain", files::define),
    ("modify_hot_folder", files::modify_hot_folder),
    ("remove_job_chain", files::remove_chain),
];

/// Of one document. Each change has a commit of its own, so this many take about half a minute.
const MOST_COMMANDS: usize = 100_000;

const UNKNOWN_COMMAND: &str = "is not a command";

/// The problems for which JobScheduler has a code of its own, by a part of their text.
const CODES: [(&str, &str); 4] = [
    (UNKNOWN_COMMAND, "SCHEDULER-105"),
    (what::BAD_WORD, "SCHEDULER-164"),
    (times::BAD_OFFSET, "SCHEDULER-333"),
    (control::TIMEOUT_ALONE, "SCHEDULER-467"),
];

/// Why none of a document's commands can run. Its text is fit for a remote caller.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Invalid {
    pub code: &'static str,
    pub text: String,
    pub line: Option<u32>,
}

impl Invalid {
    pub fn new(text: impl Into<String>) -> Self {
        Self { code: "JOBGATE-INVALID", text: text.into(), line: None }
    }

    pub fn of(problems: &[Problem]) -> Self {
        const MOST_NAMED: usize = 5;
        let texts: Vec<&str> = problems.iter().take(MOST_NAMED).map(|problem| &*problem.text).collect();
        let mut invalid = Self::new(texts.join(". "));
        if let Some(first) = problems.first() {
            let known = CODES.iter().find(|(part, _)| first.text.contains(part));
            invalid.code = known.map_or(invalid.code, |(_, code)| code);
            invalid.line = Some(first.line).filter(|line| *line > 0);
        }
        invalid
    }
}

impl Instruction {
    fn payload_bytes(&self) -> usize {
        match self {
            Self::Change(Command::AddOrder(order)) => order.contents.size(),
            Self::Change(Command::ModifyOrder(_, change)) => {
                change.payload.iter().flatten().map(|payload| payload.bytes.len()).sum()
            }
            _ => 0,
        }
    }

    /// The least that a caller needs for it.
    pub fn level(&self) -> Level {
        match self {
            Self::Show(_) | Self::CheckFolders => Level::Info,
            Self::Change(Command::AddOrder(order)) if matches!(order.target, Target::Chain(_)) => Level::All,
            // JobScheduler lets `no_add` write to the hot folder, which would let it add anything.
            Self::Change(Command::StopChain { .. } | Command::ModifyNode { .. }) | Self::Define(_) => {
                Level::All
            }
            Self::Change(_) | Self::Shutdown { .. } | Self::Remove(_) => Level::NoAdd,
        }
    }
}

/// Reads what a caller sent: one command or `<commands>`, perhaps inside `<spooler>`.
pub fn read_document(root: Node<'_>, context: &Context) -> Result<Vec<Instruction>, Invalid> {
    let read = |root: &Element<'_>| {
        let mut instructions = Vec::new();
        read_into(root, &mut instructions, &mut context.limits.written_bytes());
        Some(instructions)
    };
    read_from_caller(root, context, read).map_err(|problems| Invalid::of(&problems))
}

/// `room` is what the payloads may still take. Each is cut out with all the namespaces in scope, so together
/// they could be many times the document.
fn read_into(element: &Element<'_>, instructions: &mut Vec<Instruction>, room: &mut usize) {
    if !matches!(element.name(), "spooler" | "commands" | "command") {
        if instructions.len() == MOST_COMMANDS {
            element.opaque();
            let text = format!("a document has at most {MOST_COMMANDS} commands; send fewer at once");
            return element.error(Code::BadValue, text);
        }
        let instruction = read_one(element);
        match room.checked_sub(instruction.as_ref().map_or(0, Instruction::payload_bytes)) {
            Some(left) => *room = left,
            None => element.error(
                Code::BadValue,
                "the payloads take more than twice the limit on a body; send less at once",
            ),
        }
        return instructions.extend(instruction);
    }
    for child in element.elements() {
        // One mistake refuses a caller's whole document, so the rest is not worth the work.
        if element.checked(|| read_into(&child, instructions, room)).is_none() {
            break;
        }
    }
}

pub(super) fn read_one(element: &Element<'_>) -> Option<Instruction> {
    let name = element.name();
    if let Some((_, read)) = READERS.iter().find(|(known, _)| *known == name) {
        return read(element);
    }
    element.opaque();
    let remedy = match nearest(name, READERS.iter().map(|(known, _)| *known)) {
        Some(nearest) => format!("use <{nearest}>"),
        None if name == "Envelope" => "send SOAP to the path of a web service".to_owned(),
        None => "use one such as <add_order> or <show_state>".to_owned(),
    };
    element.error(Code::UnknownName, format!("<{name}> {UNKNOWN_COMMAND}; {remedy}"));
    None
}

/// In a command, a path starts at the root wherever the command stands.
fn path(element: &Element<'_>, name: &'static str, kind: Kind) -> Option<ObjectPath> {
    element.text(name).map(ObjectPath::new).inspect(|path| element.refer_to(kind, path))
}

fn required_path(element: &Element<'_>, name: &'static str, kind: Kind) -> Option<ObjectPath> {
    element.need(name, |element, name| path(element, name, kind))
}

fn owned(element: &Element<'_>, name: &'static str) -> Option<String> {
    element.text(name).map(String::from)
}
