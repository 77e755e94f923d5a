//! The configuration that a fresh clone serves.

use crate::fixtures::param_of;
use crate::support::Server;

const ADDRESSED: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/" xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing">
  <e:Header>
    <a:To>
      http://gateway.example:4444/somewhere_else
    </a:To>
    <a:ReplyTo><a:Address>
      http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous
    </a:Address></a:ReplyTo>
  </e:Header>
  <e:Body>
    <addOrder xmlns="http://www.sos-berlin.com/scheduler">
      <xml_payload><g:all xmlns:g="urn:g"><g:hello n="1">world</g:hello><g:salut n="2">monde</g:salut></g:all></xml_payload>
    </addOrder>
  </e:Body>
</e:Envelope>"#;

const REQUESTS: [&str; 2] = [ADDRESSED, include_str!("../../samples/add_order.xml")];

#[tokio::test]
async fn hello_answers_with_the_order_id_and_then_runs_the_chain() {
    let server = Server::shipped().await;
    for request in REQUESTS {
        let answer = server.post("/hello", request).await.expect_status(200);
        assert_eq!(answer.xpath("count(/soap:Envelope/*)"), "1");
        let ended = server.wait_until_ended(&answer.xpath("/soap:Envelope/soap:Body/sos:orderId")).await;
        assert_eq!(ended.xpath("//order/@status"), "succeeded");
        assert_eq!(ended.xpath("//xml_payload//*[local-name() = 'hello']"), "world");
    }
}

#[tokio::test]
async fn hello_service_answers_with_the_bare_order() {
    let server = Server::shipped().await;
    for request in REQUESTS {
        let answer = server.post("/hello_service", request).await.expect_status(200);
        let field = |name: &str| answer.xpath(&format!("/sos:order/sos:{name}"));
        let fields = ["state", "initialState", "jobChain", "job", "priority", "webService"].map(field);
        assert_eq!(
            fields,
            ["response", "request", "hello_service", "sample_hello_response", "0", "hello_service"]
        );
        for name in ["id", "task", "inProcessSince", "created"] {
            assert!(!field(name).is_empty(), "{name} is empty");
        }
        assert_eq!(param_of(&answer, "hello"), "world");
        assert_eq!(answer.xpath("concat(count(/sos:order/*), ' ', count(//sos:xml_payload/*))"), "12 0");
    }
}

#[tokio::test]
async fn greet_takes_a_form() {
    let server = Server::shipped().await;
    let answer =
        server.post_as("/greet", "application/x-www-form-urlencoded", "name=Ada").await.expect_status(200);
    assert_eq!(answer.json()["params"]["greeting"], "Hello, Ada!");
}
