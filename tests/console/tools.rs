use std::process::Command;

use crate::fixtures::*;
use crate::support::{Answer, Mock, MockReply, Server, envelope, run};

fn shown_texts(page: &Answer) -> Vec<String> {
    all(page, "(?s)<pre>(.*?)</pre>")
}

#[tokio::test]
async fn each_sample_of_a_service_works_in_its_form_and_from_a_shell() {
    let server = gateway().await;
    for address in ["service?path=/books", "service?path=/quote", "service?path=/quote&sample=JSON"] {
        let page = open(&server, address).await;
        let (body, media_type) =
            (all(&page, "(?s)<textarea[^>]*>\n(.*?)<"), all(&page, r#"name="type" value="(.*?)""#));
        let tried = submit(&server, address, &[("body", &body[0]), ("type", &media_type[0])]).await;
        tried.expect_status(200).expect_text("200 OK");

        let curl = format!("{} --fail --noproxy '*'", all(&page, r#"(?s)id="curl">(.*?)<"#)[0]);
        assert_eq!(run(Command::new("sh").args(["-c", &curl]), "").code, 0, "{curl}");
    }
    assert_eq!(listed_ids(&open(&server, "orders").await).len(), 6);
    open(&server, "service?path=/quote").await.expect_text("How many").expect_text("../quote?wsdl");
}

#[tokio::test]
async fn a_tried_call_shows_its_four_stages() {
    let server = gateway().await;
    let body = envelope("<sos:addOrder/>");
    let page = submit(&server, "service?path=/books", &[("body", &body), ("type", "text/xml")]).await;
    let id = listed_ids(&open(&server, "orders").await);
    assert_eq!(all(&page, r"made an order</strong> <a[^>]*>(.*?)<"), id);
    let expected = ["orderId", "<service_request", "<add_order", "<spooler", "orderId"];
    assert_eq!(shown_texts(&page).len(), expected.len());
    for (stage, part) in shown_texts(&page).iter().zip(expected) {
        assert!(stage.contains(part), "{part} in {stage}");
    }
}

#[tokio::test]
async fn a_large_tried_call_is_on_the_page_once_and_leads_to_its_order() {
    let server = gateway().await;
    for (size, is_traced) in [(200 << 10, true), (2 << 20, false)] {
        let payload = format!("<sos:xml_payload><a>{}the-end</a></sos:xml_payload>", "x".repeat(size));
        let body = envelope(&format!("<sos:addOrder>{payload}</sos:addOrder>"));
        let page = submit(&server, "service?path=/books", &[("body", &body), ("type", "text/xml")]).await;

        let text = page.expect_text("made an order").expect_text("--data-binary @FILE").text();
        assert_eq!(text.matches("the-end").count(), 1);
        assert_eq!(text.contains("1. Request"), is_traced);
        assert_eq!(text.contains("the first 65.5 kB of"), is_traced);
        assert_eq!(text.contains("too large to show its stages"), !is_traced);
    }
}

#[tokio::test]
async fn an_expression_is_tried_on_a_document() {
    let server = gateway().await;
    let evaluate = async |language, expression, document| {
        let fields = [("language", language), ("expression", expression), ("document", document)];
        submit(&server, "expressions", &[&fields[..], &[("namespaces", "p=urn:a")]].concat()).await
    };
    for (language, expression, document, expected) in [
        ("jq", ".a[]", "{\"a\":\r\n[\"x\", 9007199254740993]}", "\"x\"\n9007199254740993"),
        ("jsonpath", "$.a", r#"{"a":"Köln"}"#, "Köln"),
        ("xpath", "count(//p:b)", r#"<a xmlns="urn:a"><b/><b/></a>"#, "2"),
        ("javascript", "payload.a + 1", r#"{"a":41}"#, "42"),
    ] {
        assert_eq!(shown_texts(&evaluate(language, expression, document).await), [expected]);
    }
    evaluate("jq", ".a[", "{}").await.expect_status(400).expect_text(".a[</textarea>");
    evaluate("groovy", "1", "{}").await.expect_status(400).expect_text("use one of jq");
}

#[tokio::test]
async fn an_expression_is_tried_on_a_jobs_last_response() {
    let shop = Mock::replying([MockReply::json(r#"{"n":1}"#), MockReply::json(r#"{"n":2}"#)]);
    let server = Server::start(&format!(
        r#"<jobs><job name="ask" order="yes"><http url="{}" report="yes"/></job></jobs>
        <job_chains><job_chain name="ask">
          <job_chain_node state="ask" job="ask" next_state="done"/><job_chain_node state="done"/>
        </job_chain></job_chains>"#,
        shop.url("/")
    ))
    .await;
    let fields = [("language", "jq"), ("expression", ".n"), ("job", "ask")];
    submit(&server, "expressions", &fields).await.expect_status(404).expect_text("has kept a response");
    server.run_order("ask", &[]).await;
    server.run_order("ask", &[]).await;
    assert_eq!(shown_texts(&submit(&server, "expressions", &fields).await)[0], "2");
}
