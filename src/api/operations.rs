//! What operators ask for by name, in the console or as JSON: searches, actions and downloads.

use bytes::Bytes;
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, X_CONTENT_TYPE_OPTIONS};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::call::Call;
use super::commands::Error;
use super::gateway::Gateway;
use super::rejection::Rejection;
use super::reply::Reply;
use crate::config::commands::Instruction;
use crate::config::parse_duration;
use crate::config::run_time::times::parse_start;
use crate::model::access::Level;
use crate::model::command::{Command, JobAction, OrderChange, OrderRef, Start};
use crate::model::history::{MAX_LISTED, OrderFilter};
use crate::model::order::{Kind, Order, Status, Target};
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;
use crate::model::task::Signal;

const DEFAULT_LIMIT: usize = 50;
const STATUSES: &str = "use queued, running, suspended, succeeded, failed, cancelled, live or ended";
const TIMES: &str = "use a time such as `2031-03-04 09:15`, or an age such as `2h`";

/// The search that the call's query string asks for. An empty value is no condition, as forms send those.
pub fn order_filter(gateway: &Gateway, call: &Call) -> Result<OrderFilter, Rejection> {
    let zone = gateway.config.current().context.time_zone.clone();
    let mut filter = OrderFilter { limit: DEFAULT_LIMIT, ..OrderFilter::default() };
    for (name, value) in form_urlencoded::parse(call.uri.query().unwrap_or_default().as_bytes()) {
        if !value.trim().is_empty() {
            narrow(&mut filter, &name.to_ascii_lowercase(), value.trim(), &zone)
                .map_err(|remedy| Rejection::bad_request(format!("`{name}={value}`: {remedy}")))?;
        }
    }
    Ok(filter)
}

fn narrow(filter: &mut OrderFilter, name: &str, value: &str, zone: &TimeZone) -> Result<(), &'static str> {
    let number = || value.parse::<i64>().map_err(|_| "use a whole number");
    match (name, value.to_ascii_lowercase().as_str()) {
        ("id", _) => filter.id = Some(value.to_owned()),
        ("title", _) => filter.title = Some(value.to_owned()),
        ("job_chain", _) => filter.target = Some(Target::Chain(ObjectPath::new(value))),
        ("job", _) => filter.target = Some(Target::Job(ObjectPath::new(value))),
        ("state", _) => filter.state = Some(value.to_owned()),
        ("status", "live") => filter.ended = Some(false),
        ("status", "ended") => filter.ended = Some(true),
        ("status", word) => filter.status = Some(Status::parse(word).ok_or(STATUSES)?),
        ("kind", "order") => filter.kind = Some(Kind::Order),
        ("kind", "task") => filter.kind = Some(Kind::Task),
        ("kind", "delivery") => filter.kind = Some(Kind::Delivery),
        ("kind", _) => return Err("use order, task or delivery"),
        ("param", _) => {
            let (name, value) =
                value.split_once('=').map_or((value, None), |(name, rest)| (name, Some(rest)));
            filter.param = Some((name.trim().to_owned(), value.map(|value| value.trim().to_owned())));
        }
        ("from", _) => filter.created_from = Some(time(value, zone)?),
        ("before", _) => filter.created_before = Some(time(value, zone)?),
        ("parent", _) => filter.parent = Some(number()?),
        ("cursor", _) => filter.cursor = Some(number()?),
        ("sort", direction @ ("newest" | "oldest")) => filter.oldest_first = direction == "oldest",
        ("sort", _) => return Err("use newest or oldest"),
        ("limit", _) => {
            let limit = value.parse().ok().filter(|limit| (1..=MAX_LISTED).contains(limit));
            filter.limit = limit.ok_or("use a number from 1 to 1000")?;
        }
        // A slip that was ignored would list every order, and a script may go on to cancel them.
        _ => {
            return Err("search by id, title, job_chain, job, state, status, kind, param, from, before or \
                        parent, with sort, limit and cursor");
        }
    }
    Ok(())
}

fn time(text: &str, zone: &TimeZone) -> Result<Timestamp, &'static str> {
    if let Ok(Start::At(time)) = parse_start(text, zone) {
        return Ok(time);
    }
    // Without a unit, `09:15` and `2031` would pass for ages.
    let age = parse_duration(text).ok().filter(|_| text.ends_with(char::is_alphabetic));
    age.and_then(|age| Timestamp::now().checked_sub(age).ok()).ok_or(TIMES)
}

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
    pub fn actions(&self) -> &'static [&'static str] {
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

    /// With the rights that the same XML command needs, and on record. Returns the order that it made or changed.
    pub async fn perform(
        &self,
        action: &str,
        gateway: &Gateway,
        call: &Call,
    ) -> Result<Option<Order>, Rejection> {
        let unknown = || format!("there is no action `{action}`; use {}", self.actions().join(", "));
        let command = self.command(action).ok_or_else(|| Rejection::not_found(unknown()))?;
        require(call, Instruction::Change(command.clone()).level())?;
        Ok(gateway.engine.execute(command, Some(call.actor())).await?)
    }
}

pub fn require(call: &Call, needed: Level) -> Result<(), Rejection> {
    if call.level < needed { Err(Error::Forbidden { needed, given: call.level }.into()) } else { Ok(()) }
}

/// Bytes that a caller or a job wrote. Whatever they are, a browser saves them and runs nothing.
pub fn download(name: &str, bytes: impl Into<Bytes>) -> Reply {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-', "_");
    Reply::new(StatusCode::OK, "application/octet-stream", bytes)
        .with_header(CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))
        .with_header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .with_header(CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox")
}
