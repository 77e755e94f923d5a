//! Orders, chains and jobs, with no I/O and no clock.

pub mod access;
pub mod action;
pub mod addressee;
pub mod advance;
pub mod chain;
pub mod command;
pub mod condition;
pub mod contents;
mod decimal;
pub mod definitions;
pub mod documents;
pub mod extract;
pub mod family;
pub mod file_orders;
pub mod flow;
pub mod history;
pub mod http;
pub mod javascript;
pub mod job;
pub mod listener;
pub mod media;
pub mod notify;
pub mod order;
pub mod outcome;
pub mod params;
pub mod path;
pub mod process;
mod query;
pub mod run_time;
pub mod secrets;
pub mod service;
pub mod set;
pub mod settings;
pub mod switches;
pub mod task;
pub mod template;
pub mod transform;

/// Keeps default values out of stored rows.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The words of a list that spaces or commas divide.
pub(crate) fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|next: char| next == ',' || next.is_whitespace()).filter(|word| !word.is_empty())
}
