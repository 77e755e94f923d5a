//! XML that would cost far more than its size.

use jobgate::document::xml::{Document, Limits};
use jobgate::model::settings;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::support::{Server, envelope};
use crate::{expect_refusal, gateway, numbered};

fn add_order(payload: &str) -> String {
    format!(r#"<add_order job_chain="c"><xml_payload><r>{payload}</r></xml_payload></add_order>"#)
}

async fn over_raw_tcp(server: &Server, command: &str) -> String {
    let mut stream = BufReader::new(TcpStream::connect(server.address()).await.unwrap());
    stream.write_all(command.as_bytes()).await.unwrap();
    let mut answer = Vec::new();
    stream.read_until(0, &mut answer).await.unwrap();
    String::from_utf8(answer).unwrap()
}

#[tokio::test]
async fn each_protocol_refuses_xml_past_a_limit() {
    let server = gateway("").await;
    let cases = [
        ("<a>".repeat(50_000) + &"</a>".repeat(50_000), "nested more than 200 levels"),
        (format!("<a{}/>", numbered(" a#=''", 50_000)), "more than 256 attributes"),
        (format!("<a{}/>", numbered(" xmlns:a#='u'", 50_000)), "more than 256 namespaces"),
        (format!("<a xmlns='{}'/>", "u".repeat(1025)), "more than 1024 bytes"),
        (format!("<a xmlns:{}='u'/>", "p".repeat(1024)), "more than 1024 bytes"),
        (numbered("<a#/>", 100_001), "more than 100000 different names"),
        (format!("<!--{}-->", "-- ".repeat(1 << 20)), "Double hyphen"),
    ];
    for (payload, cause) in cases {
        let raw = over_raw_tcp(&server, &add_order(&payload)).await;
        assert!(raw.contains(cause), "{raw}");
        expect_refusal(&server, server.try_command(&add_order(&payload)).await, cause).await;
        expect_refusal(&server, server.post("/c", envelope(&payload)).await, cause).await;
    }
}

#[test]
fn every_kind_of_node_and_name_counts() {
    let limits = Limits { nodes: 100, names: 20, ..Limits::default() };
    let read = |pattern, count| {
        let text = format!("<r>{}</r>", numbered(pattern, count));
        Document::parse_str(&text, &limits).map(drop).map_err(|error| error.cause)
    };
    let nodes = [("<r/>", 99), ("<r/>a&amp;b", 49), ("<r r=''/>", 33), ("<!---->", 99), ("<?r?>", 99)];
    for (pattern, most) in nodes {
        assert_eq!(read(pattern, most), Ok(()), "{pattern}");
        assert_eq!(read(pattern, most + 1).unwrap_err(), "the document has more than 100 nodes");
    }
    let names = [
        ("<a#/>", 19),
        ("<r a#=''/>", 19),
        ("<?p#?>", 19),
        ("<r xml:id='i#'/>", 18),
        ("<r xmlns='u#'/>", 18),
    ];
    for (pattern, most) in names {
        assert_eq!(read(pattern, most), Ok(()), "{pattern}");
        assert_eq!(read(pattern, most + 1).unwrap_err(), "the document has more than 20 different names");
    }
}

#[test]
fn a_larger_body_may_have_more_nodes() {
    let nodes = |body_bytes| settings::Limits { body_bytes, ..settings::Limits::default() }.xml().nodes;
    assert_eq!([1 << 10, 32 << 20, 64 << 20].map(nodes), [4 << 20, 4 << 20, 8 << 20]);
}

#[tokio::test]
async fn namespaces_cannot_multiply_the_payloads_of_one_document() {
    let server = gateway("body='1MiB'").await;
    let namespaces = numbered(&format!(" xmlns:n#='{}'", "u".repeat(1000)), 200);
    let commands = format!("<commands{namespaces}>{}</commands>", add_order("").repeat(5000));
    expect_refusal(&server, server.try_command(&commands).await, "more than twice the limit").await;
}

#[tokio::test]
async fn escapes_cannot_multiply_a_payload() {
    let server = gateway("body='1MiB'").await;
    let payload = format!("<a xmlns='urn:a'><![CDATA[{}]]></a>", "<".repeat(900_000));
    let in_order = format!("<sos:addOrder><sos:xml_payload>{payload}</sos:xml_payload></sos:addOrder>");
    for body in [envelope(&in_order), envelope(&payload), payload] {
        let answer = server.post("/c", body).await.expect_status(413);
        expect_refusal(&server, answer, "more than twice the limit").await;
    }
}

/// At these sizes, quadratic work outlasts the client's patience.
#[tokio::test]
async fn the_stock_stylesheet_copes_with_long_lists() {
    let server = gateway("").await;
    let call =
        async |inner: String| server.post("/c", envelope(&format!("<addOrder>{inner}</addOrder>"))).await;
    for name in ["title", "jobchain", "xml_payload"] {
        let repeated = format!("<{name}>c</{name}>").repeat(50_000);
        expect_refusal(&server, call(repeated).await, "at most 24 elements").await;
    }
    let names = format!("<param>{}</param>", "<name/><sos:name/>".repeat(100_000));
    expect_refusal(&server, call(names).await, "takes only one").await;

    let comments = format!("<xml_payload><kept/>{}</xml_payload>", " <!---->".repeat(200_000));
    call(comments).await.expect_status(200).expect_text("<kept");
}
