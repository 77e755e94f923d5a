use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Answer, Output, Server, jobgate, run, send};

/// Each chain has one step. `gated` runs until the file `go` exists, and `flaky` fails until then.
pub fn config(more: &str) -> String {
    let scripts = [
        ("echo", r#"printf '%s\n' "$SCHEDULER_PARAM_TEXT""#),
        ("gated", "echo before; until [ -e @HOME@/go ]; do sleep 0.02; done; printf after"),
        ("flaky", "echo trying; test -e @HOME@/go"),
    ];
    let chains = scripts.map(|(name, script)| chain(name, &shell(script))).concat();
    format!("{chains}{}{more}", chain("quick", "<set/>"))
}

pub fn shell(script: &str) -> String {
    format!(r#"<script language="shell"><![CDATA[{script}]]></script>"#)
}

/// A job and its chain, both of this name.
pub fn chain(name: &str, action: &str) -> String {
    format!(
        r#"<jobs><job name="{name}" order="yes">{action}</job></jobs>
           <job_chains><job_chain name="{name}">
             <job_chain_node state="work" job="{name}" next_state="done" error_state="error"/>
             <job_chain_node.end state="done"/><job_chain_node.end state="error"/>
           </job_chain></job_chains>"#
    )
}

pub async fn plain() -> Server {
    Server::start(&config("")).await
}

pub async fn post(server: &Server, path: &str, body: Value) -> Answer {
    send(server.request(Method::POST, path).json(&body)).await
}

pub async fn act(server: &Server, path: &str) -> Answer {
    send(server.request(Method::POST, path)).await
}

pub async fn read(server: &Server, path: &str) -> Value {
    server.get(path).await.expect_status(200).json()
}

/// Adds an order that does not end at once.
pub async fn add(server: &Server, order: Value) -> Value {
    post(server, "/api/orders", order).await.expect_status(202).json()
}

pub async fn run_to_end(server: &Server, order: Value) -> Value {
    post(server, "/api/orders?wait=30", order).await.expect_status(200).json()
}

pub async fn park(server: &Server, id: &str) -> Value {
    add(server, json!({"job_chain": "quick", "id": id, "at": "never"})).await
}

/// One member of each object in a list.
pub fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

#[track_caller]
pub fn expect_problem(answer: Answer, status: u16, cause: &str) {
    assert_eq!(answer.header("content-type"), "application/problem+json", "{}", answer.text());
    answer.expect_status(status).expect_text(cause);
}

pub fn order_command(server: &Server, args: &[&str]) -> Command {
    let mut command = jobgate();
    command.arg("order").args(args).env("JOBGATE_URL", &server.base_url).current_dir(server.path(""));
    command
}

pub fn order(server: &Server, args: &[&str]) -> Output {
    run(&mut order_command(server, args), "")
}
