//! A script that runs away fails its step and nothing else.

use crate::support::Server;
use crate::*;

/// An order with the parameter `bad` runs this code, and fails. The next one succeeds.
async fn assert_contained(limits: &str, attributes: &str, code: &str, cause: &str) {
    let job = script(&process(&format!("if (params.value('bad')) {{ {code} }}")));
    let server = Server::start(&format!("<limits {limits}/>{}", chain_of(attributes, &job))).await;
    assert_failed(&server.run_order("c", &[("bad", "yes")]).await, cause);
    assert_eq!(server.run_order("c", &[]).await.order("state"), "done");
}

#[tokio::test]
async fn a_timeout_cannot_be_caught() {
    assert_contained(
        "",
        r#"timeout="1""#,
        "for (;;) try { for (;;) order.id; } catch (e) {}",
        "SCHEDULER-272",
    )
    .await;
}

#[tokio::test]
async fn without_a_timeout_computing_is_still_bounded() {
    for code in
        ["for (;;) {}", "/(a*)*b/.test('a'.repeat(99));", "(function f() { Promise.resolve().then(f); })();"]
    {
        assert_contained(r#"script_time="1s""#, "", code, "computed for more than 1 s").await;
    }
}

#[tokio::test]
async fn a_loop_inside_the_engine_does_not_hold_the_step() {
    let code = "Array.prototype.reverse.call({ length: 2 ** 53 - 1 });";
    assert_contained("", r#"timeout="1""#, code, "SCHEDULER-272").await;
}

#[tokio::test]
async fn memory_is_bounded() {
    let code = "var all = []; for (;;) all.push(new ArrayBuffer(100000));";
    assert_contained(r#"script_memory="8MiB""#, "", code, "memory").await;
}

#[tokio::test]
async fn what_a_script_hands_over_is_bounded() {
    for code in [
        "for (var i = 0; ; i++) params.set_var('p' + i, 'x'.repeat(100000));",
        "for (var i = 0; ; i++) spooler_task.params.set_var('p' + i, 'x'.repeat(100000));",
        "order.payload = 'x'.repeat(2000000);",
    ] {
        assert_contained(r#"script_memory="8MiB" body="1MiB""#, "", code, "JOBGATE-LIMIT").await;
    }
}

#[tokio::test]
async fn recursion_is_bounded() {
    assert_contained("", "", "(function f() { f(); })();", "stack").await;
    assert_contained(
        "",
        "",
        "spooler_log.info({ toString: function () { spooler_log.info(this); } });",
        "stack",
    )
    .await;
}

#[tokio::test]
async fn a_busy_script_is_killed_while_the_gateway_answers() {
    let server = serve("for (;;) {}").await;
    let id = server.add_order("c", &[]).await;
    let task = server.wait_for_status(&id, &["running"]).await.order("task");
    server.command(&format!(r#"<kill_task job="j" id="{task}" immediately="yes"/>"#)).await;
    assert_failed(&server.wait_until_ended(&id).await, "SCHEDULER-728");
}

#[tokio::test]
async fn a_secret_stays_one_when_a_script_copies_or_logs_it() {
    let body = "var key = spooler_task.params.value('key'); spooler_log.info(key); params.set_var('copy', 'a' + key);";
    let job = format!(
        r#"<params><param name="key" value="s3cr3t" secret="yes"/></params>{}"#,
        script(&process(body))
    );
    let history = Server::start(&chain_of("", &job)).await.run_order("c", &[]).await;
    assert_said(&history, "***");
    assert!(!history.text().contains("s3cr3t"), "{}", history.text());
}
