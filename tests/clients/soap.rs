//! Each client makes the same calls, in both versions of SOAP.

use std::process::Command;

use crate::site::site;
use crate::support::until;
use crate::tools::{in_repository, output_of, tool};

const GENERATED: &str =
    "status: succeeded Central/Zoë\nadded: book\nquote: 37.50 2\nfailed: `unknown_article`\npayload: T-2\n";
const TOKENS: &str = "token: succeeded\ntoken: succeeded\n";
const FIXED: &str = "reserve: T-3\ncount: 10\nsold out: 10\n";

async fn check(interpreter: impl Fn() -> Command, program: &str, expected: &[&str]) {
    let program = in_repository("tests/clients").join(program);
    for version in ["1.1", "1.2"] {
        let server = site().start().await;
        let output = output_of(interpreter().arg(&program).args([&server.base_url, version]));
        assert_eq!(output, expected.concat(), "SOAP {version}");
        let listing = r#"<show_job_chain job_chain="record" max_order_history="9"/>"#;
        let has_order = async || server.command(listing).await.xpath("//order/@web_service") == "stock";
        until("the one-way operation's order", has_order).await;
    }
}

#[tokio::test]
async fn zeep_calls_every_kind_of_service() {
    check(|| Command::new(tool("venv/bin/python")), "with_zeep.py", &[GENERATED, TOKENS, FIXED]).await;
}

/// It has no WS-Security.
#[tokio::test]
async fn php_calls_every_kind_of_service() {
    check(|| Command::new("php"), "with_php.php", &[GENERATED, FIXED]).await;
}

#[tokio::test]
async fn node_soap_calls_every_kind_of_service() {
    let node = || {
        let mut node = Command::new("node");
        node.env("NODE_PATH", tool("node_modules"));
        node
    };
    check(node, "with_node_soap.cjs", &[GENERATED, TOKENS, FIXED]).await;
}
