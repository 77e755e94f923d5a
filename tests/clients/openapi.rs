//! The gateway does what its OpenAPI document says.

use std::process::Command;

use crate::site::site;
use crate::tools::{output_of, tool};

/// A cancelled order can still be looked up.
const NOT_PROMISED: &str = "use_after_free";

#[tokio::test]
async fn schemathesis_finds_no_difference_from_the_document() {
    let server = site().start().await;
    let mut command = Command::new(tool("venv/bin/schemathesis"));
    command.current_dir(server.setup().folder.path("")).args(["run", &server.url("/openapi.json")]);
    command.args([
        "--include-path-regex",
        "^/(book|later)",
        "--checks",
        "all",
        "--exclude-checks",
        NOT_PROMISED,
    ]);
    command.args(["--seed", "4", "--max-examples", "15", "--generation-database", "none", "--no-color"]);
    // No parameter can hold a NUL, which JSON Schema has no plain way to say.
    command.args(["--generation-allow-x00", "false"]);
    let report = output_of(&mut command);
    assert!(report.contains("Tested: 8"), "{report}");
}
