//! Stylesheets that users write.

use crate::fixtures::*;
use crate::support::{Server, envelope};

const REQUEST: &str = r#"
    <xsl:param name="region"/>
    <xsl:template match="/service_request">
      <xsl:choose>
        <xsl:when test=".//ping"><service_response><content><pong/></content></service_response></xsl:when>
        <xsl:when test=".//rude"><service_response fault="mind your manners" fault_code="Client.Rude"/></xsl:when>
        <xsl:when test=".//crash"><xsl:message terminate="yes">cannot go on</xsl:message></xsl:when>
        <xsl:when test=".//escape"><commands><add_order job_chain="work"/><terminate/></commands></xsl:when>
        <xsl:when test=".//book">
          <add_order job_chain="work" id="{.//book/@id}" replace="no" at="{.//book/@at}">
            <params>
              <param name="city" value="{$region}"/>
              <param name="from" value="{@url} {web_service/@name} {web_service/@request_xslt_stylesheet} {name(content/*)}"/>
            </params>
          </add_order>
        </xsl:when>
      </xsl:choose>
    </xsl:template>"#;

const RESPONSE: &str = r#"
    <xsl:output encoding="ISO-8859-1"/>
    <xsl:param name="region"/>
    <xsl:template match="/spooler/answer">
      <xsl:if test="ok/order/@id = 'unspeakable'"><xsl:message terminate="yes">no words</xsl:message></xsl:if>
      <service_response><content>
        <receipt id="{.//order/@id}" error="{ERROR/@code}" seen="{order//param[@name='seen']/@value}">é € <xsl:value-of select="$region"/></receipt>
      </content></service_response>
    </xsl:template>"#;

async fn start_with_own(attributes: &str, params: &str) -> Server {
    let service = format!(
        r#"<web_service name="own" url_path="/own" request_xslt_stylesheet="in.xslt" response_xslt_stylesheet="out.xslt" {attributes}>
             <params><param name="region" value="it's north"/>{params}</params></web_service>"#
    );
    setup(&service, "", "")
        .file("in.xslt", stylesheet(REQUEST))
        .file("out.xslt", stylesheet(RESPONSE))
        .start()
        .await
}

async fn asynchronous() -> Server {
    start_with_own("", r#"<param name="jobchain" value="work"/>"#).await
}

#[tokio::test]
async fn stylesheets_see_jobschedulers_documents_and_the_services_parameters() {
    let server = asynchronous().await;
    let answer = server.post("/own", r#"<book id="b1"/>"#).await.expect_status(200);
    assert_eq!(answer.xpath("concat(/receipt/@id, ' ', /receipt)"), "b1 é € it's north");
    let order = server.wait_until_ended("b1").await;
    assert_eq!(
        order.xpath("//param[@name='from']/@value"),
        format!("{} own in.xslt book", server.url("/own"))
    );
    assert_eq!(order.xpath("count(//param[@name='region'])"), "0");
    let status = server.post("/own", r#"<show_history order="b1"/>"#).await.expect_status(200);
    assert_eq!(param_of(&status, "seen"), "it's north");
}

#[tokio::test]
async fn header_declaration_and_bytes_agree_on_the_encoding() {
    let answer = asynchronous().await.post("/own", "<book/>").await.expect_status(200);
    assert_eq!(answer.header("content-type"), "text/xml; charset=ISO-8859-1");
    assert!(answer.text().starts_with(r#"<?xml version="1.0" encoding="ISO-8859-1"?>"#));
    assert!(answer.body.windows(4).any(|bytes| bytes == b">\xe9 &"), "{}", answer.text());
}

#[tokio::test]
async fn the_response_stylesheet_words_a_refused_command() {
    let server = asynchronous().await;
    let book = || server.post("/own", r#"<book id="twice" at="now+3600"/>"#);
    book().await.expect_status(200);
    assert_eq!(book().await.xpath("/receipt/@error"), "SCHEDULER-186");
}

#[tokio::test]
async fn a_request_that_the_stylesheet_answers_refuses_or_fails_on_leaves_no_order() {
    let server = asynchronous().await;
    assert_eq!(server.post("/own", "<ping/>").await.expect_status(200).xpath("name(/*)"), "pong");
    let call = |body| server.post("/own", envelope(body));
    assert_fault(&call("<rude/>").await, 500, "Client.Rude", "mind your manners");
    assert_fault(&call("<unknown/>").await, 500, "Server", "no command");
    assert_fault(&call("<escape/>").await, 500, "Client", "only its own orders");
    let crashed = call("<crash/>").await;
    assert_fault(&crashed, 500, "Server", "cannot go on");
    assert!(!crashed.text().contains(server.path("").to_str().unwrap()));
    assert_fault(&server.post_as("/own", "application/json", "{}").await, 415, "Client", "only XML");
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn a_failing_response_stylesheet_still_tells_the_order_id() {
    let answer = asynchronous().await.post("/own", envelope(r#"<book id="unspeakable"/>"#)).await;
    assert_fault(&answer, 500, "Server", "no words");
    assert_eq!(answer.order_id(), "unspeakable");
}

#[tokio::test]
async fn a_synchronous_service_may_have_both_stylesheets() {
    let server = start_with_own(r#"job_chain="work""#, "").await;
    let answer = server.post("/own", envelope("<book/>")).await.expect_status(200);
    assert_eq!(answer.xpath("/receipt/@seen"), "it's north");
}

#[tokio::test]
async fn debug_leaves_each_stage_in_the_log_folder() {
    let server = start_with_own(r#"debug="yes""#, "").await;
    server.post("/own", r#"<book id="d"/>"#).await.expect_status(200);
    let stages = [
        ("raw_request.txt", "<book"),
        ("service_request.xml", r#"debug="yes""#),
        ("command.xml", "<add_order"),
        ("answer.xml", "<ok>"),
        ("service_response.xml", "<receipt"),
    ];
    for (suffix, part) in stages {
        assert!(server.read(&format!("data/logs/web_service.own.1.{suffix}")).contains(part), "{suffix}");
    }
}

#[test]
fn check_reports_every_mistake_in_a_service() {
    let services = r#"
        <web_service url_path="relative" name="a/b" timeout="0" job_chain="absent"/>
        <web_service url_path="/b" request_xslt_stylesheet="absent.xslt" response_xslt_stylesheet="broken.xslt"/>"#;
    let setup = setup(services, "", "").file("broken.xslt", stylesheet(r#"<xsl:template match="(("/>"#));
    let output = setup.folder.cli(&["check", "scheduler.xml"]);
    assert_eq!(output.code, 1);
    let report = output.stdout + &output.stderr;
    for part in ["relative", "a/b", "timeout", "absent.xslt", "broken.xslt"] {
        assert!(report.contains(part), "`{part}` is not in: {report}");
    }
}
