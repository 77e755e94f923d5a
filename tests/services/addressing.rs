//! WS-Addressing, callbacks and safe retries.

use crate::fixtures::*;
use crate::support::{Mock, MockReply, Server, xpath};

const VERSIONS: [(&str, &str); 2] = [
    ("wsa", "http://www.w3.org/2005/08/addressing"),
    ("wsa04", "http://schemas.xmlsoap.org/ws/2004/08/addressing"),
];
const WSA: &str = VERSIONS[0].1;

fn message_id(namespace: &str, id: &str) -> String {
    format!(r#"<MessageID xmlns="{namespace}" s:mustUnderstand="1"> {id} </MessageID>"#)
}

fn endpoint(name: &str, address: &str) -> String {
    let references = r#"<ReferenceParameters><ticket xmlns="urn:t">41</ticket></ReferenceParameters>"#;
    format!(r#"<{name} xmlns="{WSA}"><Address>{address}</Address>{references}</{name}>"#)
}

fn addressed(headers: &str, children: &str) -> String {
    message(SOAP_11, headers, &operation("addOrder", children))
}

async fn calling_back_to(mock: &Mock) -> Server {
    let host = mock.base_url.trim_start_matches("http://");
    setup(&format!(r#"<web_service url_path="/back" job_chain="work" allow_hosts="{host}"/>"#), "", "")
        .start()
        .await
}

#[tokio::test]
async fn answers_and_faults_relate_to_their_request() {
    let server = start().await;
    for (prefix, namespace) in VERSIONS {
        for (path, children) in
            [("/later", ""), ("/now", ""), ("/later", "<priority>x</priority>"), ("/later", "<x/>")]
        {
            let id = format!("urn:{prefix}{path}{}", children.len());
            let answer = server.post(path, addressed(&message_id(namespace, &id), children)).await;
            assert_eq!(answer.xpath(&format!("/soap:Envelope/soap:Header/{prefix}:RelatesTo")), id);
            let is_fault = answer.xpath(&format!("//{prefix}:Action")).ends_with("/fault");
            assert_eq!(
                (answer.status, is_fault),
                if children.is_empty() { (200, false) } else { (500, true) }
            );
        }
    }
}

#[tokio::test]
async fn the_result_is_posted_to_reply_to_even_after_a_crash_and_a_refusal() {
    let mock = Mock::replying([MockReply::status(503), MockReply::status(202)]);
    let mut server = calling_back_to(&mock).await;
    let headers = message_id(WSA, "urn:m1") + &endpoint("ReplyTo", &mock.url("/inbox"));
    let request = addressed(&headers, &(param("hold", "gate") + &param("city", "Linz")));
    let id = server.post("/back", request).await.expect_status(202).order_id();
    server.wait_for_file("gate.begun").await;
    server.restart().await;
    server.write("gate", "");

    let posts = mock.wait_for(2).await;
    let read = |index: usize, expression| xpath(&posts[index].body, expression);
    assert_eq!(posts[1].path(), "/inbox");
    assert_eq!(read(1, "concat(//wsa:RelatesTo, ' ', //wsa:To)"), format!("urn:m1 {}", mock.url("/inbox")));
    assert_eq!(
        read(1, "concat(//sos:order/sos:id, ' ', //sos:param[sos:name='seen']/sos:value)"),
        format!("{id} Linz")
    );
    assert_eq!(read(1, "//soap:Header/*[@wsa:IsReferenceParameter = 'true']"), "41");
    assert_eq!(read(0, "//wsa:MessageID"), read(1, "//wsa:MessageID"));
}

#[tokio::test]
async fn a_failure_is_posted_to_fault_to() {
    let mock = Mock::start(|_| MockReply::status(202));
    let server = calling_back_to(&mock).await;
    let headers = endpoint("ReplyTo", &mock.url("/inbox")) + &endpoint("FaultTo", &mock.url("/faults"));
    let id =
        server.post("/back", addressed(&headers, &param("fail", "yes"))).await.expect_status(202).order_id();
    let post = &mock.wait_for(1).await[0];
    assert_eq!((post.path(), xpath(&post.body, "//soap:Fault//sos:orderId")), ("/faults", id));
}

#[tokio::test]
async fn a_reply_address_that_is_not_allowed_is_refused_before_an_order_exists() {
    let (allowed, other) = (Mock::start(|_| MockReply::status(202)), Mock::start(|_| MockReply::status(202)));
    let server = calling_back_to(&allowed).await;
    let cases = [
        ("/later", endpoint("ReplyTo", &allowed.url("/"))),
        ("/back", endpoint("ReplyTo", &other.url("/"))),
        ("/back", endpoint("ReplyTo", &allowed.url("/")) + &endpoint("FaultTo", &other.url("/"))),
    ];
    for (path, headers) in cases {
        assert_fault(&server.post(path, addressed(&headers, "")).await, 500, "Client", "allow_hosts");
    }
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn a_repeated_message_gets_the_first_order_even_at_once_or_after_a_restart() {
    let mut server = start().await;
    let request = |nonce: usize, city| {
        addressed(
            &format!("{}<nonce xmlns='urn:n'>{nonce}</nonce>", message_id(WSA, "urn:once")),
            &param("city", city),
        )
    };
    let answers =
        futures_util::future::join_all((0..6).map(|nonce| server.post("/now", request(nonce, "Bern")))).await;
    server.restart().await;
    let again = server.post("/now", request(9, "Bern")).await;
    for answer in &answers {
        assert_eq!((answer.order_id(), param_of(answer, "seen")), (again.order_id(), "Bern".into()));
    }
    assert_fault(&server.post("/now", request(0, "Genf")).await, 500, "Client", "different request");
    assert_eq!(orders_in(&server, "work").await, 1);
    assert_ne!(server.post("/later", request(0, "Bern")).await.order_id(), again.order_id());
}

#[tokio::test]
async fn a_jobs_own_response_is_posted_in_an_envelope_of_the_callers_version() {
    let mock = Mock::start(|_| MockReply::status(202));
    let service = r#"<web_service url_path="/echo" job_chain="echo" allow_hosts="127.0.0.1"/>"#;
    let job = r#"<job name="echo" order="yes"><send_response/></job>"#;
    let server = setup(service, job, &chain("echo", &["echo"])).start().await;
    let headers = message_id(WSA, "urn:m2") + &endpoint("ReplyTo", &mock.url("/"));
    server.post("/echo", message(SOAP_12, &headers, "<sound>ho</sound>")).await.expect_status(202);
    let post = &mock.wait_for(1).await[0];
    assert!(post.header("content-type").starts_with("application/soap+xml"));
    assert_eq!(xpath(&post.body, "concat(//wsa:RelatesTo, ' ', //soap12:Body/sound)"), "urn:m2 ho");
}
