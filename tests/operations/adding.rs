use reqwest::Method;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::send;

#[tokio::test]
async fn an_added_order_is_at_its_location_with_its_parameters() {
    let server = plain().await;
    let params = json!({"text": "grüß", "count": 3, "list": [1], "none": null});
    let body = json!({"job_chain": "quick", "id": "a/b c", "at": "now+3600", "title": "T", "params": params});
    let added = post(&server, "/api/orders", body).await.expect_status(202);

    let order = read(&server, &format!("/api/{}", added.header("location"))).await;
    assert_eq!(order, added.json());
    assert_eq!([&order["id"], &order["status"], &order["title"]], ["a/b c", "queued", "T"]);
    assert_eq!(order["params"], json!({"text": "grüß", "count": "3", "list": "[1]"}));
    assert!(order["next_start"].is_string());
}

#[tokio::test]
async fn a_wait_gives_the_ended_order_and_one_that_runs_out_leaves_it_going() {
    let server = plain().await;
    let failed = run_to_end(&server, json!({"job_chain": "flaky"})).await;
    assert_eq!([&failed["status"], &failed["state"]], ["failed", "error"]);
    assert_eq!(failed["steps"][0]["exit_code"], 1);

    post(&server, "/api/orders?wait=0", json!({"job_chain": "gated", "id": "g"})).await.expect_status(202);
    server.write("go", "");
    assert_eq!(read(&server, "/api/orders/g?wait=30").await["status"], "succeeded");
}

#[tokio::test]
async fn a_payload_comes_back_as_it_was_sent() {
    let server = plain().await;
    let declared = r#"<?xml version="1.0" encoding="ISO-8859-1"?><a>ü</a>"#;
    for (mut body, bytes) in [
        (json!({"payload": {"a": [1]}}), &br#"{"a":[1]}"#[..]),
        (json!({"payload": declared, "payload_type": "text/xml"}), "<a>ü</a>".as_bytes()),
        (json!({"payload": "a;b", "payload_type": "text/csv"}), b"a;b"),
        (json!({"payload": "/wA=", "payload_encoding": "base64"}), b"\xff\0"),
    ] {
        (body["job_chain"], body["id"]) = ("quick".into(), "p".into());
        run_to_end(&server, body).await;
        assert_eq!(server.get("/api/orders/p/payload").await.body, bytes);
    }
}

#[tokio::test]
async fn a_mistake_is_named_and_leaves_no_order() {
    let server = plain().await;
    let deep = format!(r#"{{"job_chain": "quick", "payload": {}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let params: Value = (0..10_002).map(|number| (format!("p{number}"), 1)).collect();
    let crowded = json!({"job_chain": "quick", "params": params}).to_string();
    for (body, status, cause) in [
        ("", 400, "job_chain"),
        ("{", 400, "cannot be read"),
        (r#"["quick"]"#, 400, "object"),
        (&deep, 400, "cannot be read"),
        (r#"{"job_chain": "quick", "job": "quick"}"#, 400, "either"),
        (r#"{"job_chain": "nope"}"#, 404, "no job chain"),
        (r#"{"job_chain": "quick", "parms": {}}"#, 400, "unknown field `parms`"),
        (r#"{"job_chain": "quick", "priority": "high"}"#, 400, "priority: invalid type"),
        (r#"{"job_chain": "quick", "params": ["a"]}"#, 400, "`params` must be a JSON object"),
        (&crowded, 400, "at most 10000 parameters"),
        (r#"{"job_chain": "quick", "at": "soon"}"#, 400, "`at`"),
        (r#"{"job_chain": "quick", "state": "x"}"#, 400, "no state"),
        (r#"{"job_chain": "quick", "params": {"a": "\u0000"}}"#, 400, "NUL"),
        (r#"{"job_chain": "quick", "payload": "<a>", "payload_type": "text/xml"}"#, 400, "the payload, of"),
        (r#"{"job_chain": "quick", "payload": "?", "payload_encoding": "base64"}"#, 400, "base64"),
    ] {
        expect_problem(
            server.post_as("/api/orders", "application/json", body.to_owned()).await,
            status,
            cause,
        );
    }
    assert_eq!(read(&server, "/api/orders").await["items"], json!([]));
}

#[tokio::test]
async fn a_live_order_is_replaced_only_on_request() {
    let server = plain().await;
    park(&server, "x").await;
    expect_problem(
        post(&server, "/api/orders", json!({"job_chain": "quick", "id": "x"})).await,
        409,
        "in use",
    );
    run_to_end(&server, json!({"job_chain": "quick", "id": "x", "replace": true})).await;
    let runs = read(&server, "/api/orders?id=x").await;
    assert_eq!(each(&runs["items"], "status"), json!(["succeeded", "cancelled"]));
}

#[tokio::test]
async fn a_repeated_key_gives_the_first_order() {
    let server = plain().await;
    let call = |chain: &str| {
        let request = server.request(Method::POST, "/api/orders").header("idempotency-key", "k");
        send(request.json(&json!({"job_chain": chain})))
    };
    assert_eq!(call("quick").await.json()["id"], call("quick").await.json()["id"]);
    expect_problem(call("echo").await, 422, "different request");
}

#[tokio::test]
async fn a_secret_is_in_no_answer() {
    let server = plain().await;
    let secret = json!({"text": "hunter2"});
    let body = json!({"job_chain": "echo", "id": "s", "secret_params": secret, "payload": "hunter2"});
    assert_eq!(run_to_end(&server, body).await["params"]["text"], "***");
    for path in ["/api/orders/s", "/api/orders/s/log", "/api/orders/s/payload", "/api/orders"] {
        let text = server.get(path).await.expect_text("***").text();
        assert!(!text.contains("hunter2"), "{text}");
    }
}
