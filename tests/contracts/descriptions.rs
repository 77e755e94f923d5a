//! `?wsdl`, the files that it imports, and `/openapi.json`.

use http::Method;
use jobgate::document::Sandbox;
use jobgate::document::xml::{Document, Limits, Schema};
use serde_json::json;

use crate::fixtures::*;
use crate::input::typed;
use crate::site::site;
use crate::support::{Answer, Server, envelope, send};

const ADDRESSES: &str = "//*[local-name() = 'address']/@location";

async fn through_proxy(server: &Server, path: &str) -> Answer {
    let request = server.request(Method::GET, path).header("x-forwarded-for", "192.0.2.1");
    send(request.header("x-forwarded-proto", "https").header("x-forwarded-host", "gw.example")).await
}

#[tokio::test]
async fn every_service_has_a_wsdl_with_a_port_for_each_version() {
    let server = site().start().await;
    let services = [
        ("/book", "book addOrder showHistory"),
        ("/plain", "addOrder showHistory"),
        ("/guarded", "addOrder showHistory"),
        ("/any", "addOrder showHistory startJob"),
    ];
    for (path, operations) in services {
        let wsdl = server.get(&format!("{path}?WSDL")).await.expect_status(200);
        assert_eq!(wsdl.xpath_all("//*[local-name() = 'portType']/*/@name").join(" "), operations);
        assert_eq!(wsdl.xpath_all(ADDRESSES), [server.url(path), server.url(path)]);
    }
}

#[tokio::test]
async fn messages_are_valid_by_the_wsdl_that_describes_them() {
    let server = site().start().await;
    let folder = server.setup().folder;
    for service in ["book", "later"] {
        let path = format!("/{service}");
        folder.write("served.wsdl", server.get(&format!("{path}?wsdl")).await.text());
        let schema = Schema::from_wsdl(&folder.path("served.wsdl"), &Sandbox::default()).unwrap();
        let request = envelope(&typed(service, "<guest>Ann</guest>"));
        let answer = server.post(&path, request.clone()).await;
        let id = answer.xpath("//sos:orderId");
        server.wait_until_ended(&id).await;
        let query = envelope(&operation("showHistory", &format!("<orderId>{id}</orderId>")));
        let stock = server.post(&path, add_order(&param("guest", "Ann"))).await.text();
        for message in [request, answer.text(), stock, server.post(&path, query.clone()).await.text(), query]
        {
            let document = Document::parse_str(&message, &Limits::default()).unwrap();
            let element = document.root().child("Body").unwrap().children().next().unwrap();
            assert_eq!(schema.validate(element), Ok(()), "{message}");
        }
    }
}

#[tokio::test]
async fn a_fixed_wsdl_leads_to_its_own_files_and_to_no_others() {
    let server = site().file("partner/private.xsd", "<secret/>").start().await;
    let wsdl = server.get("/stock?wsdl").await.expect_text("As a partner might hand it over");
    assert_eq!(wsdl.xpath_all(ADDRESSES), [server.url("/stock")]);
    let mut file = wsdl;
    for namespace in ["urn:partner:stock", "urn:partner:common"] {
        file = send(server.client.get(file.xpath("//@schemaLocation"))).await.expect_status(200);
        assert_eq!(file.xpath("/*/@targetNamespace"), namespace);
    }
    for query in ["xsd=private.xsd", "xsd=../scheduler.xml", "wsdl=scheduler.xml", "xsd"] {
        server.get(&format!("/stock?{query}")).await.expect_status(404);
    }
    server.get("/book?xsd=common.xsd").await.expect_status(404);
}

#[tokio::test]
async fn descriptions_have_the_public_address_behind_a_proxy() {
    let setup = site();
    let config = setup.folder.read("scheduler.xml");
    setup
        .folder
        .configure(&config.replace("<http_server>", r#"<http_server><trusted_proxy host="127.0.0.1"/>"#));
    let server = setup.start().await;
    for path in ["/stock", "/hold"] {
        let wsdl = through_proxy(&server, &format!("{path}?wsdl")).await;
        assert_eq!(wsdl.xpath(ADDRESSES), format!("https://gw.example{path}"));
        assert_eq!(wsdl.xpath("//@schemaLocation"), format!("https://gw.example{path}?xsd=messages.xsd"));
    }
    let openapi = through_proxy(&server, "/openapi.json").await.json();
    assert_eq!(openapi["servers"], json!([{ "url": "https://gw.example" }]));
    assert!(openapi["paths"]["/book"].is_object() && openapi["paths"]["/guarded"].is_null());
}

#[tokio::test]
async fn openapi_has_the_contracts_types() {
    let server = site().start().await;
    for path in ["/openapi.json", "/quote?openapi"] {
        let schemas = &server.get(path).await.json()["components"]["schemas"];
        let input = &schemas["quoteInput"];
        assert_eq!(
            (&input["required"], &input["additionalProperties"]),
            (&json!(["article"]), &json!(false))
        );
        assert_eq!(input["properties"]["article"]["pattern"], "^(?:[A-Z]-[0-9]{3})$");
        assert_eq!(
            input["properties"]["quantity"],
            json!({ "type": "integer", "default": 1, "nullable": true })
        );
        assert_eq!(schemas["quoteOrder"]["properties"]["params"]["properties"]["total"]["type"], "number");
    }
}
