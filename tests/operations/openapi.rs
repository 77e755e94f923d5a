use std::process::Command;

use serde_json::json;

use crate::fixtures::*;
use crate::support::Server;
use crate::tools::{output_of, tool};

/// A schema cannot say which strings are times or time zones, so some that it allows are refused.
const NOT_PROMISED: &str = "positive_data_acceptance";
/// Half of the made-up names are those of things that exist, so that full answers are checked too.
const KNOWN_NAMES: &str = r#"
[dictionaries.orders]
values = ["failed", "parked"]
[dictionaries.objects]
values = ["quick", "flaky"]
[parameters]
"path.id" = { dictionary = "orders", probability = 0.5 }
"path.job" = { dictionary = "objects", probability = 0.5 }
"path.chain" = { dictionary = "objects", probability = 0.5 }
"#;

#[tokio::test]
async fn schemathesis_finds_no_difference_from_the_description() {
    let service = r#"<http_server><web_service name="s" url_path="/s" job_chain="quick"/></http_server>"#;
    let server = Server::start(
        &[chain("quick", "<set/>"), chain("flaky", &shell("echo no; false")), service.into()].concat(),
    )
    .await;
    run_to_end(&server, json!({"job_chain": "flaky", "id": "failed", "payload": [1]})).await;
    park(&server, "parked").await;
    // A made-up `wait` on an order that does not end would take minutes.
    server.write("schemathesis.toml", format!("{KNOWN_NAMES}\"query.wait\" = 0\n"));

    let mut command = Command::new(tool("venv/bin/schemathesis"));
    command.current_dir(server.path("")).args(["run", &server.url("/openapi.json"), "--no-color"]);
    command.args([
        "--include-path-regex",
        "^/(api|joc)/",
        "--checks",
        "all",
        "--exclude-checks",
        NOT_PROMISED,
    ]);
    command.args(["--seed", "4", "--max-examples", "10", "--generation-database", "none"]);

    let report = output_of(&mut command);
    assert!(report.contains("Tested: 24"), "{report}");
}
