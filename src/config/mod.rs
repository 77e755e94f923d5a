//! Turns files into validated definitions, and reports each problem with its file and line.

pub mod access;
mod action;
mod assemble;
mod chain;
pub mod commands;
mod context;
mod data {
    pub mod set;
}
mod element;
mod files;
mod hot_folder;
mod job;
mod listener;
mod live;
mod loader;
mod objects;
pub mod params;
mod problem;
mod reading;
mod resources;
pub mod run_time;
mod source;
mod spooler;
mod stamp;
mod template;
mod values;
pub mod variables;
mod watch;
pub mod when;

pub use assemble::{Configuration, Standing};
pub use context::{Allowances, Context};
pub use element::Element;
pub use hot_folder::check_text;
pub use live::{Live, inspect};
pub use problem::{Code, Problem, Problems, Severity};
pub use reading::{Key, Kind, read_from_caller};
pub use values::parse_duration;
pub use watch::Watcher;
