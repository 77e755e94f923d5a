//! What holds for the whole configuration, and gives each element its meaning.

use std::path::PathBuf;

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

/// `<allow>`: what is off unless the configuration turns it on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowances {
    /// Commands may define jobs and other objects.
    pub define_jobs: bool,
    /// Commands may delete files of the hot folder.
    pub delete_files: bool,
    pub groovy: bool,
}
