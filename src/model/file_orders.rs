//! Orders that come from files, and what becomes of those files.

use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;

/// The parameter that holds a file order's path.
pub const PATH_PARAM: &str = "scheduler_file_path";
/// Set by a sink that has left a changed file for its source to take again.
pub const CHANGED_PARAM: &str = "scheduler_file_changed";

/// All `<file_order_source>` elements of one chain that watch the same folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileOrderSource {
    pub directory: PathBuf,
    pub pace: Pace,
    /// The most orders from this folder that have not ended.
    pub max: Option<usize>,
    /// The first that matches a file's name applies.
    pub rules: Vec<FileRule>,
}

impl FileOrderSource {
    pub fn rule_for(&self, name: &str) -> Option<&FileRule> {
        self.rules.iter().find(|rule| rule.regex.as_ref().is_none_or(|regex| regex.is_match(name)))
    }

    pub fn path_of(&self, name: &str) -> String {
        self.directory.join(name).display().to_string()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace {
    /// How often the folder is read when no change is reported, as on a network share.
    pub repeat: Option<Duration>,
    pub delay_after_error: Duration,
    /// How long a file must stay unchanged.
    pub steady: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        let poll = Duration::from_secs(10);
        Self { repeat: Some(poll), delay_after_error: poll, steady: Duration::from_secs(2) }
    }
}

#[derive(Clone, Debug)]
pub struct FileRule {
    pub regex: Option<Regex>,
    /// With none, the chain's first.
    pub state: Option<String>,
}

impl PartialEq for FileRule {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|rule| (rule.regex.as_ref().map(Regex::as_str), &rule.state));
        own == others
    }
}

impl Eq for FileRule {}

/// `<file_order_sink>`.
#[derive(Clone, Debug)]
pub struct FileSink {
    /// With none, the file is removed.
    pub move_to: Option<PathBuf>,
    /// `if_changed="proceed"`: any change to the file is taken to be a job's, and not a sender's.
    pub accepts_changes: bool,
}
