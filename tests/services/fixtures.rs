//! The configuration and the messages that most tests here share.

use http::Method;

use crate::support::{Answer, Server, Setup, envelope, send};

pub const SOS: &str = "http://www.sos-berlin.com/scheduler";
pub const SOAP_11: &str = "http://schemas.xmlsoap.org/soap/envelope/";
pub const SOAP_12: &str = "http://www.w3.org/2003/05/soap-envelope";

const SERVICES: &str = r#"
    <web_service name="later" url_path="/later"><params><param name="jobchain" value="work"/></params></web_service>
    <web_service name="now" url_path="/now" job_chain="work"/>
    <web_service name="any" url_path="/any"/>"#;

/// `work` fails for `fail=yes`, and with `hold=NAME` waits for that file.
const WORK: &str = r#"
    <job name="work" order="yes" tasks="4">
      <params><param name="target-folder" value="/srv/out"/></params>
      <script language="shell"><![CDATA[
        if [ -n "$SCHEDULER_PARAM_HOLD" ]; then
          echo begun > "@HOME@/$SCHEDULER_PARAM_HOLD.begun"
          until [ -e "@HOME@/$SCHEDULER_PARAM_HOLD" ]; do sleep 0.02; done
        fi
        echo "a line for the operator"
        echo "seen=$SCHEDULER_PARAM_CITY" >> "$SCHEDULER_RETURN_VALUES"
        [ "$SCHEDULER_PARAM_FAIL" != yes ]
      ]]></script>
    </job>"#;

/// The services `/later`, `/now` and `/any` and the chain `work`, with more of each kind.
pub fn setup(services: &str, jobs: &str, chains: &str) -> Setup {
    let work = chain("work", &["work"]);
    Setup::new(&format!(
        "<http_server>{SERVICES}{services}</http_server><jobs>{WORK}{jobs}</jobs><job_chains>{work}{chains}</job_chains>"
    ))
}

pub async fn start() -> Server {
    setup("", "", "").start().await
}

/// Each job is a node of the same name, and the chain ends in `done` or `error`.
pub fn chain(name: &str, jobs: &[&str]) -> String {
    let next_states = jobs.iter().skip(1).chain(&["done"]);
    let node = |(job, next)| {
        format!(r#"<job_chain_node state="{job}" job="{job}" next_state="{next}" error_state="error"/>"#)
    };
    let nodes: String = jobs.iter().zip(next_states).map(node).collect();
    format!(
        r#"<job_chain name="{name}">{nodes}<job_chain_node.end state="done"/><job_chain_node.end state="error"/></job_chain>"#
    )
}

pub fn operation(name: &str, children: &str) -> String {
    format!(r#"<{name} xmlns="{SOS}">{children}</{name}>"#)
}

pub fn add_order(children: &str) -> String {
    envelope(&operation("addOrder", children))
}

pub fn param(name: &str, value: &str) -> String {
    format!("<param><name>{name}</name><value>{value}</value></param>")
}

pub fn message(namespace: &str, headers: &str, body: &str) -> String {
    format!(
        r#"<s:Envelope xmlns:s="{namespace}"><s:Header>{headers}</s:Header><s:Body>{body}</s:Body></s:Envelope>"#
    )
}

pub fn stylesheet(templates: &str) -> String {
    format!(
        r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">{templates}</xsl:stylesheet>"#
    )
}

pub async fn post_with(
    server: &Server,
    path: &str,
    headers: &[(&str, &str)],
    body: impl Into<reqwest::Body>,
) -> Answer {
    let request = server.request(Method::POST, path).body(body);
    send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).await
}

pub fn param_of(answer: &Answer, name: &str) -> String {
    answer.xpath(&format!("//sos:order/sos:params/sos:param[sos:name = '{name}']/sos:value"))
}

/// A Fault of either version, with this status and code, whose text names the cause.
#[track_caller]
pub fn assert_fault(answer: &Answer, status: u16, code: &str, cause: &str) {
    let found = answer.xpath("substring-after(//soap:Fault/faultcode | //soap12:Code/soap12:Value, ':')");
    let text = answer.xpath("//soap:Fault/faultstring | //soap12:Reason/soap12:Text");
    assert_eq!((answer.status, found.as_str()), (status, code), "{}", answer.text());
    assert!(text.contains(cause), "`{cause}` is not in: {text}");
    let is_12 = answer.xpath("count(/soap12:Envelope)") == "1";
    assert!(answer.header("content-type").starts_with(if is_12 {
        "application/soap+xml"
    } else {
        "text/xml"
    }));
}

/// How many orders the chain has, live or finished.
pub async fn orders_in(server: &Server, chain: &str) -> usize {
    let show = format!(r#"<show_job_chain job_chain="{chain}" max_order_history="100"/>"#);
    let mut ids = server.command(&show).await.xpath_all("//order/@id");
    ids.sort();
    ids.dedup();
    ids.len()
}
