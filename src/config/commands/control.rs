//! The commands that stop, start and signal what exists.

use std::time::Duration;

use super::{Instruction, owned, required_path};
use crate::config::element::Element;
use crate::config::problem::Code;
use crate::config::reading::{Key, Kind};
use crate::config::run_time;
use crate::config::values::parse_duration;
use crate::model::command::{Command, JobAction};
use crate::model::switches::NodeAction;
use crate::model::task::Signal;

pub(super) const TIMEOUT_ALONE: &str = "`timeout` needs immediately=\"yes\"";

#[derive(Clone, Copy)]
enum JobCommand {
    Act(JobAction),
    Reread,
    Remove,
}

const JOB_COMMANDS: [(&str, JobCommand); 12] = [
    ("stop", JobCommand::Act(JobAction::Stop)),
    ("unstop", JobCommand::Act(JobAction::Unstop)),
    ("start", JobCommand::Act(JobAction::Start)),
    ("wake", JobCommand::Act(JobAction::Wake)),
    ("wake_when_in_period", JobCommand::Act(JobAction::WakeWhenInPeriod)),
    ("end", JobCommand::Act(JobAction::Signal(Signal::End))),
    ("suspend", JobCommand::Act(JobAction::Signal(Signal::Pause))),
    ("continue", JobCommand::Act(JobAction::Signal(Signal::Continue))),
    ("reread", JobCommand::Reread),
    ("remove", JobCommand::Remove),
    ("enable", JobCommand::Act(JobAction::Unstop)),
    ("disable", JobCommand::Act(JobAction::Stop)),
];

pub(super) fn modify_job(element: &Element<'_>) -> Option<Instruction> {
    let (command, run_time) = (element.choice("cmd", &JOB_COMMANDS), run_time::of_job(element));
    let job = required_path(element, "job", Kind::Job)?;
    let action = match command {
        Some(JobCommand::Remove) => return Some(Instruction::Remove(Key::new(Kind::Job, job))),
        Some(JobCommand::Act(action)) => Some(action),
        Some(JobCommand::Reread) | None => None,
    };
    Some(Instruction::Change(Command::ModifyJob { job, action, run_time }))
}

pub(super) fn kill_task(element: &Element<'_>) -> Option<Instruction> {
    let signal = match (element.boolean("immediately").unwrap_or(false), read_timeout(element)) {
        (true, None | Some(Some(Duration::ZERO))) => Signal::Kill,
        (true, Some(kill_after)) => Signal::Terminate { kill_after },
        (false, None) => Signal::End,
        (false, Some(_)) => {
            element.error(Code::Conflict, format!("{TIMEOUT_ALONE}; add that, or remove `timeout`"));
            Signal::End
        }
    };
    let (job, id) = (required_path(element, "job", Kind::Job), element.need("id", Element::integer));
    Some(Instruction::Change(Command::SignalTask { job: job?, id: id?, signal }))
}

pub(super) fn modify_chain(element: &Element<'_>) -> Option<Instruction> {
    let states = [("running", false), ("stopped", true)];
    let stopped = element.need_choice("state", &states);
    let chain = required_path(element, "job_chain", Kind::Chain)?;
    Some(Instruction::Change(Command::StopChain { chain, stopped: stopped? }))
}

pub(super) fn modify_node(element: &Element<'_>) -> Option<Instruction> {
    let actions =
        [("process", NodeAction::Process), ("stop", NodeAction::Stop), ("next_state", NodeAction::NextState)];
    let action = element.need_choice("action", &actions);
    let (chain, state) = (required_path(element, "job_chain", Kind::Chain), element.need("state", owned));
    Some(Instruction::Change(Command::ModifyNode { chain: chain?, state: state?, action: action? }))
}

pub(super) fn terminate(element: &Element<'_>) -> Option<Instruction> {
    // The other nodes always go on.
    element.ignore(&["continue_exclusive_operation"]);
    let remedy = "send <terminate> to each node that is to end";
    element.unsupported("cluster_member_id", remedy);
    if element.boolean("all_schedulers") == Some(true) {
        element.unsupported("all_schedulers", remedy);
    }
    let restart = element.boolean("restart").unwrap_or(false);
    Some(Instruction::Shutdown { timeout: read_timeout(element).flatten(), restart })
}

pub(super) fn modify_spooler(element: &Element<'_>) -> Option<Instruction> {
    let timeout = read_timeout(element).flatten();
    let at_once = Some(Duration::ZERO);
    let commands = [
        ("pause", Instruction::Change(Command::Pause(true))),
        ("continue", Instruction::Change(Command::Pause(false))),
        ("reload", Instruction::CheckFolders),
        ("terminate", Instruction::Shutdown { timeout, restart: false }),
        ("terminate_and_restart", Instruction::Shutdown { timeout, restart: true }),
        ("let_run_terminate_and_restart", Instruction::Shutdown { timeout: None, restart: true }),
        ("abort_immediately", Instruction::Shutdown { timeout: at_once, restart: false }),
        ("abort_immediately_and_restart", Instruction::Shutdown { timeout: at_once, restart: true }),
    ];
    element.need_choice("cmd", &commands)
}

/// `never` is `Some(None)`.
fn read_timeout(element: &Element<'_>) -> Option<Option<Duration>> {
    element.parsed("timeout", |text| match text.eq_ignore_ascii_case("never") {
        true => Ok(None),
        false => parse_duration(text).map(Some),
    })
}
