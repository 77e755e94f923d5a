use reqwest::Method;

use crate::fixtures::*;
use crate::support::{Server, Setup, send};

#[tokio::test]
async fn a_service_is_matched_exactly_after_decoding() {
    let server = plain().await;
    for path in ["/%61sync", "/async?a=1"] {
        server.post(path, add_order()).await.expect_status(200).order_id();
    }
    for path in ["/Async", "/async/", "/"] {
        assert!(fault_text(&server.post(path, add_order()).await.expect_status(404)).contains(path));
    }
}

#[tokio::test]
async fn json_for_a_path_with_no_service_is_not_taken_for_a_command() {
    let server = plain().await;
    assert_eq!(
        server.post_as("/typo", "application/json", "{}").await.expect_status(404).json()["status"],
        404
    );
}

#[tokio::test]
async fn a_command_may_be_posted_to_any_other_path_under_any_label() {
    let server = plain().await;
    for label in ["application/soap+xml", "application/x-www-form-urlencoded", "application/json"] {
        server.post_as("/some/where", label, ADD_ORDER).await.expect_status(200).order_id();
    }
}

#[tokio::test]
async fn a_built_in_path_does_not_hide_a_service() {
    let service = r#"<web_service name="own" url_path="/health" job_chain="quick"/>"#;
    Server::start(&config("", "", service)).await.post("/health", add_order()).await.order_id();
}

#[tokio::test]
async fn a_directory_serves_its_own_files_only() {
    let setup = Setup::new(&config("", "", r#"<http_directory url_path="/doc/" path="site"/>"#));
    let setup =
        setup.file("site/index.html", "home").file("site/a b/ü.css", "style").file("site/.env", "hidden");
    let server = setup.start().await;
    let style = server.get("/doc/a%20b/%C3%BC.css").await.expect_text("style");
    assert_eq!(style.header("content-type"), "text/css");
    server.get("/doc/").await.expect_text("home");
    assert_eq!(server.get("/doc").await.header("location"), server.url("/doc/"));
    assert_eq!(server.get("/doc/a%20b").await.header("location"), "/doc/a%20b/");
    send(server.request(Method::PUT, "/doc/index.html")).await.expect_status(405);

    let absolute = format!("/doc/{}", server.path("scheduler.xml").display());
    for path in ["/doc/../scheduler.xml", "/doc/%2e%2e%2fscheduler.xml", "/doc/.env", "/doc/a%00", &absolute]
    {
        let mut wire = Wire::to(&server).await;
        wire.send(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")).await;
        assert_eq!(wire.http_answer().await.status, 404, "{path}");
    }
}

#[tokio::test]
async fn a_broken_service_is_unavailable_and_an_absent_one_is_not_found_even_behind_a_proxy() {
    let broken = r#"<web_service name="broken" url_path="/broken" request_xslt_stylesheet="absent.xslt"/>"#;
    let server = Server::start(&config("", "", broken)).await;
    for headers in [&[][..], &[("x-forwarded-for", "192.0.2.1")]] {
        let call = async |path| post_with(&server, path, &add_order(), headers).await;
        assert!(fault_text(&call("/broken").await.expect_status(503)).contains("not working"));
        assert!(fault_text(&call("/absent").await.expect_status(404)).contains("no service"));
        post_with(&server, "/broken", "plain text", headers).await.expect_status(503);
    }
}
