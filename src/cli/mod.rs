//! Arguments, and the wiring of the other parts.
//!
//! Each subcommand has a file with its `Args` and its `run`. No runtime starts here: our own child processes
//! are hidden subcommands, and must stay small and single-threaded.

mod serve;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// An error is printed, and the exit code is 1.
type Exit = Result<ExitCode, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(name = "jobgate", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway
    Serve(serve::Args),
}

pub fn run() -> ExitCode {
    let exit = match Cli::parse().command {
        Command::Serve(args) => serve::run(args),
    };
    exit.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
