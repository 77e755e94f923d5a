//! JavaScript jobs, and monitors around any job.

#[path = "../support/mod.rs"]
pub mod support;

mod bounds;
mod check;
mod life_cycle;
mod monitors;
mod objects;
mod services;
mod spelling;
mod subprocesses;

use support::{Answer, History, Server, eventually};

fn script_in(language: &str, text: &str) -> String {
    format!(r#"<script language="{language}"><![CDATA[{text}]]></script>"#)
}

fn script(text: &str) -> String {
    script_in("javascript", text)
}

/// A `spooler_process` with this body, which has `order` and its `params` at hand.
fn process(body: &str) -> String {
    format!("function spooler_process() {{ var order = spooler_task.order, params = order.params; {body} }}")
}

/// The chain `c`, whose first step is the job `j` with these attributes and this content. The service `/s`
/// calls it.
fn chain_of(attributes: &str, content: &str) -> String {
    format!(
        r#"<http_server><web_service name="s" url_path="/s" job_chain="c">
             <params><param name="tier" value="gold"/></params></web_service></http_server>
           <jobs><job name="j" order="yes" stop_on_error="no" {attributes}>{content}</job>
                 <job name="pass" order="yes"><set/></job></jobs>
           <job_chains><job_chain name="c">
             <job_chain_node state="step" job="j" next_state="done" error_state="error"/>
             <job_chain_node state="aside" job="pass" next_state="elsewhere"/>
             <job_chain_node state="done"/><job_chain_node state="error"/><job_chain_node state="elsewhere"/>
           </job_chain></job_chains>"#
    )
}

/// See [`process`].
async fn serve(body: &str) -> Server {
    Server::start(&chain_of("", &script(&process(body)))).await
}

/// The history of one order through a job with this body.
async fn run(body: &str) -> Answer {
    serve(body).await.run_order("c", &[("city", "Graz")]).await
}

/// The history of the standalone job `j`, once its task has ended.
async fn ended_task(server: &Server) -> Answer {
    eventually("the task to end", async || {
        let history = server.command(r#"<show_history job="j" what="log"/>"#).await;
        (!history.step("end_time").is_empty()).then_some(history)
    })
    .await
}

/// What the scripts have logged in the first step at the level `info`, joined by spaces.
fn said(history: &Answer) -> String {
    let log = history.xpath("//history.entry/log");
    log.lines().filter_map(|line| Some(line.split_once("[info] ")?.1)).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_failed(history: &Answer, cause: &str) {
    assert_eq!(history.order("state"), "error", "{}", history.text());
    assert!(history.log().contains(cause), "`{cause}` is not in: {}", history.log());
}

#[track_caller]
fn assert_said(history: &Answer, expected: &str) {
    assert_eq!(said(history), expected, "{}", history.text());
}
