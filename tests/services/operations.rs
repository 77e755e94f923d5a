//! The operations of the stock stylesheets.

use crate::fixtures::*;
use crate::support::envelope;

#[tokio::test]
async fn add_order_takes_its_fields_with_or_without_a_namespace() {
    let server = start().await;
    let fields = |id: &str, chain: &str| {
        let city = param("city", " Bonn &amp; $HOME ");
        format!(
            "<at>now+3600</at>{city}<{chain}>work</{chain}><id>\n  {id}\n</id><title>two  spaces</title><priority>7</priority>"
        )
    };
    let qualified = operation("addOrder", &fields("q", "jobchain"));
    let unqualified = format!(r#"<n:addOrder xmlns:n="{SOS}">{}</n:addOrder>"#, fields("u", "jobChain"));
    for (id, body) in [("q", qualified), ("u", unqualified)] {
        assert_eq!(server.post("/any", envelope(&body)).await.expect_status(200).order_id(), id);
        let order = server.history(id).await;
        let shown = ["@title", "@priority", "@status", "/param[@name='city']/@value"];
        let shown = shown.map(|part| order.xpath(&format!("//order/{part}")));
        assert_eq!(shown, ["two  spaces", "7", "queued", " Bonn & $HOME "]);
    }
}

#[tokio::test]
async fn an_id_is_replaced_unless_the_caller_says_no() {
    let server = start().await;
    let add = |more: &str| server.post("/later", add_order(&format!("<id>7</id><at>now+3600</at>{more}")));
    add("<title>first</title>").await.expect_status(200);
    add("<title>second</title>").await.expect_status(200);
    assert_fault(&add("<replace>false</replace>").await, 500, "Client", "SCHEDULER-186");
    assert_eq!(server.history("7").await.xpath("//order/@title"), "second");
}

#[tokio::test]
async fn a_payload_keeps_the_namespaces_of_its_envelope() {
    let server = start().await;
    let request = add_order(r#"<xml_payload><price xmlns="" type="money:Euro">3</price></xml_payload>"#);
    let request = request.replacen("Envelope ", r#"Envelope xmlns:money="urn:money" "#, 1);
    let answer = server.post("/now", request).await.expect_status(200);
    assert_eq!(answer.xpath("//sos:xml_payload/price/namespace::money"), "urn:money");
}

#[tokio::test]
async fn the_generic_service_starts_and_stops_jobs() {
    let job = r#"<job name="report"><script language="shell">echo "$SCHEDULER_PARAM_DAY" > @HOME@/day</script></job>"#;
    let server = setup("", job, "").start().await;
    let call = |name, children: &str| server.post("/any", envelope(&operation(name, children)));

    let started = call("startJob", &format!("<job>report</job><at>now</at>{}", param("day", "Monday"))).await;
    assert!(started.xpath("//sos:taskId").parse::<u64>().is_ok(), "{}", started.text());
    assert_eq!(server.wait_for_file("day").await.trim(), "Monday");
    assert_eq!(
        call("showHistory", "<job>report</job>").await.xpath("//sos:history/sos:step/sos:job"),
        "report"
    );

    assert_eq!(
        call("modifyJob", "<job>work</job><cmd>stop</cmd>").await.xpath("//sos:successResponse"),
        "true"
    );
    assert_eq!(server.command(r#"<show_job job="work"/>"#).await.xpath("//job/@state"), "stopped");
}

#[tokio::test]
async fn every_form_of_status_query_shows_live_and_finished_orders() {
    let server = start().await;
    let id = server.post("/later", add_order(&param("hold", "gate"))).await.order_id();
    let queries = [
        format!(r#"<show_history order="{id}"/>"#),
        format!(r#"<show_history id="{id}"/>"#),
        envelope(&format!(r#"<show_history order="{id}"/>"#)),
        envelope(&operation("showHistory", &format!("<orderId>{id}</orderId>"))),
        envelope(&operation("showOrder", &format!("<jobChain>work</jobChain><order>{id}</order>"))),
    ];
    let expect = async |status: &str| {
        for query in &queries {
            let answer = server.post("/later", query.clone()).await.expect_status(200);
            assert_eq!(answer.xpath("//sos:order/sos:status"), status, "{query}");
            assert_eq!(param_of(&answer, "hold"), "gate");
        }
    };
    server.wait_for_file("gate.begun").await;
    expect("running").await;
    server.write("gate", "");
    server.wait_until_ended(&id).await;
    expect("succeeded").await;
}

#[tokio::test]
async fn a_synchronous_service_answers_a_status_query_without_making_an_order() {
    let server = start().await;
    let id = server.post("/now", add_order("")).await.order_id();
    let answer = server.post("/now", format!(r#"<show_history order="{id}"/>"#)).await.expect_status(200);
    assert_eq!(answer.xpath("/sos:order/sos:steps/sos:step/sos:state"), "work");
    assert_eq!(orders_in(&server, "work").await, 1);
}

#[tokio::test]
async fn one_shell_job_is_a_service_in_both_soap_versions() {
    let server = start().await;
    for (namespace, media_type) in [(SOAP_11, "text/xml"), (SOAP_12, "application/soap+xml")] {
        let request = message(namespace, "", &operation("addOrder", &param("city", "Ulm")));
        let answer = server.post("/now", request).await.expect_status(200);
        assert_eq!(answer.xpath("namespace-uri(/*)"), namespace);
        assert_eq!(answer.header("content-type").to_lowercase(), format!("{media_type}; charset=utf-8"));
        assert_eq!(answer.xpath("concat(//sos:order/sos:status, ' ', count(//sos:step))"), "succeeded 1");
        assert_eq!(param_of(&answer, "seen"), "Ulm");
    }
}

#[tokio::test]
async fn a_synchronous_service_hands_what_it_does_not_know_to_its_chain() {
    let server = start().await;
    let quote = r#"<quote xmlns="urn:shop">tea</quote>"#;
    for request in [envelope(quote), quote.to_owned()] {
        let answer = server.post("/now", request).await.expect_status(200);
        assert_eq!(answer.xpath("//sos:xml_payload/*[local-name() = 'quote']"), "tea");
    }
    let answer = server.post_as("/now", "text/csv", "a,b\n1,2\n").await.expect_status(200);
    assert_eq!(answer.xpath("/sos:order/sos:payload[@type = 'text/csv']"), "a,b\n1,2\n");
}

#[tokio::test]
async fn parameters_may_have_a_wrapper_and_attributes() {
    let server = start().await;
    let params = format!(r#"<params>{}<param name="b" value="2"/></params>"#, param("a", "1"));
    let answer = server.post("/now", add_order(&params)).await.expect_status(200);
    assert_eq!([param_of(&answer, "a"), param_of(&answer, "b")], ["1", "2"]);
}

#[tokio::test]
async fn a_repeated_field_is_refused_rather_than_dropped() {
    let server = start().await;
    for fields in [
        "<id>1</id><title>t</title><id>2</id>",
        r#"<title>a</title><title xmlns="">b</title>"#,
        "<jobchain>work</jobchain><jobChain>other</jobChain>",
        "<xml_payload><a/></xml_payload><xml_payload><b/></xml_payload>",
        "<param><name>a</name><value>1</value><value>2</value></param>",
        r#"<params><param name="a"><name>b</name><value>1</value></param></params>"#,
    ] {
        assert_fault(&server.post("/later", add_order(fields)).await, 500, "Client", "takes only one");
    }
    assert_eq!(orders_in(&server, "work").await, 0);
}
