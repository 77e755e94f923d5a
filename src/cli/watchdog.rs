//! `jobgate watchdog`, which only the gateway starts.

use std::path::PathBuf;
use std::process::ExitCode;

use super::Exit;
use crate::jobs::process::watchdog;

#[derive(clap::Args)]
pub struct Args {
    run_folder: PathBuf,
}

pub fn run(args: Args) -> Exit {
    watchdog::watch(args.run_folder)?;
    Ok(ExitCode::SUCCESS)
}
