use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use crate::fixtures::*;
use crate::support::{http_client, send, until};

#[tokio::test]
async fn http_1_0_needs_no_host_and_is_answered_with_a_length() {
    let (server, body) = (plain().await, add_order());
    let mut wire = Wire::to(&server).await;
    wire.send(format!("POST /async HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len())).await;
    wire.http_answer().await.expect_status(200).order_id();
    assert_eq!(wire.rest().await, "");
}

#[tokio::test]
async fn http_2_works_without_tls() {
    let server = plain().await;
    let client = http_client().http2_prior_knowledge().build().unwrap();
    send(client.post(server.url("/sync")).body(add_order())).await.expect_status(200).order_id();
}

#[tokio::test]
async fn a_chunked_body_is_joined() {
    let (server, body) = (plain().await, add_order());
    let mut wire = Wire::to(&server).await;
    wire.send("POST /async HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n").await;
    for chunk in body.as_bytes().chunks(7).chain([&[][..]]) {
        wire.send([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()).await;
    }
    wire.http_answer().await.expect_status(200).order_id();
}

#[tokio::test]
async fn a_client_that_expects_100_continue_gets_it() {
    let (server, body) = (plain().await, add_order());
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", body.len(), "Expect: 100-continue\r\n").await;
    wire.http_answer().await.expect_status(100);
    wire.send(body).await;
    wire.http_answer().await.expect_status(200).order_id();
}

#[tokio::test]
async fn compressed_bodies_are_unpacked() {
    let (server, body) = (plain().await, add_order());
    let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflated.write_all(body.as_bytes()).unwrap();
    for (coding, bytes) in [
        ("gzip", gzip(&body)),
        ("X-GZIP", [gzip(&body[..20]), gzip(&body[20..])].concat()),
        ("deflate", deflated.finish().unwrap()),
        ("identity", body.into_bytes()),
    ] {
        send(post(&server, "/async", bytes).header("content-encoding", coding))
            .await
            .expect_status(200)
            .order_id();
    }
}

#[tokio::test]
async fn a_bad_coding_gets_a_fault_that_names_it() {
    let (server, whole) = (plain().await, gzip(add_order()));
    let unknown = send(post(&server, "/async", add_order()).header("content-encoding", "br")).await;
    assert_eq!((unknown.status, unknown.header("accept-encoding")), (415, "gzip, deflate"));
    assert!(fault_text(&unknown).contains("`br`"));

    let cut = post(&server, "/async", whole[..whole.len() - 6].to_vec()).header("content-encoding", "gzip");
    assert!(fault_text(&send(cut).await.expect_status(400)).contains("not valid gzip"));
    assert_eq!(metric(&server, "jobgate_orders_added_total").await, Some(0.0));
}

#[tokio::test]
async fn a_body_that_is_cut_short_makes_no_order() {
    let (server, body) = (plain().await, add_order());
    let mut wire = Wire::to(&server).await;
    wire.send_head("/async", body.len() + 1, "").await;
    wire.send(body).await;
    wire.half_close().await;
    assert!(!wire.rest().await.contains("200 OK"));
    assert_eq!(metric(&server, "jobgate_orders_added_total").await, Some(0.0));
}

#[tokio::test]
async fn a_caller_who_hangs_up_cancels_an_order_that_has_not_begun() {
    for body in [add_order(), padded(2 << 20)] {
        let server = plain().await;
        server.command(r#"<job_chain.modify job_chain="held" state="stopped"/>"#).await;
        let mut wire = Wire::to(&server).await;
        wire.send_head("/held", body.len(), "").await;
        wire.send(body).await;
        until("the order", async || metric(&server, "jobgate_orders_added_total").await == Some(1.0)).await;

        drop(wire);
        let cancelled = r#"jobgate_orders_ended_total{outcome="cancelled"}"#;
        until("its end", async || metric(&server, cancelled).await == Some(1.0)).await;
    }
}

#[tokio::test]
async fn only_a_valid_traceparent_reaches_the_job() {
    let server = plain().await;
    server.write("release", "");
    let valid = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    post_with(&server, "/held", &add_order(), &[("traceparent", valid)]).await.expect_status(200);
    assert!(server.read("env").contains(&valid[..35]));

    for invalid in [
        format!("{valid}-x"),
        valid.replace("b7ad6b7169203331", &"0".repeat(16)),
        valid.replace("00-", "ff-"),
    ] {
        post_with(&server, "/held", &add_order(), &[("traceparent", &invalid)]).await.expect_status(200);
        assert!(!server.read("env").contains(&valid[3..35]), "{invalid}");
    }
}
