use crate::chain::{Ended, Fed, chain_of};
use crate::jq::LISTED;
use crate::support::{Mock, MockReply, Server, Setup};

#[tokio::test]
async fn a_job_extracts_several_values_in_any_language() {
    let extracts = r#"<extract name="quoted" jq=".orders[0].orderId"/>
        <extract name="raw" jq=".orders[0].orderId || -r"/>
        <extract name="sum" jq="[.orders[].copies] | add"/>
        <extract name="path" jsonpath="$.orders[1].workflowId.path"/>
        <extract name="count" xpath="count(//orders)"/>
        <extract name="last" javascript="payload.orders.at(-1).orderId"/>
        <extract name="none" jsonpath="$.nothing"/>
        <extract name="state" jsonpath="$.orders[2].state._text" to="log"/>"#;
    let order = Fed::start(MockReply::json(LISTED), &[extracts]).await.run(&[]).await.succeeded();
    order.expect_params(&[("quoted", "\"#P1\""), ("raw", "#P1"), ("sum", "10"), ("path", "/print/cover")]);
    order.expect_params(&[("count", "3"), ("last", "#P3"), ("none", "")]);
    assert!(order.text().contains("state = FAILED") && order.param("state").is_none());
}

#[tokio::test]
async fn an_array_can_be_indexed_and_replaces_a_longer_one() {
    let actions = [
        r#"<extract name="ids" jsonpath="$..orderId" array="yes"/>"#,
        r#"<set><param name="third" value="${ids[3]} of ${ids.count}"/></set>"#,
        r#"<extract name="ids" jq="[.orders[:2][].copies]" array="yes"/>"#,
    ];
    let order = Fed::start(MockReply::json(LISTED), &actions).await.run(&[]).await.succeeded();
    order.expect_params(&[("third", "#P3 of 3"), ("ids", "[4,6]"), ("ids[2]", "6"), ("ids.count", "2")]);
    assert_eq!(order.param("ids[3]"), None);
}

#[tokio::test]
async fn instructions_overwrite_and_append_to_files() {
    let extracts = r#"<extract name="lines" jq=".orders[0] | .orderId, .workflowId.path || >> @HOME@/out/lines"/>
        <extract name="copy" jq=". || > @HOME@/out/copy.json"/>
        <extract name="made" jq="[.orders[:1][] | {myOrderId: .orderId}] || > @HOME@/out/${who}.json"/>
        <extract name="own" jsonpath="$..copies" to="file" file="copies.txt"/>"#;
    let fed = Fed::start(MockReply::json(LISTED), &[extracts]).await;
    fed.run(&[("who", "../x")]).await.succeeded();
    let order = fed.run(&[("who", "../x")]).await.succeeded();

    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(fed.server.read("out/lines"), "\"#P1\"\n\"/print/book\"\n".repeat(2));
    assert_eq!(json(&fed.server.read("out/copy.json")), json(LISTED));
    assert_eq!(fed.server.read("out/..%2Fx.json"), "[\n  {\n    \"myOrderId\": \"#P1\"\n  }\n]\n");
    assert_eq!(order.param("lines").as_deref(), fed.server.path("out/lines").to_str());
    assert_eq!(std::fs::read_to_string(order.param("own").unwrap()).unwrap(), "4\n6\nnull\n");
}

#[tokio::test]
async fn a_secret_is_hidden_with_or_without_its_quotes() {
    let extracts =
        r#"<extract name="token" jq=".token" secret="yes"/><extract name="all" jq=".token || -r" to="log"/>"#;
    let order = Fed::start(MockReply::json(r#"{"token": "s3same"}"#), &[extracts]).await.run(&[]).await;
    assert!(!order.succeeded().text().contains("s3same"));
}

#[tokio::test]
async fn a_failure_names_the_extract_and_sets_nothing() {
    let extracts =
        r#"<extract name="first" jq=".orders | length"/><extract name="second" jq=".orders[0].copies[]"/>"#;
    let order = Fed::start(MockReply::json(LISTED), &[extracts]).await.run(&[]).await;
    assert_eq!(order.failed_with("`second` cannot be extracted").param("first"), None);
}

#[tokio::test]
async fn a_response_gives_its_headers_and_parts() {
    let body = "--b\r\nContent-Disposition: form-data; name=\"meta\"\r\nContent-Type: application/json\r\n\r\n{\"n\":1}\r\n\
        --b\r\nContent-Type: text/xml\r\n\r\n<n>2</n>\r\n--b--\r\n";
    let reply = MockReply::status(200).header("content-type", "multipart/mixed; boundary=b");
    let service = Mock::replying([reply.header("x-token", "abc").body(body)]);
    let extracts = r#"<extract name="token" header="X-Token"/>
        <extract name="one" part="meta" jq=".n"/><extract name="two" part="2" xpath="/n"/>"#;
    let server =
        Server::start(&chain_of(&[&format!(r#"<http url="{}">{extracts}</http>"#, service.url("/"))])).await;
    let order = Ended(server.run_order("c", &[]).await).succeeded();
    order.expect_params(&[("token", "abc"), ("one", "1"), ("two", "2")]);
}

#[tokio::test]
async fn the_tester_reads_the_last_response_of_a_running_gateway() {
    let fed = Fed::start_with(MockReply::json(LISTED), &[], |config| Setup::new(&config).on_sqlite()).await;
    let query = || fed.server.cli(&["query", "--job", "j0", "--jq", ".orders | length"]);
    assert!(query().stderr.contains("report=\"yes\""), "{:?}", query());
    fed.run(&[]).await.succeeded();
    assert_eq!(query().stdout, "3\n");
}

#[tokio::test]
async fn a_report_is_kept_with_the_step() {
    let extract = r#"<extract name="response" jsonpath="$.orders[0].state" to="report"/>"#;
    let on_sqlite = |config: String| Setup::new(&config).on_sqlite();
    let fed = Fed::start_with(MockReply::json(LISTED), &[extract], on_sqlite).await;
    fed.run(&[]).await.succeeded();
    let kept = fed.server.cli(&["query", "--job", "j1", "--javascript", "response"]);
    assert_eq!(kept.stdout.trim_end(), "{\n  \"_text\": \"SCHEDULED\"\n}");
}

#[tokio::test]
async fn groovy_runs_once_the_configuration_allows_it() {
    let extract = r#"<extract name="ids" groovy="payload.orders*.orderId" array="yes"/>"#;
    let allowing = |config: String| Setup::new(&format!(r#"<allow groovy="yes"/>{config}"#));
    let fed = Fed::start_with(MockReply::json(LISTED), &[extract], allowing).await;
    fed.run(&[]).await.succeeded().expect_params(&[("ids[2]", "#P2")]);
}
