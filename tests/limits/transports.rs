//! The limits hold however a request travels.

use reqwest::{Certificate, Client, Version};

use crate::support::{Setup, envelope, http_client, send};
use crate::{config, gzip, numbered};

/// Each with its content coding, the status of its refusal, and the cause that this names.
fn excesses() -> [(Vec<u8>, &'static str, u16, &'static str); 6] {
    let xml = |payload: String| envelope(&payload).into_bytes();
    [
        (xml(" ".repeat(2 << 20)), "identity", 413, "too large"),
        (gzip(&" ".repeat(1 << 20)).repeat(100), "gzip", 413, "too large"),
        (xml("<a>".repeat(50_000)), "identity", 500, "nested more than 200 levels"),
        (xml(format!("<a{}/>", numbered(" a#=''", 50_000))), "identity", 500, "more than 256 attributes"),
        (
            xml(format!("<a{}/>", numbered(" xmlns:a#='u'", 50_000))),
            "identity",
            500,
            "more than 256 namespaces",
        ),
        (r#"{"a":["#.repeat(100_000).into_bytes(), "identity", 400, "nested more than 200 levels"),
    ]
}

async fn expect_refusals(client: Client, url: &str, version: Version) {
    for (body, coding, status, cause) in excesses() {
        let call = client.post(url).header("content-encoding", coding).body(body);
        send(call).await.expect_text(cause).expect_status(status);
    }
    let usual = client.post(url).body("{}").send().await.unwrap();
    assert_eq!((usual.status().as_u16(), usual.version()), (200, version));
}

#[tokio::test]
async fn http_1_and_2_refuse_alike_with_and_without_tls() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let certificate = Certificate::from_der(made.cert.der()).unwrap();
    for tls in ["", r#"<tls certificate="cert.pem" key="key.pem"/>"#] {
        let setup = Setup::new(&config("body='1MiB'", tls)).file("cert.pem", made.cert.pem());
        let server = setup.file("key.pem", made.signing_key.serialize_pem()).start().await;
        let (client, url) = (|| http_client().tls_certs_only([certificate.clone()]), server.url("/c"));
        expect_refusals(client().http1_only().build().unwrap(), &url, Version::HTTP_11).await;
        expect_refusals(client().http2_prior_knowledge().build().unwrap(), &url, Version::HTTP_2).await;
    }
}
