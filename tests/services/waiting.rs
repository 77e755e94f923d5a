//! Timeouts, callers that hang up, and full queues.

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::fixtures::*;
use crate::support::{Server, eventually};

async fn with_a_stopped_chain(services: &str) -> Server {
    let server = setup(services, "", "").start().await;
    server.command(r#"<job_chain.modify job_chain="work" state="stopped"/>"#).await;
    server
}

const HASTY: &str = r#"<web_service url_path="/hasty" job_chain="work" timeout="1"/>"#;

#[tokio::test]
async fn an_order_that_has_begun_goes_on_after_the_timeout() {
    let server = setup(HASTY, "", "").start().await;
    let answer = server.post("/hasty", add_order(&param("hold", "gate"))).await;
    assert_fault(&answer, 504, "Server", "goes on");
    server.write("gate", "");
    assert_eq!(server.wait_until_ended(&answer.order_id()).await.xpath("//order/@status"), "succeeded");
}

#[tokio::test]
async fn an_order_that_has_not_begun_is_cancelled_at_the_timeout_unless_it_has_a_key() {
    let server = with_a_stopped_chain(HASTY).await;
    let keyed = post_with(&server, "/hasty", &[("Idempotency-Key", "k")], "{}");
    let (plain, keyed) = tokio::join!(server.post("/hasty", add_order("")), keyed);
    assert_fault(&plain, 504, "Server", "cancelled");
    assert_eq!(server.history(&plain.order_id()).await.xpath("//order/@status"), "cancelled");
    let keyed = keyed.expect_status(504).json();
    assert_eq!(server.history(keyed["order_id"].as_str().unwrap()).await.xpath("//order/@status"), "queued");
}

#[tokio::test]
async fn hanging_up_cancels_an_order_that_has_not_begun() {
    let server = with_a_stopped_chain("").await;
    let (body, host) = (add_order("<id>left</id>"), server.address());
    let mut stream = TcpStream::connect(host).await.unwrap();
    let request =
        format!("POST /now HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).await.unwrap();
    eventually("the order", async || (orders_in(&server, "work").await == 1).then_some(())).await;
    drop(stream);
    assert_eq!(server.wait_until_ended("left").await.xpath("//order/@status"), "cancelled");
}

#[tokio::test]
async fn a_full_queue_gives_503_before_an_order_exists() {
    let service = r#"<web_service url_path="/small" max_queued="2">
        <params><param name="jobchain" value="work"/></params></web_service>"#;
    let server = with_a_stopped_chain(service).await;
    for _ in 0..2 {
        server.post("/small", add_order("")).await.expect_status(200);
    }
    let answer = server.post("/small", add_order("")).await;
    assert_fault(&answer, 503, "Server", "queued");
    assert_eq!(answer.header("retry-after"), "1");
    server.post_as("/small", "application/json", "{}").await.expect_status(503);
    assert_eq!(orders_in(&server, "work").await, 2);
}
