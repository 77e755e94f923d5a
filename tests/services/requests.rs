//! Requests as real clients encode and label them.

use proptest::strategy::{Strategy, ValueTree};
use proptest::string::string_regex;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::fixtures::*;

fn request(declaration: &str) -> String {
    format!("{declaration}{}", add_order(&param("city", "Köln")))
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[tokio::test]
async fn every_encoding_and_label_gives_the_job_the_same_text() {
    let server = start().await;
    let plain = request("");
    let cases = [
        (r#"application/soap+xml;charset=UTF-8;action="urn:a/b""#, plain.clone().into_bytes()),
        ("application/soap+xml; action=urn:a/b; Charset=\"iso-8859-1\"", latin1(&plain)),
        ("text/xml", latin1(&request(r#"<?xml version="1.0" encoding="ISO-8859-1"?>"#))),
        ("TEXT/XML", request("\u{feff}").into_bytes()),
        ("text/xml", request("\r\n\r\n<?xml version=\"1.0\"?>\r\n").into_bytes()),
        ("text/xml", utf16(&plain, u16::to_le_bytes)),
        ("application/octet-stream", utf16(&plain, u16::to_be_bytes)),
        ("application/x-www-form-urlencoded", plain.clone().into_bytes()),
        ("application/json", plain.clone().into_bytes()),
    ];
    for (label, body) in cases {
        let answer = server.post_as("/now", label, body).await.expect_status(200);
        assert_eq!(param_of(&answer, "seen"), "Köln", "{label}");
        assert!(answer.body.starts_with(b"<?xml"), "{label}");
        assert_eq!(
            answer.xpath("count(/soap:Envelope)"),
            "1",
            "the envelope decides the version, not {label}"
        );
    }
}

#[tokio::test]
async fn any_soap_action_reaches_the_operation() {
    let server = start().await;
    for action in [r#""urn:addOrder""#, "urn:addOrder", r#""""#, ""] {
        post_with(&server, "/later", &[("SOAPAction", action)], request(""))
            .await
            .expect_status(200)
            .order_id();
    }
}

#[tokio::test]
async fn a_get_makes_no_order() {
    let server = start().await;
    assert_eq!(server.get("/now").await.expect_status(405).header("allow"), "POST, PUT");
    assert_eq!(orders_in(&server, "work").await, 0);
}

#[tokio::test]
async fn any_text_arrives_unchanged_by_soap_json_and_form() {
    let server = start().await;
    let mut runner = TestRunner::deterministic();
    let texts = string_regex(r#"[ \n\t"'<>&%+=;$\\{}a-cä€😀\]]{0,24}"#).unwrap();
    for _ in 0..24 {
        let text = texts.new_tree(&mut runner).unwrap().current();
        let soap = add_order(&param("text", &quick_xml::escape::escape(&text)));
        assert_eq!(param_of(&server.post("/now", soap).await, "text"), text);
        let form = form_urlencoded::Serializer::new(String::new()).append_pair("text", &text).finish();
        for body in [json!({ "text": text }).to_string(), form] {
            assert_eq!(post_with(&server, "/later", &[], body).await.json()["params"]["text"], text);
        }
    }
}
