//! `jobgate completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// The shell that is to read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args) -> Exit {
    // The generators would offer our own child processes too.
    let all = Cli::command();
    let offered = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("jobgate").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
    // They also panic if their output is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "jobgate", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
