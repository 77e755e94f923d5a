//! The changes that operators ask for, in the console or as JSON.

use super::call::Call;
use super::commands::Error;
use super::gateway::Gateway;
use super::rejection::Rejection;
use crate::config::commands::Instruction;
use crate::model::access::Level;
use crate::model::command::{Command, JobAction, NewOrder, OrderChange, OrderRef, Start};
use crate::model::order::Order;
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;
use crate::model::task::Signal;

/// What an action is done to.
#[derive(Clone, Debug)]
pub enum Subject {
    Order(OrderRef),
    Job(ObjectPath),
    Chain(ObjectPath),
    /// A chain and one of its states.
    Node(ObjectPath, String),
    Gateway,
}

impl Subject {
    fn actions(&self) -> &'static [&'static str] {
        match self {
            Self::Order(_) => &["cancel", "suspend", "resume", "retry", "start"],
            Self::Job(_) => &["stop", "unstop", "start", "kill"],
            Self::Chain(_) => &["stop", "unstop"],
            Self::Node(..) => &["stop", "skip", "unstop"],
            Self::Gateway => &["pause", "continue"],
        }
    }

    fn command(&self, action: &str) -> Option<Command> {
        let suspended = |suspended| OrderChange { suspended: Some(suspended), ..OrderChange::default() };
        let modify = |order, change| Command::ModifyOrder(order, Box::new(change));
        let on_job = |job, action| Command::ModifyJob { job, action: Some(action), run_time: None };
        let on_node = |chain, state, action| Command::ModifyNode { chain, state, action };
        Some(match (self.clone(), action) {
            (Self::Order(order), "cancel") => Command::CancelOrder(order),
            (Self::Order(order), "suspend") => modify(order, suspended(true)),
            (Self::Order(order), "resume") => modify(order, suspended(false)),
            (Self::Order(order), "retry") => Command::RetryOrder(order),
            (Self::Order(order), "start") => {
                modify(order, OrderChange { start: Start::NOW, ..OrderChange::default() })
            }
            (Self::Job(job), "stop") => on_job(job, JobAction::Stop),
            (Self::Job(job), "unstop") => on_job(job, JobAction::Unstop),
            (Self::Job(job), "start") => on_job(job, JobAction::Start),
            (Self::Job(job), "kill") => on_job(job, JobAction::Signal(Signal::Kill)),
            (Self::Chain(chain), "stop" | "unstop") => {
                Command::StopChain { chain, stopped: action == "stop" }
            }
            (Self::Node(chain, state), "stop") => on_node(chain, state, NodeAction::Stop),
            (Self::Node(chain, state), "skip") => on_node(chain, state, NodeAction::NextState),
            (Self::Node(chain, state), "unstop") => on_node(chain, state, NodeAction::Process),
            (Self::Gateway, "pause" | "continue") => Command::Pause(action == "pause"),
            _ => return None,
        })
    }

    pub fn allows(&self, action: &str, level: Level) -> bool {
        self.command(action).is_some_and(|command| Instruction::Change(command).level() <= level)
    }

    /// Returns the order that it made or changed.
    pub async fn perform(
        &self,
        action: &str,
        gateway: &Gateway,
        call: &Call,
    ) -> Result<Option<Order>, Rejection> {
        let unknown = || format!("there is no action `{action}`; use {}", self.actions().join(", "));
        let command = self.command(action).ok_or_else(|| Rejection::not_found(unknown()))?;
        execute(gateway, call, command).await
    }
}

/// As with a service's order, its failure stops no job unless that job asks for it.
pub async fn add(gateway: &Gateway, call: &Call, mut new: NewOrder) -> Result<Order, Rejection> {
    new.origin.from_service = true;
    new.origin.traceparent.clone_from(&call.traceparent);
    let order = execute(gateway, call, Command::AddOrder(Box::new(new))).await?;
    Ok(order.expect("adding an order returns it"))
}

/// With the rights that the same XML command needs, and on record.
async fn execute(gateway: &Gateway, call: &Call, command: Command) -> Result<Option<Order>, Rejection> {
    require(call, Instruction::Change(command.clone()).level())?;
    Ok(gateway.engine.execute(command, Some(call.actor())).await?)
}

pub fn require(call: &Call, needed: Level) -> Result<(), Rejection> {
    if call.level < needed { Err(Error::Forbidden { needed, given: call.level }.into()) } else { Ok(()) }
}
