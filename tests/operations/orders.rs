use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Mock, MockReply, Server, Setup, eventually};

#[tokio::test]
async fn a_search_is_paged_with_no_gap_or_repeat() {
    let server = plain().await;
    for id in ["a", "b", "c"] {
        park(&server, id).await;
    }
    run_to_end(&server, json!({"job_chain": "flaky", "id": "f", "params": {"shop": "7"}})).await;

    let first = read(&server, "/api/orders?status=live&limit=2").await;
    let second = read(&server, &format!("/api/orders?status=live&limit=2&cursor={}", first["next"])).await;
    assert_eq!(each(&first["items"], "id"), json!(["c", "b"]));
    assert_eq!((each(&second["items"], "id"), &second["next"]), (json!(["a"]), &json!(null)));
    for search in ["status=failed", "param=shop=7", "job_chain=flaky&from=1h"] {
        assert_eq!(each(&read(&server, &format!("/api/orders?{search}")).await["items"], "id"), json!(["f"]));
    }
}

#[tokio::test]
async fn starts_and_the_audit_are_paged_with_no_gap_or_repeat() {
    let server = plain().await;
    for (id, year) in [("last", 2099), ("a", 2098), ("b", 2098), ("c", 2098), ("first", 2097)] {
        add(&server, json!({"job_chain": "quick", "id": id, "at": format!("{year}-01-01 00:00")})).await;
    }
    let starts = json!(["first", "a", "b", "c", "last"]);
    let added = each(&read(&server, "/api/orders").await["items"], "history_id");
    for (path, member, expected) in [
        ("/api/starts?limit=2", "id", &starts),
        ("/api/starts?limit=1&job_chain=quick", "id", &starts),
        ("/api/audit?limit=2", "history_id", &added),
    ] {
        let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(query) = cursor {
            let page = read(&server, &format!("{path}{query}")).await;
            items.extend_from_slice(page["items"].as_array().unwrap());
            let next = Some(&page["next"]).filter(|next| !next.is_null());
            cursor = next.map(|next| format!("&cursor={}", next.to_string().trim_matches('"')));
        }
        assert_eq!(each(&items.into(), member), *expected, "{path}");
    }
}

#[tokio::test]
async fn a_failed_order_is_retried_and_the_audit_says_by_whom() {
    let server = plain().await;
    let failed = run_to_end(&server, json!({"job_chain": "flaky", "id": "f"})).await;
    server.write("go", "");

    let retried = act(&server, "/api/orders/f/retry?wait=30").await.expect_status(200).json();

    assert_eq!(retried["status"], "succeeded");
    assert_eq!(each(&retried["steps"], "exit_code"), json!([1, 0]));
    let audit = read(&server, &format!("/api/audit?history_id={}", failed["history_id"])).await;
    assert_eq!(each(&audit["items"], "action"), json!(["retried the order", "added an order to /flaky"]));
    assert_eq!(audit["items"][0]["actor"], "127.0.0.1");
    expect_problem(act(&server, "/api/orders/f/retry").await, 409, "neither failed");
}

#[tokio::test]
async fn an_order_is_suspended_resumed_started_and_cancelled() {
    let server = plain().await;
    add(&server, json!({"job_chain": "gated", "id": "g", "at": "never"})).await;
    for (action, status) in [("suspend", "suspended"), ("resume", "queued")] {
        assert_eq!(act(&server, &format!("/api/orders/g/{action}")).await.json()["status"], status);
    }
    act(&server, "/api/orders/g/start").await.expect_status(202);
    server.wait_for_status("g", &["running"]).await;
    assert_eq!(act(&server, "/api/orders/g/cancel?wait=30").await.json()["status"], "cancelled");
}

#[tokio::test]
async fn an_action_never_hits_another_order_than_the_one_named() {
    let server = plain().await;
    let other = park(&server, "other").await;
    park(&server, "twin").await;
    add(&server, json!({"job_chain": "echo", "id": "twin", "at": "never"})).await;

    let mismatch = format!("/api/orders/twin/cancel?history_id={}", other["history_id"]);
    expect_problem(act(&server, &mismatch).await, 404, "no order");
    let elsewhere = format!("/api/orders/other/cancel?job_chain=echo&history_id={}", other["history_id"]);
    expect_problem(act(&server, &elsewhere).await, 404, "no order");
    expect_problem(act(&server, "/api/orders/twin/cancel").await, 400, "several job chains");
    expect_problem(act(&server, "/api/orders/other/cancel?chain=echo").await, 400, "`chain`");
    expect_problem(server.get("/api/orders/other/cancel").await, 405, "POST");
    expect_problem(act(&server, "/api/orders/other/explode").await, 404, "cancel");
    act(&server, "/api/orders/twin/cancel?job_chain=echo").await.expect_status(200);

    let live = read(&server, "/api/orders?status=live").await;
    assert_eq!(each(&live["items"], "job_chain"), json!(["quick", "quick"]));
}

#[tokio::test]
async fn an_order_shows_its_children_and_reports() {
    let split = chain("parent", r#"<split jq=".[]" job_chain="quick"/>"#);
    let report = chain("reporter", r#"<extract name="first" jq=".[0]" to="report"/>"#);
    let server = Server::start(&config(&(split + &report))).await;

    let parent = run_to_end(&server, json!({"job_chain": "parent", "id": "p", "payload": [1, 2]})).await;
    assert_eq!(each(&parent["children"]["items"], "id"), json!(["p.1", "p.2"]));
    assert_eq!(read(&server, "/api/orders/p.2").await["parent"], parent["history_id"]);

    let order = run_to_end(&server, json!({"job_chain": "reporter", "id": "r", "payload": [42]})).await;
    let report = &order["reports"][0];
    let path = format!("/api/orders/r/reports/{}/{}", report["task"], report["name"].as_str().unwrap());
    assert_eq!(server.get(&path).await.expect_status(200).text().trim(), "42");
}

#[tokio::test]
async fn a_delivery_is_listed_with_the_order_that_it_reports_on() {
    let mock = Mock::replying([MockReply::status(200)]);
    let notify = format!(r#"<notify on="failed"><http method="POST" url="{}"/></notify>"#, mock.url("/"));
    let server = Server::start(&config(&notify)).await;
    let failed = run_to_end(&server, json!({"job_chain": "flaky"})).await;

    let delivered = eventually("the delivery", async || {
        read(&server, "/api/deliveries?status=succeeded").await["items"].get(0).cloned()
    })
    .await;

    assert_eq!(delivered["subject"], failed["history_id"]);
    let shown = read(&server, &format!("/api/orders/{}", delivered["id"].as_str().unwrap())).await;
    assert_eq!(shown["kind"], "delivery");
}

/// Returns the address of the run, which its stopped chain then holds.
async fn retry_and_hold(server: &Server, run: &Value) -> String {
    server.command(r#"<job_chain.modify job_chain="flaky" state="stopped"/>"#).await;
    let query = format!("?history_id={}", run["history_id"]);
    assert_eq!(act(server, &format!("/api/orders/f/retry{query}")).await.json()["status"], "queued");
    format!("/api/orders/f{query}")
}

#[tokio::test]
async fn a_retried_run_holds_its_id_although_a_later_one_has_ended() {
    let server = plain().await;
    let order = |replace| json!({"job_chain": "flaky", "id": "f", "replace": replace});
    let first = run_to_end(&server, order(false)).await;
    run_to_end(&server, order(false)).await;
    let retried = retry_and_hold(&server, &first).await;

    expect_problem(post(&server, "/api/orders", order(false)).await, 409, "`f`");
    add(&server, order(true)).await;
    assert_eq!(read(&server, &retried).await["status"], "cancelled");
}

#[tokio::test]
async fn the_next_run_of_a_repeating_order_leaves_a_retried_one_alone() {
    let server =
        Setup::new(&config("")).file("live/flaky,f.order.xml", "<order><run_time/></order>").start().await;
    let first = act(&server, "/api/orders/f/cancel").await.json();
    let retried = retry_and_hold(&server, &first).await;

    let skipped = act(&server, "/api/orders/f/cancel").await.json();
    let next = read(&server, "/api/orders/f").await;
    assert!(next["history_id"].as_i64() > skipped["history_id"].as_i64(), "{next}");
    assert_eq!(read(&server, &retried).await["status"], "queued");
}
