use reqwest::Method;

use crate::fixtures::*;
use crate::support::{Server, send};

const USERS: &str = r#"<http.authentication><http.users>
    <http.user name="all" password="pw"/>
    <http.user name="no_add" password="pw" level="no_add"/>
    <http.user name="info" password="pw" level="info"/>
    <http.user name="services" password="pw" level="services"/>
  </http.users></http.authentication>"#;

#[tokio::test]
async fn each_action_needs_the_level_of_its_command() {
    let server = Server::start(&config(USERS)).await;
    let ask = async |user, method, address: &str| {
        send(server.request(method, &format!("/console/{address}")).basic_auth(user, Some("pw"))).await
    };
    server.get("/console/").await.expect_status(401);
    for (method, address, too_low, enough, status) in [
        (Method::GET, "orders", "services", "info", 200),
        (Method::POST, "act?job=print&action=stop", "info", "no_add", 303),
        (Method::POST, "act?run=99&action=retry", "info", "no_add", 404),
        (Method::POST, "act?chain=books&action=stop", "no_add", "all", 303),
        (Method::GET, "expressions", "no_add", "all", 200),
        (Method::POST, "expressions", "no_add", "all", 400),
        (Method::POST, "service?path=/none", "no_add", "all", 404),
    ] {
        ask(too_low, method.clone(), address).await.expect_status(403);
        ask(enough, method, address).await.expect_status(status);
    }
    ask("info", Method::GET, "system").await.expect_text("no_add (127.0.0.1)");
    assert!(!ask("info", Method::GET, "job?job=print").await.text().contains("<button"));
}

#[tokio::test]
async fn another_site_may_link_to_a_page_and_do_nothing_else() {
    let server = gateway().await;
    for (method, path, mode, destination, status) in [
        (Method::GET, "/console/orders", "navigate", "document", 200),
        (Method::GET, "/console/orders", "navigate", "iframe", 403),
        (Method::GET, "/console/orders", "cors", "empty", 403),
        (Method::GET, "/console/downlo%61d?run=1&part=payload", "navigate", "document", 403),
        (Method::GET, "/console/act?action=pause", "navigate", "document", 405),
        (Method::POST, "/console/act?action=pause", "navigate", "document", 403),
        (Method::GET, "/%3Cshow_state/%3E", "navigate", "document", 403),
    ] {
        let request = server.request(method, path).header("sec-fetch-site", "cross-site");
        let request = request.header("sec-fetch-mode", mode).header("sec-fetch-dest", destination);
        assert_eq!(send(request).await.status, status, "{path} as {destination}");
    }
    open(&server, "system").await.expect_text("Nobody has changed anything");
}
