//! Probes, the gateway's own log, traces and pruning.

use reqwest::Method;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Mock, MockReply, Server, Setup, eventually, send, until};

const SERVICES: &str = r#"<http_server><web_service name="s" url_path="/sync" job_chain="flaky"/>
    <web_service name="a" url_path="/async"><params><param name="jobchain" value="flaky"/></params></web_service>
    </http_server>"#;

#[tokio::test]
async fn probes_answer_and_metrics_count_the_api_under_one_name() {
    let server = plain().await;
    server.get("/health").await.expect_status(200);
    server.get("/ready").await.expect_status(200);
    for id in ["a", "b"] {
        server.get(&format!("/api/orders/{id}")).await.expect_status(404);
    }
    server.get("/metrics").await.expect_text(r#"jobgate_requests_total{route="api",status="404"} 2"#);
}

#[tokio::test]
async fn the_log_leads_from_a_request_id_to_its_order_and_on_to_the_failure() {
    let config = config(SERVICES).replace(r#"order="yes""#, r#"order="yes" stop_on_error="no""#);
    let server = Setup::new(&config).args(&["--log-format", "json", "--log-level", "debug"]).start().await;
    let line_with = async |holds: &dyn Fn(&Value) -> bool| {
        let parsed = |line: &str| line.parse::<Value>().ok();
        eventually("a line", async || server.stderr().lines().filter_map(parsed).find(holds)).await
    };
    for (path, body) in [
        ("/api/orders", r#"{"job_chain": "flaky"}"#),
        ("/", r#"<add_order job_chain="flaky"/>"#),
        ("/sync", "{}"),
        ("/async", "{}"),
    ] {
        let answer = server.post_as(path, "application/x-www-form-urlencoded", body).await;
        let request = answer.header("x-request-id");
        let added = line_with(&|line| line["span"]["id"] == request && line["history_id"].is_i64()).await;
        let failed =
            line_with(&|line| line["level"] == "WARN" && line["history_id"] == added["history_id"]).await;
        answer.expect_text(failed["order"].as_str().unwrap());
    }
}

#[tokio::test]
async fn a_caller_cannot_forge_a_line_of_the_text_log() {
    let server = plain().await;
    let body = json!({"orders": [{"workflowPath": "flaky"}], "auditLog": {"comment": "x\nforged\u{1b}[2J"}});
    let answer = post(&server, "/joc/api/orders/add", body).await;
    server.wait_for_log("an order failed").await;

    let log = server.stderr();
    let (request, order) = (answer.header("x-request-id"), answer.json()["orderIds"][0].to_string());
    assert!(log.lines().any(|line| line.contains(request) && line.contains(&order)), "{log}");
    assert!(!log.contains("\nforged") && !log.contains('\u{1b}'), "{log}");
}

#[tokio::test]
async fn a_trace_reaches_scripts_children_and_notifications_by_every_way_in() {
    let mock = Mock::start(|_| MockReply::status(200));
    let notify = format!(r#"<notify on="succeeded"><http method="POST" url="{}"/></notify>"#, mock.url("/"));
    let parent = chain("parent", r#"<split xpath="/*" job_chain="child"/>"#);
    let child = chain("child", &shell("echo $TRACEPARENT >> @HOME@/seen"));
    let follow_up = r#"<set/><commands on_exit_code="success"><add_order job_chain="child"/></commands>"#;
    let server = Server::start(&[notify, parent, child, chain("first", follow_up)].concat()).await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    for (path, body) in [
        ("/api/orders", r#"{"job_chain": "parent", "payload": {}}"#),
        ("/joc/api/orders/add", r#"{"orders": [{"workflowPath": "child"}]}"#),
        ("/", r#"<add_order job_chain="first"/>"#),
    ] {
        send(server.request(Method::POST, path).header("traceparent", trace).body(body)).await;
    }
    let notifications = mock.wait_for(5).await;

    assert!(notifications.iter().all(|request| request.header("traceparent") == trace));
    assert_eq!(server.read("seen"), format!("{trace}\n").repeat(3));
}

#[tokio::test]
async fn the_space_of_pruned_orders_is_used_again() {
    let server = Setup::new(&config(r#"<history keep_days="0"/>"#)).on_sqlite().start().await;
    let mut pages = Vec::new();
    for _round in 0..3 {
        // Held back, so that each round has all of its orders in the store at once.
        act(&server, "/api/chains/quick/stop").await;
        for _ in 0..20 {
            add(&server, json!({"job_chain": "quick", "payload": "x".repeat(100_000)})).await;
        }
        act(&server, "/api/chains/quick/unstop").await;
        until("pruning", async || read(&server, "/api/orders").await["items"] == json!([])).await;
        let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
        pages.push(store.query_row("PRAGMA page_count", [], |row| row.get::<_, i64>(0)).unwrap());
    }
    assert!(pages[0] > 0 && pages[2] < pages[0] * 5 / 4, "{pages:?}");
}
