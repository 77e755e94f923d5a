use serde_json::json;

use crate::driver::{Browser, ENTER};
use crate::fixtures::*;

#[tokio::test]
async fn an_operator_submits_an_order_watches_it_fail_and_retries_it() {
    let (server, browser) = (gateway().await, Browser::start(true).await);
    browser.open(&server.url("/console")).await;
    for label in ["Services", "/books", "Send"] {
        browser.click(label).await;
    }
    browser.wait_for_text("#try", "4. Response").await;
    let id = listed_ids(&open(&server, "orders").await).remove(0);
    browser.type_keys(&format!("/{id}{ENTER}")).await;

    browser.wait_for_text(".log", "warming up").await;
    browser.evaluate("window.isSamePage = true").await;
    server.write("more", "");
    browser.wait_for_text(".log", "nearly there").await;
    server.write("release", "");
    browser.wait_for_text(".notice.bad", "Failed at print").await;
    browser.wait_for_text(".log", "out of paper").await;
    assert_eq!(browser.evaluate("window.isSamePage").await, true);

    server.write("paper", "");
    browser.click("Retry from the failed step").await;
    browser.wait_for_text(".heading .badge", "succeeded").await;
    browser.wait_for_text("main", "retried the order").await;
    assert_eq!(server.read("checks"), "checked\n", "the step that had succeeded did not run again");

    browser.set_width(360).await;
    for page in
        ["", "orders", &format!("find?q={id}"), "chain?chain=books", "job?job=print", "service?path=/quote"]
    {
        browser.open(&server.url(&format!("/console/{page}"))).await;
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= 360").await, true, "{page}");
    }
    assert_eq!(browser.complaints().await, json!([]));
}

#[tokio::test]
async fn a_failed_order_is_found_and_retried_without_scripts() {
    let (server, browser) = (gateway().await, Browser::start(false).await);
    server.write("release", "");
    server.command(r#"<add_order job_chain="books" id="atlas"/>"#).await;
    server.wait_for_status("atlas", &["failed"]).await;
    server.write("paper", "");

    browser.open(&server.url("/")).await;
    assert_eq!(browser.evaluate("document.getElementById('refreshing').hidden").await, true);
    browser.click("atlas").await;
    browser.click("Retry from the failed step").await;
    server.wait_for_status("atlas", &["succeeded"]).await;
}
