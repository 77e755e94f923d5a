//! What holds for the whole configuration, and gives each element its meaning.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use super::run_time::Calendars;
use crate::document::Sandbox;
use crate::model::params::Params;
use crate::model::settings::Limits;

/// When it changes, every file is read again.
#[derive(Clone, Debug, PartialEq)]
pub struct Context {
    /// The folder of `scheduler.xml`.
    pub home: PathBuf,
    pub hot_folder: PathBuf,
    pub include_path: Option<PathBuf>,
    /// What stylesheets and schemas may read.
    pub sandbox: Sandbox,
    /// For times that name none.
    pub time_zone: TimeZone,
    pub limits: Limits,
    /// The global parameters.
    pub params: Params,
    pub allow: Allowances,
    pub calendars: Calendars,
}

impl Context {
    /// A problem's text, with each file named only from the folder that the configuration is in.
    pub fn without_paths(&self, text: &str) -> String {
        let folders = [&*self.hot_folder].into_iter().chain(self.include_path.as_deref());
        let folders = folders.chain(self.home.ancestors().take(2)).filter(|folder| folder.parent().is_some());
        folders.fold(text.to_owned(), |text, folder| text.replace(&*folder.join("").to_string_lossy(), ""))
    }

    /// As a remote caller may see it. A file outside the configuration's folders has only its last part.
    pub fn file_name(&self, file: &Path) -> String {
        let name = self.without_paths(&file.to_string_lossy());
        if name.starts_with('/') { name.rsplit('/').take(1).collect() } else { name }
    }
}

/// `<allow>`: what is off unless the configuration turns it on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowances {
    /// Commands may define jobs and other objects.
    pub define_jobs: bool,
    /// Commands may delete files of the hot folder.
    pub delete_files: bool,
    pub groovy: bool,
}
