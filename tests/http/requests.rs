//! What is sent.

use serde_json::{Value, json};

use crate::support::{Mock, MockReply, Setup, send, xpath};
use crate::{History, chain_with, gateway, ok, run};

const AWKWARD: &str = r#"a/b?c=d&e#f "g" <h> \ Köln ${x} %41"#;

#[tokio::test]
async fn each_method_is_sent_and_a_bodiless_change_has_a_length() {
    for (method, length) in [("GET", ""), ("post", "0"), ("PUT", "0"), ("PATCH", "0"), ("DELETE", "")] {
        let mock = ok();
        run(&mock, &format!(r#"<http method="{method}" url="MOCK/"/>"#), &[]).await.succeeded();
        let request = &mock.requests()[0];
        assert_eq!(request.method, method.to_uppercase());
        assert_eq!(request.header("content-length"), length, "{method}");
    }
}

#[tokio::test]
async fn an_orders_value_stays_text_in_the_path_query_header_and_json() {
    let mock = ok();
    let job = r#"<http url="MOCK/items/${v}?fixed=1">
                   <query name="q" value="${v}"/><header name="X-Note" value="${v}"/>
                   <body>{"text": "${v}", "count": ${n}, "bare": ${v}}</body>
                 </http>"#;
    run(&mock, job, &[("v", AWKWARD), ("n", "4")]).await.succeeded();

    let request = &mock.requests()[0];
    let url = url::Url::parse(&mock.url(&request.target)).unwrap();
    let decoded = |segment| percent_encoding::percent_decode_str(segment).decode_utf8().unwrap().into_owned();
    assert_eq!(url.path_segments().unwrap().map(decoded).collect::<Vec<_>>(), ["items", AWKWARD]);
    assert_eq!(
        url.query_pairs().collect::<Vec<_>>(),
        [("fixed".into(), "1".into()), ("q".into(), AWKWARD.into())]
    );
    assert_eq!(request.header("x-note"), AWKWARD);
    assert_eq!((&*request.method, &*request.header("content-type")), ("POST", "application/json"));
    assert_eq!(request.header("content-length"), request.body.len().to_string());
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    assert_eq!(body, json!({"text": AWKWARD, "count": 4, "bare": AWKWARD}));
}

#[tokio::test]
async fn an_orders_value_stays_text_in_xml_and_in_a_form() {
    let mock = ok();
    let inline = r#"<http url="MOCK/"><body><order note="${v}"><name>${v}</name></order></body></http>"#;
    run(&mock, inline, &[("v", AWKWARD)]).await.succeeded();
    let form = r#"<http url="MOCK/"><body type="form">a=${v}&amp;b=2</body></http>"#;
    run(&mock, form, &[("v", AWKWARD)]).await.succeeded();

    let [xml, form] = &mock.requests()[..] else { panic!("two requests are sent") };
    assert_eq!([xpath(&xml.body, "/order/@note"), xpath(&xml.body, "/order/name")], [AWKWARD; 2]);
    assert_eq!(xml.header("content-type"), "text/xml; charset=utf-8");
    let fields: Vec<_> = form_urlencoded::parse(&form.body).collect();
    assert_eq!(fields, [("a".into(), AWKWARD.into()), ("b".into(), "2".into())]);
}

#[tokio::test]
async fn a_bad_or_missing_value_fails_the_step_before_any_call() {
    let mock = ok();
    let server =
        gateway(&mock, r#"<http method="DELETE" url="MOCK/items/${id}"><retry interval="0"/></http>"#).await;
    server.run_order("call", &[]).await.failed_with("${id} has no value");
    server.run_order("call", &[("id", "..")]).await.failed_with("cannot be a name in a path");
    server.run_order("call", &[("id", "")]).await.failed_with("${id} is empty");
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn the_payload_is_sent_again_after_a_failure_and_kept_on_request() {
    let mock = Mock::replying([MockReply::xml("<busy/>").with_status(503), MockReply::xml("<thanks/>")]);
    let job = r#"<http url="MOCK/" keep_payload="yes"><body from="payload"/><retry interval="0"/></http>"#;
    let server = gateway(&mock, job).await;
    let added = server
        .command(r#"<add_order job_chain="call"><xml_payload><a>1</a></xml_payload></add_order>"#)
        .await;

    let history = server.wait_until_ended(&added.order_id()).await.succeeded();
    assert_eq!(history.xpath("//xml_payload/a"), "1");
    let sent: Vec<_> =
        mock.requests().iter().map(|request| (request.header("content-type"), request.text())).collect();
    assert_eq!(sent, vec![("application/xml".to_owned(), "<a>1</a>".to_owned()); 2]);
}

#[tokio::test]
async fn a_call_that_a_crash_repeats_has_the_same_key_and_the_next_order_another() {
    let mock = Mock::replying([MockReply::silence(), MockReply::status(200)]);
    let mut server = gateway(&mock, r#"<http method="POST" url="MOCK/"/>"#).await;
    let id = server.add_order("call", &[]).await;
    mock.wait_for(1).await;
    server.restart().await;
    server.wait_until_ended(&id).await.succeeded();
    server.run_order("call", &[]).await.succeeded();

    let keys: Vec<_> = mock.requests().iter().map(|request| request.header("idempotency-key")).collect();
    assert!(keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[tokio::test]
async fn a_callers_trace_goes_on() {
    let mock = ok();
    let service = r#"<http_server><web_service name="s" url_path="/s" job_chain="call"/></http_server>"#;
    let job = format!(r#"<http url="{}"/>"#, mock.base_url);
    let server = Setup::new(&(chain_with(&job, "") + service)).start().await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let call = server.request(reqwest::Method::POST, "/s").header("traceparent", trace).json(&json!({}));
    send(call).await.expect_status(200);
    assert_eq!(mock.requests()[0].header("traceparent"), trace);
}

#[tokio::test]
async fn a_proxy_is_used_only_where_it_is_configured() {
    let (service, proxy) = (ok(), ok());
    let direct = chain_with(&format!(r#"<http url="{}"/>"#, service.url("/direct")), "");
    let server = Setup::new(&direct)
        .env("http_proxy", &proxy.base_url)
        .env("ALL_PROXY", &proxy.base_url)
        .start()
        .await;
    server.run_order("call", &[]).await.succeeded();

    let address = proxy.base_url.replace("//", "//ada:lovelace@");
    let history =
        run(&service, &format!(r#"<http url="MOCK/proxied" proxy="{address}"/>"#), &[]).await.succeeded();

    assert_eq!(service.requests().iter().map(|request| &*request.target).collect::<Vec<_>>(), ["/direct"]);
    let [proxied] = &proxy.requests()[..] else { panic!("one request passes the proxy") };
    assert_eq!(proxied.target, service.url("/proxied"));
    assert_eq!(proxied.header("proxy-authorization"), "Basic YWRhOmxvdmVsYWNl");
    assert!(!history.text().contains("lovelace"));
}
