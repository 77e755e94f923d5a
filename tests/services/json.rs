//! Calls with JSON and forms.

use http::Method;
use serde_json::json;

use crate::fixtures::*;
use crate::support::send;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

#[tokio::test]
async fn scalar_members_become_parameters_and_the_whole_is_the_payload() {
    let server = start().await;
    let body = r#"{"city":"K\u00f6ln","n":9007199254740993,"ok":true,"none":null,"items":[{"n":1.10}]}"#;
    for (label, mark) in [(JSON, ""), (FORM, ""), (JSON, "\u{feff}")] {
        let answer =
            server.post_as("/now", label, format!("{mark}{body}")).await.expect_status(200).expect_text(body);
        let order = answer.json();
        assert_eq!(
            order["params"],
            json!({"city": "Köln", "n": "9007199254740993", "ok": "true", "seen": "Köln"})
        );
        assert_eq!(
            [&order["status"], &order["state"], &order["steps"][0]["job"]],
            ["succeeded", "done", "work"]
        );
    }
}

#[tokio::test]
async fn forms_are_decoded_or_refused_but_never_garbled() {
    let server = start().await;
    let latin = format!("{FORM}; charset=ISO-8859-1");
    let parts = "--b\r\nContent-Disposition: form-data; name=\"city\"\r\n\r\nBad Köln\r\n--b--\r\n";
    let forms = [
        (FORM, "a=1&city=Bad+K%C3%B6ln"),
        (FORM, "\u{feff}city=Bad Köln\r\n"),
        (&latin, "city=Bad+K%F6ln"),
        ("multipart/form-data; boundary=b", parts),
    ];
    for (label, body) in forms {
        assert_eq!(server.post_as("/now", label, body).await.json()["params"]["seen"], "Bad Köln", "{body}");
    }
    server.post_as("/now", FORM, "city=K%F6ln").await.expect_status(400).expect_text("charset");
}

#[tokio::test]
async fn an_uploaded_file_is_the_payload() {
    let server = start().await;
    let head = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x\"\r\nContent-Type: image/png\r\n\r\n";
    let body = [head.as_bytes(), b"\xff\x00\x01", b"\r\n--b--\r\n"].concat();
    let order = server.post_as("/now", "multipart/form-data; boundary=b", body).await.json();
    assert_eq!(
        [&order["payload"], &order["payload_type"], &order["payload_encoding"]],
        ["/wAB", "image/png", "base64"]
    );
}

#[tokio::test]
async fn an_accepted_order_can_be_followed_at_its_location() {
    let server = start().await;
    for (path, prefer) in [("/later", ""), ("/now", "respond-async"), ("/now", "respond-async, wait=0")] {
        let gate = format!("gate{}", prefer.len());
        let accepted =
            post_with(&server, path, &[("Prefer", prefer)], format!("hold={gate}")).await.expect_status(202);
        let location = accepted.header("location");
        assert_eq!(location, format!("{path}/orders/{}", accepted.json()["id"].as_str().unwrap()));
        server.wait_for_file(&format!("{gate}.begun")).await;
        assert_eq!(server.get(location).await.expect_status(200).json()["status"], "running");
        server.write(&gate, "");
        let ended = send(server.request(Method::GET, location).header("Prefer", "wait=20")).await;
        assert_eq!(ended.json()["status"], "succeeded");
    }
}

#[tokio::test]
async fn prefer_wait_makes_one_call_synchronous() {
    let server = start().await;
    let answer = post_with(&server, "/later", &[("Prefer", "wait=20")], "city=Wien").await.expect_status(200);
    assert_eq!(answer.json()["params"]["seen"], "Wien");
}

#[tokio::test]
async fn delete_cancels_a_live_order() {
    let server = start().await;
    let accepted = server.post_as("/later", FORM, "hold=never").await;
    server.wait_for_file("never.begun").await;
    let delete = || send(server.request(Method::DELETE, accepted.header("location")));
    assert_eq!(delete().await.expect_status(200).json()["status"], "cancelled");
    delete().await.expect_status(409);
}

#[tokio::test]
async fn errors_are_problem_documents() {
    let server = start().await;
    let many: Vec<_> = (0..10_001).map(|number| format!("p{number}=1")).collect();
    let cases = [
        (r#"{"a":"#.to_owned(), "not valid JSON"),
        ("[".repeat(300) + &"]".repeat(300), "200 levels"),
        (r#"{"a":"\u0000"}"#.to_owned(), "NUL"),
        (many.join("&"), "10000 parameters"),
    ];
    for (body, cause) in cases {
        let answer = server.post_as("/later", FORM, body).await.expect_status(400).expect_text(cause);
        assert_eq!(answer.header("content-type"), "application/problem+json");
    }
    assert_eq!(orders_in(&server, "work").await, 0);

    let failed = server.post_as("/now", FORM, "fail=yes").await.expect_status(500);
    assert_eq!(failed.header("content-type"), "application/problem+json");
    assert_eq!(server.get(failed.header("location")).await.json()["id"], failed.json()["order_id"]);
}

#[tokio::test]
async fn an_idempotency_key_returns_the_first_order_and_its_result() {
    let server = start().await;
    let call = async |key: &str, body: &'static str| {
        post_with(&server, "/later", &[("Idempotency-Key", key)], body).await
    };
    let id = call("k1", "city=Chur").await.expect_status(202).json()["id"].clone();
    server.wait_until_ended(id.as_str().unwrap()).await;
    let again = call("\"k1\"", "city=Chur").await.expect_status(200).json();
    assert_eq!((&again["id"], &again["params"]["seen"]), (&id, &json!("Chur")));
    call("k1", "city=Sion").await.expect_status(422);
    assert_eq!(orders_in(&server, "work").await, 1);
}

#[tokio::test]
async fn the_callers_trace_reaches_the_job() {
    let job = r#"<job name="trace" order="yes"><script language="shell">echo "trace=$TRACEPARENT" >> "$SCHEDULER_RETURN_VALUES"</script></job>"#;
    let service = r#"<web_service url_path="/trace" job_chain="trace"/>"#;
    let server = setup(service, job, &chain("trace", &["trace"])).start().await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let answer = post_with(&server, "/trace", &[("traceparent", trace)], "{}").await;
    assert!(
        answer.json()["params"]["trace"].as_str().unwrap().starts_with(&trace[..36]),
        "{}",
        answer.text()
    );
}
