//! `<worker>`.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{Server, Setup, until};
use crate::{History, chain_of, is_alive, pid_in, wait_for_end};

const SERVICE: &str = r#"<http_server><web_service name="s" url_path="/s" job_chain="c"/></http_server>"#;
const WORKER: &str = r#"
import json, os, sys, time
print(os.getpid(), file=open("started", "a"), flush=True)
for line in sys.stdin:
    step = json.loads(line)
    print("working", file=sys.stderr, flush=True)
    exec(step["params"].get("do", ""))
    step["params"].update(pid=os.getpid(), seen=step["payload"])
    print(json.dumps(step), flush=True)
    exec(step["params"].get("then", ""))
"#;

fn config(attributes: &str) -> String {
    format!("{SERVICE}{}", chain_of(attributes, r#"<worker command="exec python3 -S worker.py"/>"#))
}

async fn serve(attributes: &str) -> Server {
    Setup::new(&config(attributes)).file("worker.py", WORKER).start().await
}

#[tokio::test]
async fn its_copies_run_before_the_first_step_and_serve_every_step() {
    let server = serve(r#"tasks="3""#).await;
    until("three copies", async || server.read("started").lines().count() == 3).await;
    let call = async |number: usize| {
        let body = format!("{{\n \"n\": {number}, \"big\": [9007199254740993]\r\n}}");
        let order = server.post_as("/s", "application/json", body).await.expect_status(200).json();
        assert_eq!(order["payload"], json!({"n": number, "big": [9_007_199_254_740_993_u64]}));
        assert!(server.read("started").lines().any(|pid| order["params"]["pid"] == pid));
    };
    futures_util::future::join_all((0..50).map(call)).await;
    assert_eq!(server.read("started").lines().count(), 3);
}

#[tokio::test]
async fn xml_and_large_payloads_go_there_and_back() {
    let server = serve("").await;
    let xml = format!("<a>{}</a>", "ö\n".repeat(300_000));
    let order = format!(r#"<add_order job_chain="c"><xml_payload>{xml}</xml_payload></add_order>"#);
    let history = server.wait_until_ended(&server.command(&order).await.order_id()).await;
    assert!(history.param("seen") == xml && history.xpath("//xml_payload/a").len() == 900_000);
    assert_eq!(history.log(), "working\n");

    let order = server.post_as("/s", "application/json", r#"{"do": "step['payload'] = None"}"#).await.json();
    assert_eq!(order["payload"], Value::Null);
}

#[tokio::test]
async fn what_a_worker_prints_after_its_reply_shows_no_secret_in_the_next_log() {
    let server = serve("").await;
    let late =
        "while not os.path.exists('go'): time.sleep(0.01)&#10;print(step['params']['pin'], file=sys.stderr)";
    let params =
        format!(r#"<param name="pin" value="sesame" secret="yes"/><param name="then" value="{late}"/>"#);
    let first =
        server.command(&format!(r#"<add_order job_chain="c"><params>{params}</params></add_order>"#)).await;
    server.wait_until_ended(&first.order_id()).await;
    server.write("go", "");

    let next = server.run_order("c", &[("seed", "sesame")]).await;
    assert_eq!((next.log().as_str(), next.param("seed").as_str()), ("***\nworking\n", "sesame"));
}

#[tokio::test]
async fn an_error_fails_the_step_and_keeps_the_worker() {
    let server = serve("").await;
    let failed = server.run_order("c", &[("do", "step['error'] = 'out of paper'")]).await;
    assert!(failed.order("state") == "error" && failed.step("error_text").contains("out of paper"));
    assert_eq!(server.run_order("c", &[]).await.param("pid"), failed.param("pid"));
}

#[tokio::test]
async fn a_worker_that_dies_hangs_or_prints_nonsense_fails_one_step_and_is_replaced() {
    let server = serve(r#"timeout="3""#).await;
    for (mischief, cause) in [
        ("1 / 0", "ZeroDivisionError"),
        ("os.system('sleep 60 &'); os._exit(0)", "ended without answering"),
        ("time.sleep(60)", "SCHEDULER-272"),
        ("print('hello')", "not a JSON object"),
        (r#"print('{"level": "info"}', flush=True)"#, "bad reply"),
        ("step['id'] = 'other'", "another order"),
    ] {
        let before = Pid::from_raw(server.run_order("c", &[]).await.param("pid").parse().unwrap());
        let history = server.run_order("c", &[("do", mischief)]).await;
        assert!(history.order("state") == "error" && history.log().contains(cause), "{}", history.text());
        assert!(!is_alive(before), "{mischief}");
    }
}

#[tokio::test]
async fn a_worker_that_died_while_idle_fails_no_step() {
    let server = serve("").await;
    let first = pid_in(&server, "started").await;
    kill(first, Signal::SIGKILL).unwrap();
    wait_for_end(first).await;
    assert_eq!(server.run_order("c", &[]).await.order("status"), "succeeded");
}

#[tokio::test]
async fn workers_end_with_their_definition_and_with_the_gateway() {
    let mut server = serve("").await;
    let first = pid_in(&server, "started").await;
    server.configure(&config(r#"title="changed""#));
    wait_for_end(first).await;

    let busy = "print(os.getpid(), file=open('busy', 'w'), flush=True); time.sleep(60)";
    server.add_order("c", &[("do", busy)]).await;
    let second = pid_in(&server, "busy").await;
    server.kill();
    wait_for_end(second).await;
}

#[tokio::test]
async fn the_sample_counts_words() {
    let server = Setup::new("").copy("samples/worker", "").start().await;
    let order = server.post_as("/count", "application/json", r#"{"text": "one two three"}"#).await.json();
    assert_eq!(order["params"]["words"], "3");
}
