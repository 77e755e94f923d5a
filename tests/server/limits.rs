use std::time::Duration;

use crate::fixtures::*;
use crate::support::{Server, envelope, eventually, send, until};
use crate::transport::gzip;

#[tokio::test]
async fn a_body_may_reach_the_limit_but_not_pass_it() {
    let server = limited(r#"body="10000""#).await;
    server.post("/async", padded(10_000)).await.expect_status(200);
    assert!(
        fault_text(&server.post("/async", padded(10_001)).await.expect_status(413)).contains("10000 bytes")
    );

    let packed = |size| send(post(&server, "/async", gzip(padded(size))).header("content-encoding", "gzip"));
    packed(10_000).await.expect_status(200);
    packed(10_001).await.expect_status(413);
    assert_eq!(metric(&server, "jobgate_orders_added_total").await, Some(2.0));
}

#[tokio::test]
async fn a_chunked_body_is_refused_as_it_passes_the_limit() {
    let server = limited(r#"body="10000""#).await;
    let mut wire = Wire::to(&server).await;
    wire.send("POST /async HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n").await;
    wire.send(format!("1388\r\n{}\r\n", padded(5000)).repeat(3)).await;
    assert!(fault_text(&wire.http_answer().await.expect_status(413)).contains("too large"));
}

#[tokio::test]
async fn a_client_that_sends_it_all_before_reading_still_gets_the_refusal() {
    let server = limited(r#"body="10000""#).await;
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", 20 << 20, "").await;
    wire.send(padded(20 << 20)).await;
    wire.http_answer().await.expect_status(413);
}

#[tokio::test]
async fn an_announced_excess_is_refused_before_it_is_sent() {
    let server = plain().await;
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", (32 << 20) + 1, "Expect: 100-continue\r\n").await;
    wire.http_answer().await.expect_status(413);
}

#[tokio::test]
async fn each_protocol_gets_a_refusal_in_its_own_form() {
    let server = limited(r#"body="1000""#).await;
    let padding = " ".repeat(1000);
    let soap12 = r#"<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"><e:Body/></e:Envelope>"#;
    let fault = server.post("/async", format!("{soap12}{padding}")).await.expect_status(413);
    assert!(fault.xpath("//soap12:Fault/soap12:Reason").contains("too large"));

    let problem = server.post_as("/async", "application/json", format!("{{}}{padding}")).await;
    assert_eq!(problem.header("content-type"), "application/problem+json");
    assert_eq!(problem.json()["status"], 413);
    assert_eq!(problem.json()["request_id"], problem.header("x-request-id"));

    let error = server.post("/", format!("{SHOW_STATE}{padding}")).await.expect_status(413);
    assert!(error_text(&error).contains("too large"));
}

#[tokio::test]
async fn a_head_that_is_too_large_is_refused() {
    let server = plain().await;
    post_with(&server, "/async", &add_order(), &[("x-large", &"x".repeat(60_000))]).await.expect_status(200);
    let mut wire = Wire::to(&server).await;
    wire.send(format!("GET /health HTTP/1.1\r\nX-Large: {}", "x".repeat(65_536))).await;
    assert!(!wire.rest().await.contains("200 OK"));
}

#[tokio::test]
async fn silent_clients_are_dropped() {
    let server = limited(r#"silence="500ms""#).await;
    for sent in ["", "POST /async HTTP/1.1\r\nHost: loc", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", " \n"] {
        let mut wire = Wire::to(&server).await;
        wire.send(sent).await;
        wire.rest().await;
    }
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", 1000, "").await;
    wire.send(add_order()).await;
    assert!(fault_text(&wire.http_answer().await.expect_status(408)).contains("timed out"));
}

#[tokio::test]
async fn a_trickle_is_not_enough_to_stay() {
    let server = limited(r#"silence="500ms""#).await;
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", 100_000, "").await;
    until("the refusal", async || {
        wire.try_send(" ").await;
        server.stderr().contains("too slowly")
    })
    .await;
    wire.http_answer().await.expect_status(408);
}

#[tokio::test]
async fn waiting_for_an_answer_is_not_silence() {
    let server = limited(r#"silence="500ms""#).await;
    let (answer, ()) = tokio::join!(server.post("/held", add_order()), async {
        server.wait_for_file("began").await;
        // Lasts as long as it takes the gateway to drop a client that really is silent.
        Wire::to(&server).await.rest().await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        server.write("release", "");
    });
    answer.expect_status(200);
}

/// Sends all of a body but its last byte, and waits until the gateway holds it.
async fn hold_bytes(server: &Server, path: &str, size: usize) -> Wire {
    let in_flight = async || metric(server, "jobgate_bytes_in_flight").await.unwrap();
    let (mut wire, before) = (Wire::to(server).await, in_flight().await);
    wire.send_head(path, size, "").await;
    wire.send(padded(size - 1)).await;
    until("the bytes", async || in_flight().await >= before + size as f64).await;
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
    assert_eq!(metric(&server, "jobgate_bytes_in_flight").await, Some(0.0));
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
async fn an_answer_that_is_not_read_counts_until_its_client_is_dropped() {
    let (server, body) = (limited(r#"silence="2s""#).await, "x".repeat(8 << 20));
    let mut wire = Wire::to(&server).await;
    let call =
        envelope(&format!("<sos:addOrder><sos:xml_payload><a>{body}</a></sos:xml_payload></sos:addOrder>"));
    wire.send_head("/sync", call.len(), "").await;
    wire.send(call).await;
    let answered = r#"jobgate_requests_total{route="/sync",status="200"}"#;
    until("the answer", async || metric(&server, answered).await.is_some()).await;
    assert!(metric(&server, "jobgate_bytes_in_flight").await > Some(body.len() as f64));

    until("the drop", async || metric(&server, "jobgate_bytes_in_flight").await == Some(0.0)).await;
    assert!(wire.rest().await.len() < body.len());
}
