//! Finds and runs the programs that `scripts/test-tools.sh` installs.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support;

pub fn in_repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn tool(relative: &str) -> PathBuf {
    let path = in_repository("target/tools").join(relative);
    assert!(path.exists(), "{} is missing; run scripts/test-tools.sh", path.display());
    path
}

/// What the program prints, if it succeeds.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = support::run(command.env("no_proxy", "127.0.0.1").env("PYTHONUTF8", "1"), "");
    assert_eq!(output.code, 0, "{}\n{}", output.stdout, output.stderr);
    output.stdout
}
