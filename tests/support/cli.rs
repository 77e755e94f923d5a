//! Runs the binary for a command that ends by itself.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

#[derive(Debug)]
pub struct Output {
    /// -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, untouched by the developer's own settings.
pub fn jobgate() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jobgate"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("JOBGATE_")) {
        command.env_remove(name);
    }
    command
}

pub fn cli(args: &[&str]) -> Output {
    run(jobgate().args(args), "")
}

pub fn cli_in(folder: &Path, args: &[&str]) -> Output {
    run(jobgate().args(args).current_dir(folder), "")
}

pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // The program may end without reading.
        scope.spawn(move || pipe.write_all(stdin).ok());
        child.wait_with_output().unwrap()
    });
    Output {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}
