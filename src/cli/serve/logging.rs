//! The gateway's own log, on stderr.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// How much to log: error, warn, info or debug, which adds a line for each request
    #[arg(long, value_name = "LEVEL", env = "JOBGATE_LOG_LEVEL", default_value = "info")]
    log_level: tracing::Level,
    /// The form of log lines
    #[arg(
        long,
        value_name = "FORMAT",
        env = "JOBGATE_LOG_FORMAT",
        default_value = "text",
        ignore_case = true
    )]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn start(args: &Args) {
    // Libraries log headers and query parameters at their finer levels, and those may be secret.
    let filter = Targets::new()
        .with_default(args.log_level.min(tracing::Level::WARN))
        .with_target("jobgate", args.log_level);
    let lines = fmt::layer().with_writer(stderr).with_target(false).log_internal_errors(false);
    let log = tracing_subscriber::registry().with(filter);
    match args.log_format {
        Format::Text => log.with(lines.with_ansi(stderr().is_terminal())).init(),
        Format::Json => log.with(lines.json().flatten_event(true).with_span_list(false)).init(),
    }
}
