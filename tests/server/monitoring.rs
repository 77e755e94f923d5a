use crate::fixtures::*;
use crate::support::{Setup, until};

#[tokio::test]
async fn metrics_count_requests_steps_and_the_backlog() {
    let server = plain().await;
    server.post("/sync", add_order()).await.expect_status(200);
    server.get("/made/up").await.expect_status(404);
    server.command(r#"<job_chain.modify job_chain="held" state="stopped"/>"#).await;
    server.add_order("held", &[]).await;
    server.command(r#"<add_order job_chain="held" at="now+3600"/>"#).await;

    for (series, value) in [
        (r#"jobgate_requests_total{route="/sync",status="200"}"#, 1.0),
        (r#"jobgate_requests_total{route="commands",status="404"}"#, 1.0),
        (r#"jobgate_request_duration_seconds_count{route="/sync"}"#, 1.0),
        (r#"jobgate_steps_total{outcome="succeeded"}"#, 1.0),
        (r#"jobgate_orders{job_chain="/held",status="queued"}"#, 2.0),
        ("jobgate_backlog", 1.0),
        ("jobgate_ready", 1.0),
    ] {
        until(series, async || metric(&server, series).await == Some(value)).await;
    }
    assert!(metric(&server, "jobgate_backlog_age_seconds").await > Some(0.0));
    assert!(metric(&server, r#"jobgate_commits_total{outcome="succeeded"}"#).await > Some(0.0));
}

#[tokio::test]
async fn a_json_log_has_the_request_id_that_the_caller_got() {
    let server = Setup::new(&config("", "", "")).args(&["--log-format", "json"]).start().await;
    let refused = post_with(&server, "/", SHOW_STATE, &[("origin", "null")]).await;
    let lines: Vec<serde_json::Value> = server.stderr().lines().map(|line| line.parse().unwrap()).collect();
    let line = lines.iter().find(|line| line["status"] == 403).unwrap();
    assert_eq!(line["span"]["id"], refused.header("x-request-id"));
}
