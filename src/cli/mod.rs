//! Arguments, and the wiring of the other parts.
//!
//! Each subcommand has a file with its `Args` and its `run`. No runtime starts here: our own child processes
//! are hidden subcommands, and must stay small and single-threaded.

mod check;
mod completions;
mod hash_password;
mod init;
mod input;
mod order;
mod query;
mod serve;
mod store;
mod watchdog;
mod xslt;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::jobs::process::init::{inherits_orphans, supervise};

/// That of a program that SIGPIPE has ended.
const OUTPUT_CLOSED: u8 = 141;

type Error = Box<dyn std::error::Error + Send + Sync>;
/// An error is printed, and the exit code is 1.
type Exit = Result<ExitCode, Error>;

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
    /// List every problem of a configuration, and run nothing
    Check(check::Args),
    /// Write a working starter configuration
    Init(init::Args),
    /// Add, show and change the orders of a running gateway
    Order(Box<order::Args>),
    /// Try an expression as a step would
    Query(Box<query::Args>),
    #[command(hide = true)]
    Evaluate,
    /// Transform an XML file with a stylesheet, as the server would
    Xslt(xslt::Args),
    /// Copy the embedded store to a file, while the gateway runs
    Backup(store::BackupArgs),
    /// Move the embedded store of a stopped gateway to PostgreSQL
    MoveStore(store::MoveArgs),
    /// Read a password from stdin, and print its hash for `password_hash`
    HashPassword,
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
    #[command(hide = true)]
    Watchdog(watchdog::Args),
}

pub fn run() -> ExitCode {
    // For libraries that take the default. It fails only if one is installed already.
    (*crate::tls::provider()).clone().install_default().ok();
    let exit = match Cli::parse().command {
        Command::Serve(_) if inherits_orphans() => supervise().map_err(Into::into),
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(args),
        Command::Init(args) => init::run(&args),
        Command::Order(args) => order::run(*args),
        Command::Completions(args) => completions::run(&args),
        Command::Query(args) => query::run(&args),
        Command::Evaluate => query::evaluate(),
        Command::Xslt(args) => xslt::run(&args),
        Command::Backup(args) => store::back_up(&args),
        Command::MoveStore(args) => store::move_to_postgres(&args),
        Command::HashPassword => hash_password::run(),
        Command::Watchdog(args) => watchdog::run(args),
    };
    exit.unwrap_or_else(|error| {
        if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::from(OUTPUT_CLOSED);
        }
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
