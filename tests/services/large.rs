//! Large payloads take shorter ways, which must give the same results.

use futures_util::future::join_all;

use crate::fixtures::*;
use crate::support::{Answer, envelope};

const ITEM: &str = r#"<item kind="t:book">Köln &amp; <xml_payload>&lt;b&gt;</xml_payload><!--note--></item>"#;

fn order_of(count: usize) -> String {
    format!(r#"<p:list xmlns:p="urn:shop" size="{count}">{}</p:list>"#, ITEM.repeat(count))
}

/// The prefix `t` is declared outside the payload, and used only in a value.
fn with_prefix(message: &str) -> String {
    message.replacen(" xmlns:", r#" xmlns:t="urn:types" xmlns:"#, 1)
}

#[track_caller]
fn assert_whole(answer: &Answer, count: usize) {
    let list = "//sos:order/sos:xml_payload/*[local-name() = 'list']";
    assert_eq!(answer.status, 200);
    assert_eq!(
        answer.xpath(&format!("concat({list}/@size, ' ', count({list}/*))")),
        format!("{count} {count}")
    );
    assert_eq!(answer.xpath(&format!("string({list}/*[last()])")), "Köln & <b>");
    assert_eq!(answer.xpath(&format!("string({list}/*[last()]/namespace::t)")), "urn:types");
}

#[tokio::test]
async fn a_payload_comes_back_whole_at_any_size() {
    let server = start().await;
    for count in [1, 2000] {
        let children = format!("{}<xml_payload>{}</xml_payload>", param("city", "Bonn"), order_of(count));
        let added = server.post("/now", with_prefix(&add_order(&children))).await;
        assert_whole(&added, count);
        assert_eq!(param_of(&added, "seen"), "Bonn");
        assert_whole(&server.post("/now", with_prefix(&envelope(&order_of(count)))).await, count);
    }
}

#[tokio::test]
async fn a_large_request_is_refused_as_a_small_one_is() {
    let server = start().await;
    let large = order_of(2000);
    let beside_text = add_order(&format!("<xml_payload>stray{large}</xml_payload>"));
    assert_fault(&server.post("/now", beside_text).await, 500, "Client", "takes one element");
    assert_fault(&server.post("/later", envelope(&large)).await, 500, "Client", "no operation `list`");
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn large_calls_that_must_take_turns_are_all_answered() {
    let server = start().await;
    let body = envelope(&format!(r#"<p:text xmlns:p="urn:shop">{}</p:text>"#, "x".repeat(900_000)));
    for answer in join_all((0..8).map(|_| server.post("/now", body.clone()))).await {
        assert_eq!(answer.xpath("string-length(//sos:xml_payload/*)"), "900000");
    }
}
