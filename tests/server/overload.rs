//! More than the gateway can hold at once.

use std::future::pending;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use crate::fixtures::*;
use crate::support::{Server, envelope, eventually, http_client, send, until};

/// More than the sockets between two processes take up.
const UNREAD_BYTES: usize = 8 << 20;

fn order_with_text(size: usize) -> String {
    let text = "x".repeat(size);
    envelope(&format!("<sos:addOrder><sos:xml_payload><a>{text}</a></sos:xml_payload></sos:addOrder>"))
}

async fn bytes_in_flight(server: &Server) -> usize {
    metric(server, "jobgate_bytes_in_flight").await.unwrap() as usize
}

/// Sends all of a body but its last byte, and waits until the gateway holds it.
async fn hold_bytes(server: &Server, path: &str, size: usize) -> Wire {
    let (mut wire, before) = (Wire::to(server).await, bytes_in_flight(server).await);
    wire.send_head(path, size, "").await;
    wire.send(padded(size - 1)).await;
    until("the bytes", async || bytes_in_flight(server).await >= before + size).await;
    wire
}

#[tokio::test]
async fn large_bodies_leave_room_for_small_calls_and_other_services() {
    let server = limited(r#"body="1MB" in_flight="2MB""#).await;
    let mut held =
        [hold_bytes(&server, "/async", 750_000).await, hold_bytes(&server, "/async", 750_000).await];

    let refused = server.post("/async", padded(200_000)).await.expect_status(503);
    assert_eq!(refused.header("retry-after"), "1");
    assert!(fault_text(&refused).contains("bytes in flight"));
    server.post("/async", add_order()).await.expect_status(200);
    server.post("/sync", padded(200_000)).await.expect_status(200);

    for wire in &mut held {
        wire.send(" ").await;
        wire.http_answer().await.expect_status(200);
    }
    server.post("/async", padded(1_000_000)).await.expect_status(200);
    assert_eq!(bytes_in_flight(&server).await, 0);
}

#[tokio::test]
async fn one_service_cannot_take_all_connections() {
    let server = limited(r#"connections="12""#).await;
    let mut held = Vec::new();
    for _ in 0..9 {
        held.push(hold_bytes(&server, "/sync", 1000).await);
    }
    assert!(
        fault_text(&server.post("/sync", add_order()).await.expect_status(503)).contains("too many calls")
    );
    server.post("/async", add_order()).await.expect_status(200);
}

#[tokio::test]
async fn a_connection_past_the_limit_is_told_to_come_again() {
    let server = limited(r#"connections="2""#).await;
    let held = [Wire::to(&server).await, Wire::to(&server).await];
    let refused = server.post("/async", add_order()).await.expect_status(503);
    assert_eq!(refused.header("retry-after"), "1");
    assert!(fault_text(&refused).contains("too many connections"));

    drop(held);
    eventually("room", async || {
        Some(server.post("/async", add_order()).await).filter(|answer| answer.status == 200)
    })
    .await;
}

#[tokio::test]
async fn a_connection_that_comes_after_a_thousand_takes_a_shorter_head() {
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most_files, most_files).unwrap();
    let (server, mut crowd) = (plain().await, Vec::new());
    for _ in 0..1002 {
        crowd.push(Wire::to(&server).await);
    }
    for (place, size, status) in [(999, 60_000, 200), (1000, 16_000, 200), (1001, 60_000, 431)] {
        let head = format!("GET /health HTTP/1.1\r\nX-Large: {}\r\n\r\n", "x".repeat(size));
        crowd[place].send(head).await;
        crowd[place].http_answer().await.expect_status(status);
    }
}

#[tokio::test]
async fn the_heads_of_http_2_streams_count_together() {
    let (server, mut calls) = (plain().await, JoinSet::new());
    let client = || http_client().http2_prior_knowledge().build().unwrap();
    let large = |request: reqwest::RequestBuilder| request.header("x-large", "x".repeat(60_000));
    for client in [(); 12].map(|()| client()) {
        for _ in 0..100 {
            let endless = reqwest::Body::wrap_stream(stream::once(pending::<std::io::Result<String>>()));
            calls.spawn(large(client.post(server.url("/async"))).body(endless).send());
        }
    }
    let refused = calls.join_next().await.unwrap().unwrap().unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].as_bytes()), (503, &b"1"[..]));
    server.post("/async", add_order()).await.expect_status(200);

    drop(calls);
    until("room", async || send(large(client().get(server.url("/health")))).await.status == 200).await;
}

#[tokio::test]
async fn an_answer_that_is_not_read_counts_until_its_client_is_dropped() {
    let (server, call) = (limited(r#"silence="2s""#).await, order_with_text(UNREAD_BYTES));
    let mut wire = Wire::to(&server).await;
    wire.send_head("/sync", call.len(), "").await;
    wire.send(call).await;
    let answered = r#"jobgate_requests_total{route="/sync",status="200"}"#;
    until("the answer", async || metric(&server, answered).await.is_some()).await;
    assert!(bytes_in_flight(&server).await > UNREAD_BYTES);

    until("the drop", async || bytes_in_flight(&server).await == 0).await;
    assert!(wire.rest().await.len() < UNREAD_BYTES);
}

#[tokio::test]
async fn an_answer_may_take_longer_than_the_silence_while_it_is_being_read() {
    let server = limited(r#"silence="1s""#).await;
    let small_window = http_client().http2_prior_knowledge().http2_initial_stream_window_size(64 << 10);
    let reading = [http_client(), small_window].map(async |client| {
        let call = client.build().unwrap().post(server.url("/sync")).body(order_with_text(3 * UNREAD_BYTES));
        let (mut answer, mut length) = (call.send().await.unwrap(), 0);
        let (promised, began) = (answer.content_length(), Instant::now());
        while let Some(chunk) = answer.chunk().await.unwrap() {
            length += chunk.len() as u64;
            // The client's pace, of 8 MB a second.
            sleep_until(began + Duration::from_nanos(125 * length)).await;
        }
        assert_eq!(Some(length), promised);
    });
    join_all(reading).await;
}

#[tokio::test]
async fn a_read_whose_answer_does_not_fit_is_told_to_come_again() {
    let server = limited(r#"body="10MiB" in_flight="16MiB""#).await;
    let path =
        format!("/async/orders/{}", server.post("/async", order_with_text(UNREAD_BYTES)).await.order_id());
    let mut slow = Wire::to(&server).await;
    slow.send(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")).await;
    until("the answer", async || bytes_in_flight(&server).await > UNREAD_BYTES).await;
    assert_eq!(server.get(&path).await.expect_status(503).header("retry-after"), "1");

    slow.http_answer().await.expect_status(200);
    until("room", async || server.get(&path).await.status == 200).await;
}

#[tokio::test]
async fn commands_that_ask_for_more_than_fits_are_all_answered_in_turn() {
    let server = plain().await;
    let label = "application/octet-stream";
    let id = server.post_as("/sync", label, vec![b'x'; UNREAD_BYTES / 2]).await.order_id();
    let twice = format!("<commands>{}</commands>", format!("<show_history order='{id}'/>").repeat(2));
    for answer in join_all((0..10).map(|_| server.try_command(&twice))).await {
        assert!(answer.expect_status(200).body.len() > UNREAD_BYTES);
    }
}

#[tokio::test]
async fn the_script_of_a_large_call_has_the_usual_priority_and_cores() {
    let server = Server::start(
        r#"<http_server><web_service name="s" url_path="/s" job_chain="c"/></http_server>
           <jobs><job name="j" order="yes"><script language="shell">(nice; nproc) > @HOME@/seen</script></job></jobs>
           <job_chains><job_chain name="c"><job_chain_node state="j" job="j"/></job_chain></job_chains>"#,
    )
    .await;
    server.post("/s", padded(2 << 20)).await.expect_status(200);
    let ours = std::process::Command::new("sh").args(["-c", "nice; nproc"]).output().unwrap().stdout;
    assert_eq!(server.read("seen").as_bytes(), ours);
}
