//! Follows secrets through the running gateway, and looks for them wherever it shows or keeps anything.

#[path = "../support/mod.rs"]
pub mod support;

use std::fs;

use serde_json::json;
use support::{Mock, MockReply, Server, Setup, envelope, until};

/// The start of every secret here, which no way of escaping changes.
const MARK: &str = "Qz7";
const SECRET: &str = "Qz7 é/&\"x";

/// The service `/main` takes the secret `pw`, and runs `job`. The chain `parts` prints what it gets.
async fn gateway(job: &str) -> Server {
    let debug = "<settings><log_level>debug9</log_level></settings>";
    let print = r#"<script language="shell">env; cat "$SCHEDULER_PAYLOAD"</script>"#;
    let config = format!(
        r#"<http_server><web_service name="main" url_path="/main" job_chain="main" debug="yes">
             <input><param name="pw" secret="yes"/></input>
           </web_service></http_server>
           <jobs>
             <job name="main" order="yes" stop_on_error="no">{debug}{job}</job>
             <job name="split" order="yes"><split jq="." job_chain="parts"/></job>
             <job name="print" order="yes" stop_on_error="no">{print}</job>
             <job name="tell" stop_on_error="no">{print}</job>
           </jobs>
           <job_chains>
             <job_chain name="main">
               <notify on="ended"><start_job job="tell"/></notify>
               <job_chain_node state="main" job="main"/><job_chain_node state="split" job="split"/>
             </job_chain>
             <job_chain name="parts"><job_chain_node state="print" job="print"/></job_chain>
           </job_chains>"#
    );
    Setup::new(&config).args(&["--log-level", "debug"]).start().await
}

/// Calls by JSON and by SOAP, and expects the first call's order to end with `status`.
async fn expect_hidden(job: &str, status: &str) {
    let server = gateway(job).await;
    let by_json = server.post_as("/main", "application/json", json!({"pw": SECRET}).to_string()).await;
    let soap = envelope(&format!("<main><pw>{}</pw></main>", SECRET.replace('&', "&#38;")));
    let mut shown = vec![by_json.text(), server.post("/main", soap).await.text()];
    assert!(shown[0].contains(&format!(r#""status":"{status}""#)), "{}", shown[0]);

    let told = async || server.command("<show_history job='tell' what='log'/>").await;
    until("the notifications", async || told().await.xpath("count(//history.entry[@end_time])") == "2").await;
    shown.push(told().await.text());
    for order in server.get("/api/orders").await.json()["items"].as_array().unwrap() {
        let id = order["id"].as_str().unwrap();
        shown.push(server.history(id).await.text());
        shown.push(server.get(&format!("/api/orders/{id}/log")).await.expect_status(200).text());
        shown.push(server.get(&format!("/api/orders/{id}")).await.expect_status(200).text());
        let page = format!("/console/order?run={}", order["history_id"]);
        shown.push(server.get(&page).await.expect_status(200).text());
    }
    shown.push(server.command("<show_job job='main' what='all,job_params,source'/>").await.text());
    for file in fs::read_dir(server.path("data/logs")).into_iter().flatten() {
        shown.push(fs::read_to_string(file.unwrap().path()).unwrap());
    }
    shown.push(server.stderr());
    shown.iter().for_each(|text| assert!(!text.contains(MARK), "{job}\n{text}"));
}

/// Answers with what it was sent, in JSON that is escaped down to ASCII.
fn echo() -> Mock {
    Mock::start(|request| {
        let seen = json!({"target": request.target, "body": request.text(), "auth": request.header("authorization")});
        MockReply::json(seen.to_string().replace('é', "\\u00e9"))
    })
}

#[tokio::test]
async fn a_script_that_prints_a_secret_shows_nothing() {
    expect_hidden(
        r#"<script language="shell">env; echo "$SCHEDULER_PARAM_PW" >&amp;2; exit 3</script>"#,
        "failed",
    )
    .await;
    let script = r#"function spooler_process() {
        const order = spooler_task.order, secret = order.params.value("pw");
        spooler_log.info(secret); order.title = secret; order.params.set_var("copy", secret);
        return true;
    }"#;
    expect_hidden(&format!(r#"<script language="javascript">{script}</script>"#), "succeeded").await;
}

#[tokio::test]
async fn a_secret_stays_hidden_when_its_parameter_is_replaced_or_removed() {
    expect_hidden(r#"<set><param name="pw" value="another-value"/></set>"#, "succeeded").await;
    let script = "function spooler_process() { spooler_task.order.params = spooler.create_variable_set(); return true; }";
    expect_hidden(&format!(r#"<script language="javascript">{script}</script>"#), "succeeded").await;
}

#[tokio::test]
async fn a_secret_that_a_service_echoes_stays_hidden() {
    let mock = echo();
    let body =
        r#"<query name="q" value="${pw}"/><body>{"a": "${pw}"}</body><extract name="seen" jq=".body" />"#;
    expect_hidden(&format!(r#"<http url="{}/">{body}</http>"#, mock.base_url), "succeeded").await;
}

#[tokio::test]
async fn credentials_that_are_written_into_a_request_stay_hidden() {
    let mock = echo();
    let url = &mock.base_url;
    let requests = [
        json!({"endpoint": url, "headers": [{"key": "Authorization", "value": "Bearer Qz7header"}]}),
        json!({"endpoint": format!("{url}/?api_key=Qz7query")}),
        json!({"endpoint": url.replace("//", "//user:Qz7user@")}),
        json!({"endpoint": url, "body": {"user": "ann", "password": "Qz7body"}}),
    ];
    for request in requests {
        let job = format!("<params><param name='request' value='{request}'/></params><http/>");
        expect_hidden(&job, "succeeded").await;
    }
    expect_hidden(
        &format!("<http url='{url}'><body><a><Password>Qz7xml</Password></a></body></http>"),
        "succeeded",
    )
    .await;
    assert!(mock.requests().iter().any(|request| request.text().contains("Qz7body")));
}
