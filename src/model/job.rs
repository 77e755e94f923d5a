//! A job's definition.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::action::Action;
use super::command::Command;
use super::definitions::Source;
use super::notify::Notify;
use super::params::Params;
use super::path::ObjectPath;
use super::run_time::RunTime;

#[derive(Clone, Debug)]
pub struct Job {
    pub path: ObjectPath,
    pub source: Source,
    pub title: String,
    pub description: String,
    pub action: Action,
    /// `order="yes"`.
    pub for_orders: bool,
    pub enabled: bool,
    /// Listings leave out the jobs that the gateway defines for itself.
    pub visible: bool,
    /// The most steps at once, in the whole cluster.
    pub tasks: Option<usize>,
    /// Of a JavaScript job, on each node: the tasks that are kept ready.
    pub min_tasks: usize,
    /// How long the others wait for another order.
    pub idle_timeout: Duration,
    pub timeout: Option<Duration>,
    /// `None` where a script job leaves it to the default, which spares it the failures of callers' orders.
    pub stop_on_error: Option<bool>,
    pub suspend_on_interrupt: bool,
    pub process_class: Option<ObjectPath>,
    /// Higher goes first when jobs compete for a process class or a lock.
    pub priority: i32,
    pub locks: Vec<LockUse>,
    pub params: Params,
    pub environment: Vec<(String, String)>,
    pub log_level: LogLevel,
    /// A monitor is wrapped around the action.
    pub monitors: Vec<Monitor>,
    pub directory_triggers: Vec<DirectoryTrigger>,
    /// By rising count of failures in a row. No delay stops the job.
    pub delays_after_error: Vec<(u32, Option<Duration>)>,
    pub setbacks: Setbacks,
    pub run_time: Option<Arc<RunTime>>,
    pub exit_commands: Vec<ExitCommands>,
    pub notify: Vec<Notify>,
}

impl Job {
    /// A job with the defaults of the built-in ones.
    pub fn new(path: ObjectPath, action: Action) -> Self {
        Self {
            path,
            source: Source::default(),
            title: String::new(),
            description: String::new(),
            action,
            for_orders: false,
            enabled: true,
            visible: true,
            tasks: None,
            min_tasks: 0,
            idle_timeout: Duration::from_secs(5),
            timeout: None,
            stop_on_error: Some(false),
            suspend_on_interrupt: false,
            process_class: None,
            priority: 0,
            locks: Vec::new(),
            params: Params::default(),
            environment: Vec::new(),
            log_level: LogLevel::Info,
            monitors: Vec::new(),
            directory_triggers: Vec::new(),
            delays_after_error: Vec::new(),
            setbacks: Setbacks::default(),
            run_time: None,
            exit_commands: Vec::new(),
            notify: Vec::new(),
        }
    }

    pub fn has_effects(&self) -> bool {
        self.action.has_effects() || !self.monitors.is_empty()
    }

    /// The one block of `<commands>` that an exit code selects. A signal is its negative number.
    pub fn commands_for(&self, exit_code: i32) -> &[Command] {
        let wanted = [Some(ExitMatch::Code(exit_code)), (exit_code < 0).then_some(ExitMatch::Signal)];
        let wanted = wanted.into_iter().chain([(exit_code != 0).then_some(ExitMatch::Error)]).flatten();
        let mut blocks =
            wanted.filter_map(|on| self.exit_commands.iter().find(|block| block.on.contains(&on)));
        blocks.next().map_or(&[], |block| &block.commands)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Debug,
    #[default]
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug)]
pub struct Monitor {
    pub name: String,
    pub ordering: i32,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockUse {
    pub lock: ObjectPath,
    pub exclusive: bool,
}

#[derive(Clone, Debug)]
pub struct DirectoryTrigger {
    pub directory: std::path::PathBuf,
    pub regex: Option<regex::Regex>,
}

/// `<delay_order_after_setback>`.
#[derive(Clone, Debug, Default)]
pub struct Setbacks {
    /// By rising count.
    pub delays: Vec<(u32, Duration)>,
    pub maximum: u32,
}

impl Setbacks {
    /// The wait after that many setbacks in a row, or `None` if they are too many.
    pub fn delay(&self, count: u32) -> Option<Duration> {
        let entry = self.delays.iter().rfind(|(from, _)| *from <= count);
        (count <= self.maximum).then(|| entry.map_or(Duration::ZERO, |(_, delay)| *delay))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitMatch {
    Code(i32),
    Signal,
    Error,
}

#[derive(Clone, Debug)]
pub struct ExitCommands {
    pub on: Vec<ExitMatch>,
    pub commands: Vec<Command>,
}
