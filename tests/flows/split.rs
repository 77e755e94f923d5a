//! What a split makes, and what its parent gets back.

use serde_json::json;

use crate::scene::{ORDER, WORK, chain, config, job, list, script, splitting};
use crate::support::{History, Server};

fn nothing() -> String {
    job("work", "<set/>")
}

#[tokio::test]
async fn a_child_gets_its_match_with_its_namespaces_and_its_parents_parameters() {
    let server = Server::start(&splitting(r#"title="Part of ${order.id}""#, nothing())).await;
    server.process(r#"<list xmlns:a="urn:a"><a:i>one</a:i><a:i>two</a:i></list>"#).await.succeeded();

    let child = server.history("p.2").await.succeeded();
    assert_eq!([child.order("parent"), child.order("title")], ["p", "Part of p"]);
    assert_eq!(child.in_payload("*[namespace-uri() = 'urn:a']"), ["two"]);
    assert_eq!(child.xpath(&format!("{ORDER}/payload/params/param[@name='colour']/@value")), "red");
}

#[tokio::test]
async fn results_are_in_item_order_whichever_child_ends_first() {
    let work = format!(r#"{WORK}; echo "<made by='$id'/>" > "$SCHEDULER_RETURN_PAYLOAD""#);
    let server = Server::start(&splitting(r#"mode="concurrent""#, script("work", &work))).await;
    server.write("hold.p.1", "");
    server.submit("p", &list(3)).await;
    server.wait_until_ended("p.2").await;
    server.wait_until_ended("p.3").await;
    assert_eq!(server.status("p").await, "running");
    server.remove("hold.p.1");

    let parent = server.wait_until_ended("p").await.succeeded();
    assert_eq!(parent.in_payload("results/result/made/@by"), ["p.1", "p.2", "p.3"]);
    assert_eq!(parent.in_payload("results/result/@order"), ["p.1", "p.2", "p.3"]);
}

#[tokio::test]
async fn results_that_are_not_xml_are_text_or_base64() {
    let work = r#"case $SCHEDULER_ORDER_ID in *.1) printf 'a < b';; *.2) printf '\377\000';; esac > "$SCHEDULER_RETURN_PAYLOAD""#;
    let server = Server::start(&splitting("", script("work", work))).await;
    let parent = server.process(&list(3)).await.succeeded();
    assert_eq!(parent.in_payload("results/result"), ["a < b", "/wA=", ""]);
    assert_eq!(parent.in_payload("results/result[@encoding='base64']/@order"), ["p.2"]);
}

#[tokio::test]
async fn a_json_parent_gets_an_array() {
    for expression in [r#"jq=".list[]""#, r#"jsonpath="$.list[*]""#] {
        let split = job("split", &format!(r#"<split {expression} job_chain="parts"/>"#));
        let chains = [chain("main", &["split"]), chain("parts", &["work"])];
        let server = Server::start(&config(&[split, nothing()], &chains)).await;
        let items = json!([{"a": 1}, "say \"b\"", 3, [null]]);
        let answer = server.post_as("/main", "application/json", json!({"list": items}).to_string()).await;
        assert_eq!(answer.expect_status(200).json()["payload"], items, "{expression}");
    }
}

#[tokio::test]
async fn no_match_makes_no_child_and_empty_results() {
    let server = Server::start(&splitting("", nothing())).await;
    assert_eq!(server.process("<list/>").await.succeeded().in_payload("results[not(*)]"), [""]);
    assert_eq!(server.status("p.1").await, "");
}

#[tokio::test]
async fn no_more_children_are_under_way_than_the_mode_allows() {
    for (attributes, most) in [("", 1), (r#"mode="concurrent" limit="3""#, 3)] {
        let server = Server::start(&splitting(attributes, script("work", WORK))).await;
        server.write("hold", "");
        server.submit("p", &list(5)).await;
        server.wait_for_runs(most).await;
        assert_eq!(server.status(&format!("p.{}", most + 1)).await, "");
        server.remove("hold");
        server.wait_until_ended("p").await.succeeded();
        assert_eq!(server.ran_sorted(), ["p.1", "p.2", "p.3", "p.4", "p.5"]);
    }
}

#[tokio::test]
async fn a_parent_that_does_not_wait_goes_on_with_its_payload_and_every_child_runs() {
    let server = Server::start(&splitting(r#"wait="no""#, script("work", WORK))).await;
    server.write("hold", "");
    server.write("bad.p.1", "");
    assert_eq!(server.process(&list(3)).await.succeeded().in_payload("list/i"), ["1", "2", "3"]);
    server.remove("hold");
    server.wait_until_ended("p.3").await.succeeded();
    assert_eq!(server.ran(), ["p.1", "p.2", "p.3"]);
}

#[tokio::test]
async fn a_split_into_its_own_chain_does_not_block_itself_on_max_orders() {
    let split = job("split", r#"<split xpath="/list/*" state="work"/>"#);
    let main = chain("main", &["split", "work"]).replace("<job_chain ", r#"<job_chain max_orders="1" "#);
    let server = Server::start(&config(&[split, script("work", WORK)], &[main])).await;
    server.process(&list(2)).await.succeeded();
    assert_eq!(server.ran(), ["p.1", "p.2", "p"]);
}

#[tokio::test]
async fn a_split_that_never_ends_stops_at_the_depth_limit() {
    let endless = config(&[job("split", r#"<split xpath="/*"/>"#)], &[chain("main", &["split"])]);
    let server = Server::start(&format!(r#"<limits split_depth="3"/>{endless}"#)).await;
    server.process("<a/>").await.failed_with("generations");
    assert_eq!([server.status("p.1.1.1").await, server.status("p.1.1.1.1").await], ["failed", ""]);
}

#[tokio::test]
async fn too_many_matches_make_no_child() {
    let server = Server::start(&format!(r#"<limits children="3"/>{}"#, splitting("", nothing()))).await;
    server.process(&list(4)).await.failed_with("number of children");
    assert_eq!(server.status("p.1").await, "");
    server.process(&list(3)).await.succeeded();
}

#[tokio::test]
async fn results_past_the_payload_limit_fail_the_parent_unless_it_keeps_its_own() {
    let start = async |attributes| {
        let work = script("work", r#"printf '%6000s' x > "$SCHEDULER_RETURN_PAYLOAD""#);
        Server::start(&format!(r#"<limits body="10000"/>{}"#, splitting(attributes, work))).await
    };
    start("").await.process(&list(2)).await.failed_with("payloads together");
    let kept = start(r#"keep_payload="yes""#).await.process(&list(2)).await.succeeded();
    assert_eq!(kept.in_payload("list/i"), ["1", "2"]);
}

#[tokio::test]
async fn a_child_that_cannot_be_made_fails_its_parent() {
    let server = Server::start(&splitting(r#"state="nowhere""#, nothing())).await;
    server.process(&list(2)).await.failed_with("nowhere");
}

#[tokio::test]
async fn a_secret_reaches_the_children_and_no_answer() {
    let hide = job("hide", r#"<set><param name="pin" value="${env.PIN}" secret="yes"/></set>"#);
    let split = job("split", r#"<split xpath="/list/*" job_chain="parts" title="${pin}"/>"#);
    let work = script("work", r#"echo "$SCHEDULER_PARAM_PIN" | tee -a ran "$SCHEDULER_RETURN_PAYLOAD""#);
    let config =
        config(&[hide, split, work], &[chain("main", &["hide", "split"]), chain("parts", &["work"])]);
    let server = crate::support::Setup::new(&config).env("PIN", "open-sesame").start().await;
    server.process(&list(2)).await.succeeded();
    assert_eq!(server.ran(), ["open-sesame"; 2]);
    for id in ["p", "p.1"] {
        assert!(!server.history(id).await.text().contains("sesame"));
    }
}

#[tokio::test]
async fn a_caller_cannot_override_a_parameter_of_the_childrens_job() {
    let work = job("work", r#"<params><param name="folder" value="safe"/></params><set/>"#);
    let server = Server::start(&splitting("", work)).await;
    let answer = server.post_as("/main", "application/json", r#"{"folder": "other"}"#).await;
    answer.expect_status(400).expect_text("configuration sets it");
}

#[tokio::test]
async fn a_slow_xpath_ends_at_the_jobs_timeout() {
    let slow = "count(//*[count(//*[count(//*[count(//*) > 0]) > 0]) > 0])";
    for action in [format!(r#"<split xpath="{slow}"/>"#), format!(r#"<extract name="n" xpath="{slow}"/>"#)] {
        let job = format!(r#"<job name="slow" order="yes" timeout="0.05">{action}</job>"#);
        let server = Server::start(&config(&[job], &[chain("main", &["slow"])])).await;
        server.process(&list(300)).await.failed_with("SCHEDULER-272");
    }
}
