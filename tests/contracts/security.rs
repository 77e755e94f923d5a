//! WS-Security's UsernameToken.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use crate::fixtures::*;
use crate::site::site;
use crate::support::{envelope, send};

const OASIS: &str = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss";
const PASSWORD: &str = "opén sesame";

fn header(user: &str, rest: &str) -> String {
    format!(
        r#"<w:Security xmlns:w="{OASIS}-wssecurity-secext-1.0.xsd" xmlns:u="{OASIS}-wssecurity-utility-1.0.xsd"
           s:mustUnderstand="1"><w:UsernameToken><w:Username>{user}</w:Username>{rest}</w:UsernameToken></w:Security>"#
    )
}

fn text(user: &str, password: &str) -> String {
    header(user, &format!("<w:Password>{password}</w:Password>"))
}

fn digested(password: &str, nonce: &str, minutes_ago: i64) -> String {
    let created = Timestamp::now() - SignedDuration::from_mins(minutes_ago);
    let digest = digest(&SHA1_FOR_LEGACY_USE_ONLY, format!("{nonce}{created}{password}").as_bytes());
    let (digest, nonce) = (BASE64_STANDARD.encode(digest), BASE64_STANDARD.encode(nonce));
    let password = format!(
        r#"<w:Password Type="{OASIS}-username-token-profile-1.0#PasswordDigest">{digest}</w:Password>"#
    );
    header("ann", &format!("{password}<w:Nonce>{nonce}</w:Nonce><u:Created>{created}</u:Created>"))
}

fn call(header: &str) -> String {
    message(SOAP_11, header, &operation("addOrder", &param("guest", "Ann")))
}

fn occurs_under(folder: &Path, needle: &str) -> bool {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).any(|path| match path.is_dir() {
        true => occurs_under(&path, needle),
        false => fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, needle.as_bytes()).is_some()),
    })
}

#[tokio::test]
async fn a_token_names_the_user_who_owns_the_order() {
    let server = site().start().await;
    for token in [text("ann", PASSWORD), digested(PASSWORD, "first", 1)] {
        let id = server.post("/guarded", call(&token)).await.expect_status(200).xpath("//sos:id");
        let query = operation("showHistory", &format!("<orderId>{id}</orderId>"));
        for (token, status) in [(text("ann", PASSWORD), 200), (text("bob", "bob's own"), 500)] {
            server.post("/guarded", message(SOAP_11, &token, &query)).await.expect_status(status);
        }
    }
    let request = server.request(Method::POST, "/guarded").basic_auth("ann", Some(PASSWORD));
    send(request.body("guest=Ann")).await.expect_status(200);
}

#[tokio::test]
async fn no_order_is_made_without_a_good_token() {
    let server = site().start().await;
    let without_nonce = digested(PASSWORD, "", 0);
    let cases = [
        (String::new(), "InvalidSecurity", "needs credentials"),
        (text("ann", "wrong"), "FailedAuthentication", "wrong"),
        (text("nobody", PASSWORD), "FailedAuthentication", "wrong"),
        (digested("wrong", "n", 0), "FailedAuthentication", "wrong"),
        (digested(PASSWORD, "n", 6), "MessageExpired", "five minutes"),
        (digested(PASSWORD, "n", -6), "MessageExpired", "five minutes"),
        (without_nonce, "InvalidSecurityToken", "needs Nonce"),
    ];
    for (token, code, cause) in cases {
        assert_fault(&server.post("/guarded", call(&token)).await, 401, code, cause);
    }
    for body in ["guest=Ann", r#"{"guest":"Ann"}"#, "<bare/>", "bytes", ""] {
        post_with(&server, "/guarded", &[], body).await.expect_status(401);
    }
    server.get("/guarded/orders/1").await.expect_status(401);
    server.post("/guarded", call(&text("watcher", "only looking"))).await.expect_status(403);
    assert_eq!(orders_in(&server, "book").await, 0);
}

#[tokio::test]
async fn a_token_works_once_even_at_the_same_moment_or_after_a_restart() {
    let mut server = site().start().await;
    let request = call(&digested(PASSWORD, "once", 0));
    let answers =
        futures_util::future::join_all((0..8).map(|_| server.post("/guarded", request.clone()))).await;
    assert_eq!(answers.iter().filter(|answer| answer.status == 200).count(), 1);
    server.restart().await;
    assert_fault(&server.post("/guarded", request).await, 401, "FailedAuthentication", "used before");
}

#[tokio::test]
async fn a_signature_that_nothing_checks_is_not_understood() {
    let server = site().start().await;
    let signed = text("ann", PASSWORD).replace("</w:Security>", "<Signature xmlns='urn:dsig'/></w:Security>");
    assert_fault(&server.post("/guarded", call(&signed)).await, 500, "MustUnderstand", "Security");
}

#[tokio::test]
async fn credentials_reach_no_file_of_the_gateway() {
    let server = site().on_sqlite().start().await;
    let token = text("ann", PASSWORD);
    server.post("/guarded", call(&token)).await.expect_status(200);
    server.post("/guarded", call(&text("bob", PASSWORD))).await.expect_status(401);
    server.post("/plain", call(&token.replace(r#"s:mustUnderstand="1""#, ""))).await.expect_status(200);
    server.post("/plain", envelope("<stored-with-the-order/>")).await.expect_status(200);
    let data = server.setup().folder.path("data");
    assert!(occurs_under(&data, "stored-with-the-order") && !occurs_under(&data, "sesame"));
}
