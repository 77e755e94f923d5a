use reqwest::Method;
use serde_json::json;

use crate::fixtures::*;
use crate::support::{Server, send};

#[tokio::test]
async fn orders_are_added_and_listed_in_the_shapes_of_js7() {
    let server = plain().await;
    let orders = json!([
        {"workflowPath": "/quick", "scheduledFor": "2099-01-01 01:00:00", "timeZone": "Europe/Berlin"},
        {"workflowPath": "/quick", "scheduledFor": "never"},
        {"workflowPath": "/echo", "orderName": "third", "forceJobAdmission": false, "tags": [],
         "arguments": {"text": "hi", "n": 2}, "scheduledFor": "now"},
    ]);
    let body = json!({"controllerId": "jobgate", "orders": orders, "auditLog": {"comment": "by a test"}});
    let added = post(&server, "/joc/api/orders/add", body).await.expect_status(200).json();
    assert!(added["deliveryDate"].as_str().unwrap().ends_with("+00:00"));
    let ids = &added["orderIds"];
    let third = read(&server, &format!("/api/orders/{}?wait=30", ids[2].as_str().unwrap())).await;
    assert_eq!((&third["title"], &third["params"]), (&json!("third"), &json!({"text": "hi", "n": "2"})));

    let live = post(&server, "/joc/api/orders", json!({"controllerId": "jobgate"})).await.json();
    assert_eq!(
        live["orders"][0],
        json!({
            "orderId": ids[0], "workflowId": {"path": "/quick"}, "state": {"severity": 1, "_text": "SCHEDULED"},
            "label": "work", "scheduledFor": 4_070_908_800_000_i64, "scheduledNever": false,
            "hasChildOrders": false, "isContinuable": true, "isSuspendible": true, "priority": 0,
        })
    );
    for (search, expected) in [
        (json!({}), json!([ids[0], ids[1]])),
        (json!({"orderIds": [ids[2], "unknown"]}), json!([ids[2]])),
        (json!({"states": ["PENDING", "FINISHED"]}), json!([ids[1], ids[2]])),
        (json!({"workflowIds": [{"path": "/echo"}]}), json!([])),
        (json!({"orderIds": ["a\0"]}), json!([])),
        (json!({"workflowIds": [{"path": "/a\0"}]}), json!([])),
        (json!({"limit": 1}), json!([ids[1]])),
    ] {
        assert_eq!(
            each(&post(&server, "/joc/api/orders", search).await.json()["orders"], "orderId"),
            expected
        );
    }
}

#[tokio::test]
async fn a_mistake_in_one_order_adds_none() {
    let server = plain().await;
    for (second, status, cause) in [
        (json!({"workflowPath": "/nope"}), 404, "no job chain"),
        (json!({"workflowPath": "/quick", "scheduledFor": "soon"}), 400, "scheduledFor"),
        (json!({"workflowPath": "/quick", "priority": "high"}), 400, "orders[1].priority"),
        (json!({"workflowPath": "/quick", "blockPosition": "x"}), 400, "blockPosition"),
    ] {
        let body = json!({"orders": [{"workflowPath": "/quick"}, second]});
        expect_problem(post(&server, "/joc/api/orders/add", body).await, status, cause);
    }
    let elsewhere = json!({"controllerId": "other", "orders": [{"workflowPath": "/quick"}]});
    expect_problem(post(&server, "/joc/api/orders/add", elsewhere).await, 400, "controllerId");
    assert_eq!(read(&server, "/api/orders").await["items"], json!([]));
}

#[tokio::test]
async fn a_repeated_call_adds_nothing() {
    let server = plain().await;
    let body = json!({"orders": [{"workflowPath": "/quick"}, {"workflowPath": "/quick"}]});
    let request = || server.request(Method::POST, "/joc/api/orders/add").header("idempotency-key", "k");
    let (first, again) = (send(request().json(&body)).await.json(), send(request().json(&body)).await.json());
    assert_eq!(first["orderIds"], again["orderIds"]);
    assert_eq!(each(&read(&server, "/api/orders?sort=oldest").await["items"], "id"), first["orderIds"]);
}

#[tokio::test]
async fn the_shipped_sample_adds_orders_and_hands_their_ids_to_a_script() {
    let server = Server::shipped().await;
    let ran = order(&server, &["add", "add_orders", "--follow"]);
    assert_eq!(ran.code, 0, "{ran:?}");

    let mut greetings = Vec::new();
    for id in ran.stdout.lines().filter_map(|line| line.strip_prefix("Added 0")) {
        greetings
            .push(read(&server, &format!("/api/orders/0{id}?wait=30")).await["params"]["greeting"].clone());
    }
    assert_eq!(greetings, ["Hello, Ada!", "Hello, Grace!"]);
}
