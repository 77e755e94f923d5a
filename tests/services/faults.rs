//! Every refusal is a Fault that names its cause and leaves no order.

use crate::fixtures::*;

#[tokio::test]
async fn bad_requests_get_a_fault_of_their_own_version() {
    let server = start().await;
    let deep = format!("<xml_payload>{}{}</xml_payload>", "<a>".repeat(300), "</a>".repeat(300));
    let add = |children: &str| operation("addOrder", &format!("<jobchain>work</jobchain>{children}"));
    let cases = [
        ("<addOrder>".to_owned(), "not well-formed"),
        (add(&deep), "200"),
        (operation("orderPizza", ""), "orderPizza"),
        (String::new(), "one operation"),
        (add("").repeat(2), "one operation"),
        (operation("addOrder", "<jobchain>nowhere</jobchain>"), "nowhere"),
        (operation("addOrder", ""), "jobchain"),
        (add("<titel>x</titel>"), "titel"),
        (add("<param><name>a</name><valeu>1</valeu></param>"), "valeu"),
        (add("<params><parm/></params>"), "parm"),
        (add("<priority>high</priority>"), "priority"),
        (add("<at>teatime</at>"), "teatime"),
        (add("<xml_payload>only text</xml_payload>"), "xml_payload"),
        (add("<param><value>nameless</value></param>"), "name"),
        (operation("showHistory", "<orderId>unheard-of</orderId>"), "unheard-of"),
    ];
    for (namespace, status, code) in [(SOAP_11, 500, "Client"), (SOAP_12, 400, "Sender")] {
        for (body, cause) in &cases {
            assert_fault(&server.post("/any", message(namespace, "", body)).await, status, code, cause);
        }
        let doctype = format!("<!DOCTYPE e [<!ENTITY x 'y'>]>{}", message(namespace, "", &add("")));
        assert_fault(&server.post("/any", doctype).await, status, code, "DOCTYPE");
        let no_body = format!(r#"<s:Envelope xmlns:s="{namespace}"/>"#);
        assert_fault(&server.post("/any", no_body).await, status, code, "no Body");
    }
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn a_caller_without_an_envelope_gets_a_fault_with_a_plain_status() {
    let server = start().await;
    assert_fault(&server.post("/later", "<a><b></a>").await, 400, "Client", "not well-formed");
    assert_fault(&server.post("/later", "<pizza/>").await, 400, "Client", "pizza");
    assert_fault(&server.post("/later", r#"<show_history order="x"/>"#).await, 400, "Client", "no order");
    assert_fault(&server.post_as("/later", "text/csv", "a,b").await, 415, "Client", "not XML");
}

#[tokio::test]
async fn an_envelope_for_a_path_with_no_service_gets_a_fault() {
    let server = start().await;
    assert_fault(&server.post("/nothing", add_order("")).await, 404, "Client", "/nothing");
    let command =
        format!(r#"<add_order job_chain="work"><xml_payload>{}</xml_payload></add_order>"#, add_order(""));
    assert!(!server.command(&command).await.order_id().is_empty());
}

#[tokio::test]
async fn an_unknown_envelope_is_a_version_mismatch() {
    let server = start().await;
    let answer = server.post("/now", message("urn:soap:9", "", &operation("addOrder", ""))).await;
    assert_fault(&answer, 500, "VersionMismatch", "urn:soap:9");
    assert_eq!(answer.xpath("count(//soap12:Upgrade/soap12:SupportedEnvelope)"), "2");
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn a_header_that_must_be_understood_is_refused_unless_it_is() {
    let service = r#"<web_service url_path="/knows" job_chain="work" understands="urn:other urn:tx"/>"#;
    let server = setup(service, "", "").start().await;
    let call = |path, namespace, attributes: &str| {
        let header = format!(r#"<t:Transaction xmlns:t="urn:tx" {attributes}/>"#);
        server.post(path, message(namespace, &header, &operation("addOrder", "")))
    };
    assert_fault(
        &call("/now", SOAP_11, r#"s:mustUnderstand="1""#).await,
        500,
        "MustUnderstand",
        "Transaction",
    );
    let answer = call("/now", SOAP_12, r#"s:mustUnderstand="true""#).await;
    assert_fault(&answer, 500, "MustUnderstand", "Transaction");
    assert!(answer.xpath("//soap12:NotUnderstood/@qname").ends_with(":Transaction"));
    assert_eq!(orders_in(&server, "work").await, 0);

    call("/now", SOAP_11, r#"s:mustUnderstand="0""#).await.expect_status(200);
    call("/now", SOAP_11, r#"s:mustUnderstand="1" s:actor="urn:someone-else""#).await.expect_status(200);
    call("/knows", SOAP_12, r#"s:mustUnderstand="1""#).await.expect_status(200);
}

#[tokio::test]
async fn a_failed_order_is_a_fault_with_its_id_and_stops_no_other_caller() {
    let server = start().await;
    for (namespace, code) in [(SOAP_11, "Server"), (SOAP_12, "Receiver")] {
        let answer =
            server.post("/now", message(namespace, "", &operation("addOrder", &param("fail", "yes")))).await;
        assert_fault(&answer, 500, code, "SCHEDULER-280");
        assert_eq!(server.history(&answer.order_id()).await.xpath("//order/@status"), "failed");
    }
    server.post("/now", add_order("")).await.expect_status(200);
}

#[tokio::test]
async fn end_nodes_choose_the_status_and_the_fault_code() {
    let chain = r#"<job_chain name="shop">
        <job_chain_node state="check" job="work" next_state="made" error_state="refused"/>
        <job_chain_node.end state="made" http_status="201"/>
        <job_chain_node.end state="refused" http_status="422" fault_code="Client.OutOfStock"/>
      </job_chain>"#;
    let server = setup(r#"<web_service url_path="/shop" job_chain="shop"/>"#, "", chain).start().await;
    server.post("/shop", add_order("")).await.expect_status(201);
    let failing = operation("addOrder", &param("fail", "yes"));
    assert_fault(
        &server.post("/shop", message(SOAP_11, "", &failing)).await,
        422,
        "Client.OutOfStock",
        "refused",
    );
    let answer = server.post("/shop", message(SOAP_12, "", &failing)).await;
    assert_fault(&answer, 422, "Sender", "refused");
    assert_eq!(answer.xpath("//soap12:Subcode/soap12:Value"), "sos:OutOfStock");
    let answer = server.post_as("/shop", "application/json", r#"{"fail":"yes"}"#).await.expect_status(422);
    assert_eq!(answer.json()["code"], "OutOfStock");
}
