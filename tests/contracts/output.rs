//! `<output>`.

use http::Method;
use serde_json::json;

use crate::fixtures::*;
use crate::input::{reserve, typed};
use crate::site::{site, site_with};
use crate::support::{Mock, MockReply, envelope, send};

pub fn reply_to(mock: &Mock) -> String {
    let address = mock.url("/back");
    format!(r#"<ReplyTo xmlns="http://www.w3.org/2005/08/addressing"><Address>{address}</Address></ReplyTo>"#)
}

#[track_caller]
fn assert_only_declared(text: &str) {
    assert!(
        text.contains("Central/Ann") && !text.contains("internal-figure") && !text.contains("guest"),
        "{text}"
    );
}

#[tokio::test]
async fn answers_and_status_queries_show_only_what_is_declared() {
    let server = site().start().await;
    for request in [envelope(&typed("book", "<guest>Ann</guest>")), add_order(&param("guest", "Ann"))] {
        assert_only_declared(&server.post("/book", request).await.text());
    }
    for path in ["/book", "/later"] {
        let answer = post_with(&server, path, &[("prefer", "wait=20")], r#"{"guest":"Ann"}"#).await;
        assert_only_declared(&answer.text());
        let id = answer.json()["id"].as_str().unwrap().to_owned();
        assert_only_declared(&server.get(&format!("{path}/orders/{id}")).await.text());
        let queries = [
            format!(r#"<show_history order="{id}" what="log"/>"#),
            envelope(&operation("showHistory", &format!("<orderId>{id}</orderId>"))),
            envelope(&operation("showOrder", &format!("<order>{id}</order>"))),
        ];
        for query in queries {
            assert_only_declared(&server.post(path, query).await.text());
        }
        server.history(&id).await.expect_text("internal-figure");
    }
}

#[tokio::test]
async fn a_receipt_and_a_cancelled_order_show_no_input() {
    let server = site().start().await;
    let receipt = post_with(&server, "/later", &[], r#"{"guest":"Ann"}"#).await.expect_status(202).json();
    assert_eq!((&receipt["params"], &receipt["payload"]), (&json!({}), &json!(null)));
    let id =
        server.post("/later", add_order(&(param("guest", "Ann") + "<at>now+3600</at>"))).await.order_id();
    let cancelled = send(server.request(Method::DELETE, &format!("/later/orders/{id}"))).await.json();
    assert_eq!((&cancelled["status"], &cancelled["params"]), (&json!("cancelled"), &json!({})));
}

#[tokio::test]
async fn callbacks_show_only_what_is_declared() {
    let (server, mock) = (site().start().await, Mock::replying([MockReply::status(200)]));
    for (count, (service, element)) in
        [("book", "bookResponse"), ("later", "sos:order")].into_iter().enumerate()
    {
        let request = message(SOAP_11, &reply_to(&mock), &typed(service, "<guest>Ann</guest>"));
        let receipt = server.post(&format!("/{service}"), request).await.expect_status(202);
        let callback = mock.wait_for(count + 1).await[count].text();
        assert_only_declared(&callback);
        assert!(
            callback.contains(element) && callback.contains(&receipt.xpath("//sos:orderId")),
            "{callback}"
        );
    }
}

#[tokio::test]
async fn send_response_sees_only_what_is_declared() {
    let service = r#"<web_service url_path="/own" job_chain="own"><output><param name="booking"/></output></web_service>"#;
    let job = r#"<job name="answer" order="yes"><send_response/></job>"#;
    let server = site_with(service, job, &chain("own", &["book", "answer"])).start().await;
    assert_only_declared(&post_with(&server, "/own", &[], r#"{"guest":"Ann"}"#).await.text());
}

#[tokio::test]
async fn json_has_numbers_and_booleans_with_every_digit() {
    let server = site().start().await;
    let request = r#"{"guest":"Ann","nights":9007199254740993,"rate":1.250e2,"breakfast":false}"#;
    post_with(&server, "/book", &[], request)
        .await
        .expect_text(r#"{"booking":"Central/Ann","nights":9007199254740993,"rate":125.0,"breakfast":false}"#);
}

#[tokio::test]
async fn a_result_that_breaks_the_contract_is_the_servers_fault() {
    let services = r#"
        <web_service url_path="/lacks" job_chain="book"><output><param name="total" required="yes"/></output></web_service>
        <web_service url_path="/wrong" job_chain="book"><output><param name="margin" type="integer"/></output></web_service>"#;
    let server = site_with(services, "", "").start().await;
    for (path, cause) in [("/lacks", "`total` is required"), ("/wrong", "`margin` must be an integer")] {
        let answer = server.post(path, add_order(&param("guest", "Ann"))).await;
        assert_fault(&answer, 500, "Server", cause);
        assert_ne!(answer.xpath("//detail/sos:orderId"), "");
    }
}

#[tokio::test]
async fn a_payload_that_is_not_the_declared_one_stays_inside() {
    let server = site().start().await;
    let failed = post_with(&server, "/hold", &[], json!({ "payload": reserve("11") }).to_string()).await;
    assert_eq!((failed.status, &failed.json()["order"]["payload"]), (400, &json!(null)));
}
