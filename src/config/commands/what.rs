//! The `what` attribute: how much an answer shows.

use crate::config::element::Element;
use crate::model::words;

pub(super) const BAD_WORD: &str = "is not one of its words, such as `log`, `payload` or `all`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Jobs,
    Tasks,
    TaskQueue,
    TaskHistory,
    JobParams,
    JobCommands,
    JobOrders,
    OrderHistory,
    JobChains,
    JobChainJobs,
    JobChainOrders,
    Payload,
    Log,
    Description,
    RunTime,
    Schedules,
    Source,
    Blacklist,
    Folders,
    NoSubfolders,
    /// `all`, which adds what suits each command.
    All,
}

use Detail::*;

const WORDS: [(&str, &[Detail]); 29] = [
    ("standard", &[]),
    ("none", &[]),
    ("all", &[All]),
    ("jobs", &[Jobs]),
    ("tasks", &[Tasks]),
    ("task_queue", &[TaskQueue]),
    ("task_history", &[TaskHistory]),
    ("job_params", &[JobParams]),
    ("job_commands", &[JobCommands]),
    ("job_orders", &[JobOrders]),
    ("orders", &[JobOrders, JobChainOrders, JobChains]),
    ("order_history", &[OrderHistory]),
    ("job_chains", &[JobChains]),
    ("job_chain_jobs", &[JobChainJobs, JobChains]),
    ("job_chain_orders", &[JobChainOrders, JobChains]),
    ("payload", &[Payload]),
    ("log", &[Log]),
    ("description", &[Description]),
    ("run_time", &[RunTime]),
    ("schedules", &[Schedules]),
    ("source", &[Source]),
    ("folders", &[Folders]),
    ("no_subfolders", &[NoSubfolders]),
    ("blacklist", &[Blacklist]),
    // Answers have nothing for these.
    ("order_source_files", &[]),
    ("operations", &[]),
    ("statistics", &[]),
    ("cluster", &[]),
    ("remote_schedulers", &[]),
];

/// A set of details.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct What(u32);

impl What {
    pub fn has(self, detail: Detail) -> bool {
        self.0 & (1 << detail as u32) != 0
    }

    pub fn with(self, details: &[Detail]) -> Self {
        Self(details.iter().fold(self.0, |bits, detail| bits | (1 << *detail as u32)))
    }

    pub fn without(self, details: &[Detail]) -> Self {
        Self(self.0 & !Self::default().with(details).0)
    }

    /// `all` stands for these details.
    pub(super) fn read(element: &Element<'_>, all: &[Detail]) -> Self {
        let what = element.parsed("what", Self::parse).unwrap_or(Self::default().with(&[Jobs, Tasks]));
        if what.has(All) { what.with(all) } else { what }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut what = Self::default().with(&[Jobs, Tasks]);
        for word in words(text) {
            what = match WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)) {
                Some(("none", _)) => what.without(&[Jobs, Tasks]),
                Some((_, details)) => what.with(details),
                None if word.eq_ignore_ascii_case("all!") => {
                    Self(what.0 | !Self::default().with(&[Folders, NoSubfolders]).0)
                }
                None => return Err(format!("`{word:.40}` {BAD_WORD}")),
            };
        }
        Ok(what)
    }
}
