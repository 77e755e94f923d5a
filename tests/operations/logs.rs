use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Server, eventually};

/// Returns the answer once the running step's log holds `before`.
async fn first_lines(server: &Server) -> Value {
    let has_begun =
        |log: &Value| log["parts"][0]["text"].as_str().is_some_and(|text| text.contains("before"));
    eventually("the first line", async || Some(read(server, "/api/orders/g/log").await).filter(has_begun))
        .await
}

async fn log_after(server: &Server, earlier: &Value) -> Value {
    read(server, &format!("/api/orders/g/log?cursor={}", earlier["next"].as_str().unwrap())).await
}

async fn finish(server: &Server) {
    server.write("go", "");
    server.wait_until_ended("g").await;
}

#[tokio::test]
async fn a_followed_log_gives_each_line_once() {
    let server = plain().await;
    add(&server, json!({"job_chain": "gated", "id": "g"})).await;
    let first = first_lines(&server).await;
    let idle = log_after(&server, &first).await;
    assert_eq!((&idle["parts"], &idle["complete"]), (&json!([]), &json!(false)));

    finish(&server).await;
    let (rest, whole) = (log_after(&server, &idle).await, read(&server, "/api/orders/g/log").await);

    let text = |log: &Value| log["parts"][0]["text"].as_str().unwrap().to_owned();
    assert_eq!(text(&first) + &text(&rest), text(&whole));
    assert!(text(&rest).starts_with("after"));
    assert_eq!(rest["complete"], true);
    assert_eq!(log_after(&server, &rest).await["parts"], json!([]));
}

#[tokio::test]
async fn a_log_that_lost_its_middle_is_given_again_whole() {
    let script = "seq 500; echo before; until [ -e @HOME@/go ]; do sleep 0.02; done; seq 9000 9500";
    let server = Server::start(&format!(r#"<limits log="1KiB"/>{}"#, chain("long", &shell(script)))).await;
    add(&server, json!({"job_chain": "long", "id": "g"})).await;
    let first = first_lines(&server).await;
    finish(&server).await;

    assert_eq!(log_after(&server, &first).await, read(&server, "/api/orders/g/log").await);
}

#[tokio::test]
async fn long_logs_come_in_several_answers_and_the_client_prints_them_all() {
    let server = Server::start(&chain("loud", &shell("seq 200000; exit 1"))).await;
    run_to_end(&server, json!({"job_chain": "loud", "id": "g"})).await;
    act(&server, "/api/orders/g/retry?wait=30").await.expect_status(200);

    let first = read(&server, "/api/orders/g/log").await;
    assert_eq!([&first["more"], &first["complete"]], [true, false]);
    assert_eq!(order(&server, &["log", "g"]).stdout.matches("\n200000\n").count(), 2);
}
