//! `jobgate serve`.

use std::path::PathBuf;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// The configuration file
    #[arg(long, value_name = "FILE", default_value = "scheduler.xml")]
    config: PathBuf,
}

pub fn run(args: Args) -> Exit {
    Err(format!("cannot serve {} yet", args.config.display()).into())
}
