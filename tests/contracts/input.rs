//! `<input>`.

use serde_json::json;

use crate::fixtures::*;
use crate::site::{site, site_with};
use crate::support::envelope;

pub fn typed(service: &str, children: &str) -> String {
    format!(r#"<{service} xmlns="urn:jobgate:{service}">{children}</{service}>"#)
}

pub fn reserve(quantity: &str) -> String {
    format!(
        "<Reserve xmlns='urn:partner:stock'>\n<article>A-100</article>\n<quantity>{quantity}</quantity></Reserve>"
    )
}

#[tokio::test]
async fn jobs_get_defaults_and_one_spelling_of_each_value() {
    let server = site().start().await;
    let children = "<guest> Zoë </guest><rate>+089.50</rate><breakfast> 1 </breakfast>\
                    <arrival>2030-02-28+01:00</arrival><hotel>Annex</hotel>";
    let answer = server.post("/book", envelope(&typed("book", children))).await.expect_status(200);
    let id = answer.xpath("//sos:orderId");
    assert_eq!(
        answer.xpath_all("//soap:Body/*[local-name() = 'bookResponse']/*"),
        [&id, "Annex/ Zoë ", "1", "89.50", "true", "2030-02-28"]
    );
}

#[tokio::test]
async fn every_route_refuses_the_same_mistakes_and_names_the_field() {
    let server = site().start().await;
    let mistakes = [
        ("nights", "1.5", "`nights` must be an integer"),
        ("rate", "1,5", "`rate` must be a decimal"),
        ("breakfast", "maybe", "`breakfast` must be a boolean"),
        ("arrival", "2030-02-30", "`arrival` must be a date"),
        ("sent", "2030-02-01", "`sent` must be a dateTime"),
        ("room", "1234", "`room` must match"),
        ("margin", "0", "`margin` is not declared"),
    ];
    for (name, value, cause) in mistakes {
        let operation = typed("book", &format!("<guest>G</guest><{name}>{value}</{name}>"));
        assert_fault(&server.post("/book", envelope(&operation)).await, 500, "Client", cause);
        assert_fault(&server.post("/book", message(SOAP_12, "", &operation)).await, 400, "Sender", cause);
        let stock = add_order(&(param("guest", "G") + &param(name, value)));
        assert_fault(&server.post("/book", stock).await, 500, "Client", cause);
        for body in [json!({ "guest": "G", name: value }).to_string(), format!("guest=G&{name}={value}")] {
            post_with(&server, "/book", &[], body).await.expect_status(400).expect_text(cause);
        }
    }
    for request in [envelope(&typed("book", "")), add_order(""), "{}".into(), r#"{"guest":null}"#.into()] {
        post_with(&server, "/book", &[], request).await.expect_text("`guest` is required");
    }
    assert_eq!(orders_in(&server, "book").await, 0);
}

#[tokio::test]
async fn nothing_undeclared_gets_past_the_contract() {
    let server = site().start().await;
    let cases = [
        (envelope("<other/>"), "no operation takes `other`"),
        (envelope(&(typed("book", "<guest>G</guest>") + "<more/>")), "holds several"),
        (envelope(&typed("book", "<guest>A</guest><guest>B</guest>")), "given twice"),
        (envelope(&typed("book", "<guest><a>A</a></guest>")), "`guest` must be a string"),
        (add_order(&(param("guest", "G") + "<xml_payload><a/></xml_payload>")), "payload is not declared"),
        (r#"{"guest":"G","more":{"a":1}}"#.into(), "`more` is not declared"),
        (r#"{"guest":"G","nights":"2"}"#.into(), "`nights` must be an integer"),
        ("[]".into(), "must be a JSON object"),
    ];
    for (request, cause) in cases {
        post_with(&server, "/book", &[], request).await.expect_text(cause);
    }
    assert_eq!(orders_in(&server, "book").await, 0);
}

#[tokio::test]
async fn a_payload_is_validated_by_its_schema_and_the_fault_has_the_requests_line() {
    let server = site().start().await;
    let routes = |payload: &str| {
        [
            envelope(&typed("hold", payload)),
            add_order(&format!("<xml_payload>{payload}</xml_payload>")),
            format!("<!-- -->\n{payload}"),
            json!({ "payload": format!("<!-- -->\n{payload}") }).to_string(),
        ]
    };
    for request in routes(&reserve("many")) {
        post_with(&server, "/hold", &[], request).await.expect_text("line 4: ").expect_text("quantity");
    }
    for request in routes("<Count xmlns='urn:partner:stock'><article>A-100</article></Count>") {
        assert!(post_with(&server, "/hold", &[], request).await.status >= 400);
    }
    server.post("/hold", add_order("")).await.expect_text("a payload is required");
    assert_eq!(orders_in(&server, "reserve").await, 0);
    for request in routes(&reserve("3")) {
        post_with(&server, "/hold", &[], request).await.expect_status(200).expect_text("T-3");
    }
}

#[tokio::test]
async fn a_secret_reaches_the_job_and_no_answer() {
    let service = r#"<web_service name="pay" url_path="/pay" job_chain="pay">
        <input><param name="pin" secret="yes" pattern="é[0-9]+"/></input></web_service>"#;
    let job = r#"<job name="pay" order="yes"><script language="shell">
        echo "$SCHEDULER_PARAM_PIN" | tee @HOME@/pin</script></job>"#;
    let server = site_with(service, job, &chain("pay", &["pay"])).start().await;
    let soap = envelope(&typed("pay", "<pin>&#233;975310</pin>"));
    for (request, prefer) in
        [(r#"{"pin":"\u00e9975310"}"#, "respond-async"), ("pin=%c3%a9975310", ""), (&soap, "")]
    {
        let answer = post_with(&server, "/pay", &[("prefer", prefer)], request.to_owned()).await;
        let id =
            if request == soap { answer.order_id() } else { answer.json()["id"].as_str().unwrap().into() };
        let history = server.wait_until_ended(&id).await.text();
        assert_eq!(server.setup().folder.read("pin"), "é975310\n");
        assert!(!(answer.text() + &history).contains("975310"), "{}\n{history}", answer.text());
    }
    let refusal = post_with(&server, "/pay", &[], "pin=x975310").await.expect_status(400);
    assert!(!(refusal.text() + &server.stderr()).contains("975310"));
}

#[tokio::test]
async fn a_stylesheet_of_its_own_and_read_request_are_held_to_the_contract() {
    let services = r#"
        <web_service url_path="/own" job_chain="book" request_xslt_stylesheet="own.xslt">
          <input><param name="guest" pattern="[A-Z]+"/></input></web_service>
        <web_service url_path="/read" job_chain="read"><input><payload/></input></web_service>"#;
    let own = stylesheet(
        r#"<xsl:template match="/"><add_order><params><param name="guest" value="{//who}"/></params></add_order>
           </xsl:template>"#,
    );
    let job = r#"<job name="read" order="yes"><read_request/></job>"#;
    let server = site_with(services, job, &chain("read", &["read"])).file("own.xslt", own).start().await;
    server.post("/own", "<who>ANN</who>").await.expect_status(200);
    server.post("/own", "<who>ann</who>").await.expect_status(400).expect_text("`guest` must match");
    let smuggled = r#"<params><param name="x" value="1"/></params>"#;
    server.post("/read", smuggled).await.expect_status(500).expect_text("`x` is not declared");
}
