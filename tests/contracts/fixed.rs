//! A partner's WSDL.

use std::io::Write;
use std::net::TcpStream;

use crate::fixtures::*;
use crate::input::reserve;
use crate::output::reply_to;
use crate::site::{site, site_with};
use crate::support::{Mock, MockReply, envelope, until, xpath};

const COUNT: &str = "<Count xmlns='urn:partner:stock'><article>A-100</article></Count>";

#[tokio::test]
async fn each_operation_runs_its_chain_and_answers_with_the_payload() {
    let server = site().start().await;
    for (request, reply) in [(reserve("3"), "ReserveResponse T-37"), (COUNT.into(), "CountResponse 10")] {
        for namespace in [SOAP_11, SOAP_12] {
            let answer = server.post("/stock", message(namespace, "", &request)).await.expect_status(200);
            assert_eq!(answer.xpath("namespace-uri(/*)"), namespace);
            assert_eq!(answer.xpath("concat(local-name(/*/*/*), ' ', normalize-space(/*/*/*))"), reply);
        }
    }
}

#[tokio::test]
async fn a_failure_has_the_payload_as_the_first_detail_also_in_a_callback() {
    let (server, mock) = (site().start().await, Mock::replying([MockReply::status(200)]));
    let answer = server.post("/stock", envelope(&reserve("11"))).await;
    assert_fault(&answer, 500, "Client.SoldOut", "sold_out");
    assert_eq!(answer.xpath("local-name(//detail/*)"), "SoldOut");
    server.post("/stock", message(SOAP_11, &reply_to(&mock), &reserve("11"))).await.expect_status(202);
    assert_eq!(xpath(mock.wait_for(1).await[0].text(), "local-name(//detail/*)"), "SoldOut");
}

#[tokio::test]
async fn a_one_way_operation_gets_202_and_its_order_can_be_looked_up() {
    let server = site().start().await;
    let answer = server.post("/stock", envelope(&COUNT.replace("Count", "Restock"))).await.expect_status(202);
    assert_eq!(answer.text(), "");
    let id = server.get(answer.header("location")).await.json()["id"].as_str().unwrap().to_owned();
    server.wait_until_ended(&id).await;
    let status = server.post("/stock", format!(r#"<show_history order="{id}" what="log"/>"#)).await;
    assert_eq!(status.xpath("concat(//sos:status, ' ', count(//sos:log))"), "succeeded 0");
}

#[tokio::test]
async fn a_one_way_caller_may_hang_up_without_waiting() {
    const CALLS: usize = 30;
    let server = site().start().await;
    let body = envelope(&COUNT.replace("Count", "Restock"));
    let head = "POST /stock HTTP/1.1\r\nHost: localhost\r\nSOAPAction: \"urn:partner:restock\"";
    let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    for _ in 0..CALLS {
        TcpStream::connect(server.address()).unwrap().write_all(request.as_bytes()).unwrap();
    }
    until("all orders", async || orders_in(&server, "record").await == CALLS).await;
}

#[tokio::test]
async fn only_valid_messages_of_its_operations_make_orders() {
    let server = site().start().await;
    let cases = [
        (envelope(&reserve("many")), "line 4"),
        (envelope("<Reserve/>"), "no operation takes `Reserve`"),
        (envelope("<SoldOut xmlns='urn:partner:stock'><available>1</available></SoldOut>"), "no operation"),
        (add_order("<jobchain>reserve</jobchain>"), "no operation takes `addOrder`"),
        (envelope(""), "Body is empty"),
    ];
    for (request, cause) in cases {
        assert_fault(&server.post("/stock", request).await, 500, "Client", cause);
    }
    server.post_as("/stock", "application/json", "{}").await.expect_status(415);
    assert_eq!(orders_in(&server, "reserve").await, 0);
}

#[tokio::test]
async fn operations_that_share_an_element_are_told_apart_by_their_action() {
    let wsdl = include_str!("site/partner/stock.wsdl").replace("m:Restock", "m:Count");
    let service = r#"<web_service url_path="/twins" wsdl="partner/twins.wsdl" job_chain="count"/>"#;
    let server = site_with(service, "", "").file("partner/twins.wsdl", wsdl).start().await;
    for (action, status) in [("\"urn:partner:count\"", 200), ("urn:partner:restock", 202), ("", 500)] {
        post_with(&server, "/twins", &[("soapaction", action)], envelope(COUNT)).await.expect_status(status);
    }
}
