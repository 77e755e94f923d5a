//! `web_service_operation`.

use crate::support::{Server, envelope};
use crate::*;

async fn serve_call(body: &str) -> Server {
    serve(&format!(
        "var op = order.web_service_operation, request = op.request, response = op.response; {body}"
    ))
    .await
}

#[tokio::test]
async fn a_script_reads_the_request_and_writes_the_response() {
    let server = serve_call("response.status_code = 201; response.set_header('X-Gone', 'a'); response.set_header('x-gone', '');
        response.set_header('X-Tier', op.web_service.params.value('tier')); response.content_type = 'text/plain';
        response.string_content = [request.url, request.content_type, request.charset_name, request.header('NONE'),
            op.peer_ip, op.web_service.name, request.string_content].join();
        response.send();")
    .await;
    let answer = server.post_as("/s?q", "text/xml; charset=utf-8", "<a>€</a>").await.expect_status(201);
    assert_eq!(answer.text(), format!("{},text/xml,utf-8,,127.0.0.1,s,<a>€</a>", server.url("/s")));
    let headers = ["content-type", "x-tier", "x-gone"].map(|name| answer.header(name));
    assert_eq!(headers, ["text/plain; charset=UTF-8", "gold", ""]);
}

#[tokio::test]
async fn text_is_decoded_and_encoded_with_its_charset() {
    let server = serve_call(
        "response.charset_name = 'ISO-8859-1'; response.content_type = 'text/plain';
        response.string_content = request.string_content.toUpperCase(); response.send();",
    )
    .await;
    for (label, body) in
        [("text/plain", &b"\xe9"[..]), ("text/plain", "é".as_bytes()), ("text/plain; charset=IBM866", b"e")]
    {
        let answer = server.post_as("/s", label, body).await;
        assert_eq!(answer.header("content-type"), "text/plain; charset=ISO-8859-1");
        assert_eq!(&answer.body[..], if body == b"e" { b"E" } else { b"\xc9" });
    }
    server.post_as("/s", "text/plain", "漢").await.expect_status(500).expect_text("use UTF-8");
}

#[tokio::test]
async fn bytes_pass_unchanged() {
    let server =
        serve_call("response.binary_content = request.binary_content.reverse(); response.send();").await;
    assert_eq!(&server.post_as("/s", "image/png", &b"\x89P\0\xff"[..]).await.body[..], b"\xff\0P\x89");
}

#[tokio::test]
async fn a_sent_response_cannot_change_and_a_header_cannot_hold_a_line_feed() {
    let server = serve_call(
        r"var attempt = f => { try { f(); } catch (e) { spooler_log.info(e.message.split(' ')[0]); } };
        attempt(() => response.set_header('A', 'b\nC: d'));
        response.string_content = order.id; response.send();
        attempt(() => response.send()); attempt(() => response.string_content = 'other');",
    )
    .await;
    let id = server.post("/s", "<a/>").await.expect_status(200).text();
    assert_said(&server.wait_until_ended(&id).await, "JOBGATE-SCRIPT SCHEDULER-247 SCHEDULER-247");
}

#[tokio::test]
async fn a_throw_becomes_a_fault_that_names_no_file() {
    let answer = serve_call("undefined.x;").await.post("/s", envelope("<a/>")).await.expect_status(500);
    assert!(answer.xpath("//faultstring").contains("TypeError"), "{}", answer.text());
    assert!(!answer.text().contains("scheduler.xml"), "{}", answer.text());
}

#[tokio::test]
async fn concurrent_calls_each_get_their_own_answer() {
    let body = "var op = order.web_service_operation; op.response.string_content = op.request.string_content; op.response.send();";
    let server = Server::start(&chain_of(r#"tasks="8""#, &script(&process(body)))).await;
    let calls = (0..100).map(async |n| {
        assert_eq!(server.post("/s", format!("<n>{n}</n>")).await.text(), format!("<n>{n}</n>"))
    });
    futures_util::future::join_all(calls).await;
}
