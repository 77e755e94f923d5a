//! Tasks: how they start, stay warm and end.

use crate::support::{Server, until};
use crate::*;

/// Each function logs its name.
const TRACED: &str = "['init', 'open', 'close', 'on_success', 'on_error', 'exit'].forEach(function (name) {
    globalThis['spooler_' + name] = function () { spooler_log.info(name); return true; }; });
    var calls = 0;";

fn counting(ending: &str) -> String {
    script(&format!("{TRACED} function spooler_process() {{ spooler_log.info(++calls); {ending} }}"))
}

async fn start_standalone(content: &str) -> Server {
    let server = Server::start(&format!(r#"<jobs><job name="j">{content}</job></jobs>"#)).await;
    server.command(r#"<start_job job="j"><params><param name="n" value="3"/></params></start_job>"#).await;
    server
}

#[tokio::test]
async fn a_warm_task_serves_many_orders() {
    let server = Server::start(&chain_of(r#"idle_timeout="60""#, &counting(""))).await;
    assert_said(&server.run_order("c", &[]).await, "init open 1");
    assert_said(&server.run_order("c", &[]).await, "2");
}

#[tokio::test]
async fn an_idle_task_ends_at_its_idle_timeout() {
    let server = Server::start(&chain_of(r#"idle_timeout="0""#, &counting(""))).await;
    server.run_order("c", &[]).await;
    server.wait_for_log("[info] on_success").await;
    server.wait_for_log("[info] exit").await;
    assert_said(&server.run_order("c", &[]).await, "init open 1");
}

#[tokio::test]
async fn min_tasks_are_ready_before_an_order_and_replaced_after_their_end() {
    let server =
        Server::start(&chain_of(r#"min_tasks="1" idle_timeout="0""#, &counting("spooler_task.end();"))).await;
    server.wait_for_log("[info] open").await;
    assert_said(&server.run_order("c", &[]).await, "1 close on_success exit");
    until("a second start", async || server.stderr().matches("[info] open").count() == 2).await;
}

#[tokio::test]
async fn a_throw_ends_the_task_and_the_next_order_gets_a_new_one() {
    let server = Server::start(&chain_of("", &counting("\nthrow new Error('no luck');"))).await;
    for _ in 0..2 {
        let history = server.run_order("c", &[]).await;
        assert_said(&history, "init open 1 close on_error exit");
        assert_failed(&history, "no luck");
        assert_failed(&history, "scheduler.xml:6");
    }
}

#[tokio::test]
async fn false_takes_the_error_state_and_does_not_stop_a_strict_job() {
    let config = chain_of(r#"idle_timeout="60""#, &counting("return false;"));
    let server = Server::start(&config.replace(r#"stop_on_error="no""#, "")).await;
    assert_failed(&server.run_order("c", &[]).await, "spooler_process() returned false");
    assert_said(&server.run_order("c", &[]).await, "2");
}

#[tokio::test]
async fn a_logged_error_fails_the_task_while_the_order_follows_the_result() {
    let history = run("spooler_log.error('odd'); return true;").await;
    assert_eq!((&*history.order("state"), &*history.step("exit_code")), ("done", "1"));
    assert_eq!(history.step("error_code"), "SCHEDULER-140", "{}", history.text());
}

#[tokio::test]
async fn false_from_init_ends_the_task() {
    let text = format!("{TRACED} spooler_init = function () {{ return false; }};");
    let history = Server::start(&chain_of("", &script(&text))).await.run_order("c", &[]).await;
    assert_said(&history, "exit");
    assert_failed(&history, "spooler_init() returned false");
}

#[tokio::test]
async fn a_standalone_job_is_called_until_it_returns_false() {
    let server =
        start_standalone(&counting("if (calls == spooler_task.params.value('n')) return false;")).await;
    let history = ended_task(&server).await;
    assert_said(&history, "init open 1 2 3 close on_success exit");
    assert_eq!(history.step("exit_code"), "0");
}

#[tokio::test]
async fn in_the_java_dialects_no_result_ends_a_standalone_task() {
    let text = "function spooler_process() { spooler_log.info(String(spooler_task.order)); }";
    assert_said(&ended_task(&start_standalone(&script_in("java:javascript", text)).await).await, "null");
}

#[tokio::test]
async fn a_task_that_is_told_to_end_closes_in_order() {
    let text = format!(
        "{TRACED} function spooler_process() {{
           if (++calls == 3) spooler.execute_xml('<modify_job job=\"j\" cmd=\"end\"/>'); return true; }}"
    );
    assert_said(
        &ended_task(&start_standalone(&script(&text)).await).await,
        "init open close on_success exit",
    );
}

#[tokio::test]
async fn a_reload_retires_only_the_tasks_of_changed_jobs() {
    let config = chain_of(r#"idle_timeout="never""#, &counting(""));
    let server = Server::start(&config).await;
    server.run_order("c", &[]).await;
    server.configure(&config.replace(r#"name="pass""#, r#"name="pass" title="renamed""#));
    until("the reload", async || {
        server.command(r#"<show_job job="pass"/>"#).await.text().contains("renamed")
    })
    .await;
    assert_said(&server.run_order("c", &[]).await, "2");

    server.configure(&config.replace("calls = 0", "calls = 10"));
    server.wait_for_log("[info] exit").await;
    assert_said(&server.run_order("c", &[]).await, "init open 11");
}
