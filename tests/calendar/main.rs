//! `<run_time>`, schedules, holidays and the times of commands.

#[path = "../support/mod.rs"]
pub mod support;

mod input_times;
mod mistakes;
mod noise;
mod oracle;
mod reading;
mod rules;
mod zones;
