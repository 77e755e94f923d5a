use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::fixtures::*;
use crate::support::{http_client, send, until};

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
async fn pings_are_not_enough_to_stay() {
    const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
    const PING: &[u8] = b"\0\0\x08\x06\0\0\0\0\0anybody?";
    let server = limited(r#"silence="500ms""#).await;
    let mut wire = Wire::to(&server).await;
    wire.send(PREFACE).await;
    until("the drop", async || !wire.try_send(PING).await).await;
}

#[tokio::test]
async fn a_silent_http_2_stream_is_refused() {
    let server = limited(r#"silence="500ms""#).await;
    let body = stream::iter([Ok::<_, std::io::Error>(add_order())]).chain(stream::pending());
    let client = http_client().http2_prior_knowledge().build().unwrap();
    let refused = send(client.post(server.url("/async")).body(reqwest::Body::wrap_stream(body))).await;
    assert!(fault_text(&refused.expect_status(408)).contains("timed out"));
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
