//! JSON, forms, parts, parameters and compression.

use reqwest::Method;

use crate::support::{envelope, send};
use crate::{expect_refusal, gateway, gzip, numbered};

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";

#[tokio::test]
async fn each_protocol_refuses_too_many_parameters() {
    let server = gateway("params='50'").await;
    let (members, params) = (numbered(r#""p#": 1,"#, 50), numbered("<param name='p#' value=''/>", 51));
    let parts = numbered("--b\r\nContent-Disposition: form-data; name=\"p#\"\r\n\r\nv\r\n", 51) + "--b--\r\n";
    let calls = [
        ("/c", JSON, format!(r#"{{{members} "last": 1}}"#)),
        ("/api/orders", JSON, format!(r#"{{"job_chain": "c", "params": {{{members} "last": 1}}}}"#)),
        ("/c", FORM, numbered("p#=1&", 51)),
        ("/c", "multipart/form-data; boundary=b", parts),
        ("/c", "text/xml", envelope(&format!("<addOrder>{params}</addOrder>"))),
        ("/", "text/xml", format!("<add_order job_chain='c'><params>{params}</params></add_order>")),
    ];
    for (path, label, body) in calls {
        expect_refusal(&server, server.post_as(path, label, body).await, " 50 parameters").await;
    }
}

#[tokio::test]
async fn deep_json_is_refused() {
    let server = gateway("").await;
    for path in ["/c", "/api/orders", "/joc/api/orders/add"] {
        let answer = server.post_as(path, JSON, r#"{"a":["#.repeat(100_000)).await;
        expect_refusal(&server, answer, "nested more than 200 levels").await;
    }
}

#[tokio::test]
async fn too_many_attachments_are_refused() {
    let server = gateway("").await;
    let parts = "--b\r\n\r\nx\r\n".repeat(100_000) + "--b--\r\n";
    let answer = server.post_as("/c", "multipart/related; boundary=b", parts).await;
    expect_refusal(&server, answer, "more than 1000 parts").await;
}

#[tokio::test]
async fn gzip_members_are_joined_within_the_limits() {
    let server = gateway("body='1MiB'").await;
    let post = async |body: Vec<u8>| {
        send(server.request(Method::POST, "/c").header("content-encoding", "gzip").body(body)).await
    };
    expect_refusal(&server, post(gzip("").repeat(10_001)).await, "more than 10000 gzip members").await;
    expect_refusal(&server, post(gzip(&" ".repeat(600_000)).repeat(100)).await, "too large").await;
    assert_eq!(post([gzip("a=b"), gzip("c")].concat()).await.json()["params"]["a"], "bc");
}

#[tokio::test]
async fn blank_lines_after_a_form_are_no_part_of_its_last_value() {
    let server = gateway("").await;
    for (form, value) in [("a=b\n  \n", "b"), ("a=b \r\n\t\r\n", "b "), ("a=b ", "b "), ("a=b\nc\n", "b\nc")]
    {
        assert_eq!(server.post_as("/c", FORM, form).await.json()["params"]["a"], value, "{form:?}");
    }
}
