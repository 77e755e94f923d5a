use serde_json::json;

use crate::fixtures::*;
use crate::support::{Server, Setup, envelope};

#[tokio::test]
async fn a_stopped_job_holds_its_orders_and_every_view_counts_them() {
    let server = plain().await;
    act(&server, "/api/jobs/quick/stop").await.expect_status(204);
    add(&server, json!({"job_chain": "quick", "id": "q"})).await;

    let job = read(&server, "/api/jobs/quick").await;
    assert_eq!((&job["stopped"], &job["orders"]), (&json!(true), &json!({"queued": 1})));
    assert_eq!(read(&server, "/api/chains/quick").await["nodes"][0]["orders"], json!({"queued": 1}));
    assert_eq!(read(&server, "/api/overview").await["backlog"], 1);

    act(&server, "/api/jobs/quick/unstop").await.expect_status(204);
    let order = read(&server, "/api/orders/q?wait=30").await;
    let history = &read(&server, "/api/jobs/quick").await["history"];
    assert_eq!(each(&history["items"], "history_id"), json!([order["history_id"]]));
}

#[tokio::test]
async fn chains_nodes_and_the_gateway_are_switched() {
    let server = plain().await;
    for path in ["/api/chains/flaky/stop", "/api/chains/flaky/nodes/work/skip", "/api/gateway/pause"] {
        act(&server, path).await.expect_status(204);
    }
    let chain = read(&server, "/api/chains/flaky").await;
    assert_eq!((&chain["stopped"], &chain["nodes"][0]["action"]), (&json!(true), &json!("next_state")));
    assert_eq!(read(&server, "/api/overview").await["paused"], true);
}

#[tokio::test]
async fn a_job_in_a_folder_is_started_by_its_path() {
    let job = format!("<job>{}</job>", shell("true"));
    let server = Setup::new("").file("live/night/batch.job.xml", job).start().await;
    let task = act(&server, "/api/jobs/night%2Fbatch/start").await.json();
    assert_eq!([&task["kind"], &task["job"]], ["task", "night/batch"]);
    assert_eq!(run_to_end(&server, json!({"job": "night/batch"})).await["status"], "succeeded");
}

#[tokio::test]
async fn definitions_starts_and_nodes_are_listed() {
    let service = r#"<http_server><web_service name="s" url_path="/s" job_chain="quick"/></http_server>"#;
    let server = Server::start(&config(service)).await;
    for (id, at) in [("late", "now+7200"), ("soon", "now+3600")] {
        add(&server, json!({"job_chain": "quick", "id": id, "at": at})).await;
    }
    for (path, member, expected) in [
        ("/api/jobs?limit=3", "name", json!(["echo", "flaky", "gated"])),
        ("/api/chains?cursor=3", "name", json!(["quick"])),
        ("/api/services", "url", json!([server.url("/s")])),
        ("/api/starts", "id", json!(["soon", "late"])),
    ] {
        assert_eq!(each(&read(&server, path).await["items"], member), expected);
    }
    assert_eq!(read(&server, "/api/jobs?limit=3").await["next"], 3);
    assert_eq!(read(&server, "/api/nodes").await["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_problem_names_its_file_but_no_folder_of_the_machine() {
    let job = r#"<job><script language="shell"><include live_file="gone.sh"/></script></job>"#;
    let server = Setup::new("").file("live/bad.job.xml", job).start().await;
    let problems = read(&server, "/api/problems").await;
    assert_eq!([&problems["items"][0]["file"], &problems["items"][0]["code"]], ["bad.job.xml", "missing"]);
    assert!(!problems.to_string().contains("jobgate-test-"), "{problems}");
}

#[tokio::test]
async fn what_is_not_there_or_not_understood_is_a_problem() {
    let server = plain().await;
    for (path, status, cause) in [
        ("/api/nothing", 404, "nothing at this address"),
        ("/api/jobs/nope", 404, "no job"),
        ("/api/chains/nope", 404, "no job chain"),
        ("/api/orders/nope", 404, "no order"),
        ("/api/orders/a%00", 400, "NUL"),
        ("/api/orders?stauts=failed", 400, "stauts"),
        ("/api/orders?param=a=1&PARAM=b=2", 400, "only once"),
        ("/api/orders?job_chain=quick&job=echo", 400, "name one"),
        ("/api/starts?job_chain=quick&job=echo", 400, "name one"),
        ("/api/starts?cursor=7", 400, "cursor"),
        ("/api/jobs?limit=0", 400, "from 1 to 1000"),
        ("/api/orders/x/log?cursor=x", 400, "cursor"),
    ] {
        expect_problem(server.get(path).await, status, cause);
    }
}

#[tokio::test]
async fn a_service_below_the_api_keeps_its_path() {
    let services = r#"<http_server><web_service name="s" url_path="/api/orders" job_chain="quick"/>
        <web_service name="b" url_path="/api/broken" request_xslt_stylesheet="gone.xslt"/></http_server>"#;
    let server = Server::start(&config(services)).await;
    assert_eq!(post(&server, "/api/orders", json!({"a": "1"})).await.json()["params"], json!({"a": "1"}));
    server.post("/api/broken", envelope("<sos:addOrder/>")).await.expect_status(503).expect_text("Fault");
    server.post("/api/absent", envelope("<sos:addOrder/>")).await.expect_status(404).expect_text("Fault");
}
