//! A job's `<commands on_exit_code>`.

use super::{Instruction, read_one};
use crate::config::element::Element;
use crate::config::problem::Code;
use crate::config::process::signal_number;
use crate::model::command::Command;
use crate::model::job::{ExitCommands, ExitMatch};
use crate::model::words;

/// The blocks inside this `<job>`.
pub fn read_exit_commands(job: &Element<'_>) -> Vec<ExitCommands> {
    let mut blocks: Vec<ExitCommands> = Vec::new();
    for element in job.children("commands") {
        let commands = element.elements().filter_map(|command| read_command(&command)).collect();
        let on = element.need_parsed("on_exit_code", parse_matches);
        let on = on.unwrap_or_default();
        if blocks.iter().any(|block| block.on.iter().any(|exit| on.contains(exit))) {
            element.bad_value("on_exit_code", "an earlier <commands> has that exit code; merge the two");
        }
        blocks.push(ExitCommands { on, commands });
    }
    blocks
}

fn read_command(element: &Element<'_>) -> Option<Command> {
    let name = element.name();
    match read_one(element)? {
        Instruction::Change(command) => return Some(command),
        Instruction::Show(_) | Instruction::CheckFolders => {
            element.warning(Code::Unsupported, format!("<{name}> has no effect when a task ends; remove it"));
        }
        Instruction::Shutdown { .. } | Instruction::Define(_) | Instruction::Remove(_) => {
            let remedy = "have the job's script send it to the gateway";
            element.error(Code::Unsupported, format!("this <{name}> cannot run when a task ends; {remedy}"));
        }
    }
    None
}

fn parse_matches(text: &str) -> Result<Vec<ExitMatch>, &'static str> {
    let matches: Option<Vec<ExitMatch>> = words(text).map(parse_match).collect();
    matches.ok_or("use `success`, `error`, `signal`, or numbers and signal names such as `2 SIGTERM`")
}

fn parse_match(word: &str) -> Option<ExitMatch> {
    Some(match word.to_ascii_uppercase().as_str() {
        "SUCCESS" => ExitMatch::Code(0),
        "ERROR" => ExitMatch::Error,
        "SIGNAL" => ExitMatch::Signal,
        word => ExitMatch::Code(word.parse().ok().or_else(|| Some(-signal_number(word)?))?),
    })
}
