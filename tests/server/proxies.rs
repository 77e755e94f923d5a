use reqwest::Method;

use crate::fixtures::*;
use crate::support::{Server, envelope, send, xpath};

const TRUSTED: &str = r#"<trusted_proxy host="127.0.0.1"/><trusted_proxy host="10.9.0.0/16"/>"#;
const SECURITY: &str = r#"<security>
    <allowed_host host="127.0.0.1" level="all"/><allowed_host host="192.0.2.0" level="all"/>
    <allowed_host host="2001:db8::/32" level="all"/></security>"#;

/// A service whose stylesheet answers with the address at which it was called.
const WHERE: &str = r#"<web_service name="where" url_path="/where" request_xslt_stylesheet="where.xslt">
    <params><param name="jobchain" value="quick"/></params></web_service>"#;
const WHERE_XSLT: &str = r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
    <xsl:template match="/service_request">
      <service_response><content><url><xsl:value-of select="@url"/></url></content></service_response>
    </xsl:template></xsl:stylesheet>"#;

async fn address_seen(attributes: &str, proxies: &str, headers: &[(&str, &str)]) -> String {
    let setup = crate::support::Setup::new(&config("", attributes, &format!("{proxies}{WHERE}")));
    let server = setup.file("where.xslt", WHERE_XSLT).start().await;
    post_with(&server, "/where", "<a/>", headers).await.xpath("/url").replace(server.address(), "SELF")
}

#[tokio::test]
async fn a_proxied_request_reaches_only_bound_services() {
    let server = plain().await;
    let generic = envelope("<sos:addOrder><jobchain>quick</jobchain></sos:addOrder>");
    for header in
        [("x-forwarded-for", "127.0.0.1"), ("forwarded", "for=192.0.2.1"), ("x-forwarded-proto", "https")]
    {
        post_with(&server, "/async", &add_order(), &[header]).await.expect_status(200);
        post_with(&server, "/sync", &add_order(), &[header]).await.expect_status(200);
        post_with(&server, "/any", &generic, &[header]).await.expect_status(403);
        post_with(&server, "/", SHOW_STATE, &[header]).await.expect_status(403).expect_text("proxy");
        send(server.request(Method::GET, "/metrics").header(header.0, header.1)).await.expect_status(403);
    }
    server.post("/any", generic).await.expect_status(200);
}

#[tokio::test]
async fn with_a_public_address_every_request_counts_as_proxied() {
    let server = Server::start(&config("", r#"public_url="https://gw.example/""#, "")).await;
    post_with(&server, "/async", &add_order(), &[("host", "gw.example")]).await.expect_status(200);
    server.try_command(SHOW_STATE).await.expect_status(403);
    let mut wire = Wire::to(&server).await;
    wire.send(SHOW_STATE).await;
    assert!(xpath(wire.raw_answer().await, "//ERROR/@text").contains("public_url"));
}

#[tokio::test]
async fn a_user_keeps_their_rights_behind_a_proxy() {
    let users = r#"<http.authentication><http.user name="ann" password="a"/></http.authentication>"#;
    let server = Server::start(&config("", r#"public_url="https://gw.example""#, users)).await;
    send(post(&server, "/", ADD_ORDER).basic_auth("ann", Some("a"))).await.order_id();
}

#[tokio::test]
async fn posing_as_a_proxy_gains_nothing() {
    let security = r#"<security><allowed_host host="127.0.0.1" level="info"/></security>"#;
    let server = Server::start(&config(security, "", "")).await;
    post_with(&server, "/sync", &add_order(), &[("x-forwarded-for", "192.0.2.1")]).await.expect_status(403);
}

#[tokio::test]
async fn security_applies_to_the_client_that_a_trusted_proxy_names() {
    let server = Server::start(&config(SECURITY, "", TRUSTED)).await;
    for (name, value, status) in [
        ("x-forwarded-for", "192.0.2.7", 200),
        ("x-forwarded-for", "198.51.100.1, 192.0.2.7:5000, 10.9.0.1", 200),
        ("x-forwarded-for", "2001:db8::1", 200),
        ("x-forwarded-for", "192.0.2.7, 198.51.100.1", 403),
        ("x-forwarded-for", "192.0.2.7, unknown", 403),
        ("x-forwarded-for", "127.0.0.1", 403),
        ("forwarded", "for=192.0.2.7", 403),
    ] {
        assert_eq!(post_with(&server, "/", SHOW_STATE, &[(name, value)]).await.status, status, "{value}");
    }
}

#[tokio::test]
async fn the_public_address_comes_from_the_configuration_or_a_trusted_proxy() {
    let headers = [
        ("x-forwarded-proto", "https"),
        ("x-forwarded-host", "x.example"),
        ("x-forwarded-prefix", "/jobs/"),
        (
            "forwarded",
            r#"for=192.0.2.1;host=evil.example, For="[2001:db8::1]:80";proto=https;host="f.example:8443""#,
        ),
    ];
    assert_eq!(address_seen("", "", &headers).await, "http://SELF/where");
    assert_eq!(address_seen("", TRUSTED, &headers).await, "https://x.example/jobs/where");
    let standard = r#"<trusted_proxy host="127.0.0.1" headers="forwarded"/>"#;
    assert_eq!(address_seen("", standard, &headers).await, "https://f.example:8443/where");
    let public = r#"public_url="https://gw.example/a/""#;
    assert_eq!(address_seen(public, TRUSTED, &headers).await, "https://gw.example/a/where");
}
