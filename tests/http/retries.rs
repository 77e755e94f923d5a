//! `<retry>`.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::support::{Answer, Mock, MockReply, Server, eventually};
use crate::{History, gateway, run};

const UNTIL_DONE: &str = r#"<http url="MOCK/">
    <extract name="phase" jq=".phase || -r"/>
    <retry count="${tries}" interval="${pause}"><when param="phase" is="equals" value="done"/></retry>
  </http>"#;

fn phase(name: &str) -> MockReply {
    MockReply::json(format!(r#"{{"phase":"{name}"}}"#))
}

fn keys(mock: &Mock) -> usize {
    mock.requests().iter().map(|request| request.header("idempotency-key")).collect::<HashSet<_>>().len()
}

async fn waiting(server: &Server, id: &str) -> Answer {
    let waits =
        |history: &Answer| history.text().contains("Trying again") && history.param("http.status") == "200";
    eventually("the wait", async || Some(server.history(id).await).filter(waits)).await
}

#[tokio::test]
async fn a_failed_call_is_repeated_under_one_key_until_the_status_is_ok() {
    let mock = Mock::replying([MockReply::status(503), MockReply::hang_up(), MockReply::status(200)]);
    let history = run(&mock, r#"<http url="MOCK/"><retry count="5" interval="10ms"/></http>"#, &[]).await;
    history.succeeded().expect_text("Try 1 of 5").expect_text("Try 3 of 5");
    assert_eq!((mock.requests().len(), keys(&mock)), (3, 1));
}

#[tokio::test]
async fn polling_asks_anew_until_the_condition_holds() {
    let mock = Mock::replying([MockReply::status(202), phase("running"), phase("done")]);
    let history = run(&mock, UNTIL_DONE, &[("tries", "9"), ("pause", "0")]).await.succeeded();
    assert_eq!(history.param("phase"), "done");
    assert_eq!((mock.requests().len(), keys(&mock)), (3, 3));
}

#[tokio::test]
async fn count_bounds_the_calls() {
    let mock = Mock::replying([phase("stuck")]);
    let server = gateway(&mock, UNTIL_DONE).await;
    let history =
        server.run_order("call", &[("tries", "2"), ("pause", "0")]).await.failed_with("after 2 tries");
    assert_eq!(history.param("phase"), "stuck");
    server.run_order("call", &[("tries", "many"), ("pause", "0")]).await.failed_with("use a whole number");
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn retry_after_lengthens_the_wait() {
    let mock = Mock::replying([MockReply::status(429).header("retry-after", "1"), MockReply::status(200)]);
    let server = gateway(&mock, r#"<http url="MOCK/"><retry interval="0"/></http>"#).await;
    let began = Instant::now();
    server.run_order("call", &[]).await.succeeded();
    assert!(began.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn the_wait_and_the_count_survive_a_crash() {
    let mock = Mock::replying([phase("running"), phase("done")]);
    let mut server = gateway(&mock, UNTIL_DONE).await;
    let id = server.add_order("call", &[("tries", "2"), ("pause", "1")]).await;
    waiting(&server, &id).await;
    server.restart().await;
    server.wait_until_ended(&id).await.succeeded().expect_text("Try 2 of 2");
}

#[tokio::test]
async fn a_waiting_order_can_be_removed_at_once() {
    let mock = Mock::replying([phase("running")]);
    let server = gateway(&mock, UNTIL_DONE).await;
    let id = server.add_order("call", &[("tries", "2"), ("pause", "1h")]).await;
    waiting(&server, &id).await;
    server.command(&format!(r#"<remove_order job_chain="call" order="{id}"/>"#)).await;
    server.wait_for_status(&id, &["cancelled"]).await;
    assert_eq!(mock.requests().len(), 1);
}
