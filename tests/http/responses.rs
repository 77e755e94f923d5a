//! What is made of the answer.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};

use crate::support::{Mock, MockReply, Server, Setup, envelope};
use crate::{History, chain_with, gateway, run};

fn labelled(media_type: &str, body: impl Into<Vec<u8>>) -> MockReply {
    MockReply::status(200).header("content-type", media_type).body(body.into())
}

fn gzipped(bytes: &[u8]) -> MockReply {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    labelled("application/json", encoder.finish().unwrap()).header("content-encoding", "gzip")
}

#[tokio::test]
async fn the_response_becomes_the_payload_and_feeds_extracts() {
    let mock =
        Mock::replying([MockReply::xml("<?xml version='1.0'?><r><id>7</id></r>").header("etag", "v1")]);
    let job =
        r#"<http url="MOCK/"><extract name="id" xpath="//id"/><extract name="tag" header="ETag"/></http>"#;
    let history = run(&mock, job, &[]).await.succeeded();
    assert_eq!(history.xpath("//xml_payload/r/id"), "7");
    assert_eq!(["id", "tag", "http.status"].map(|name| history.param(name)), ["7", "v1", "200"]);
}

#[tokio::test]
async fn accept_decides_which_statuses_succeed() {
    let mock = Mock::replying([404, 201, 500].map(MockReply::status));
    let server = gateway(&mock, r#"<http url="MOCK/" accept="200, 4xx"/>"#).await;
    assert_eq!(server.run_order("call", &[]).await.succeeded().param("http.status"), "404");
    server.run_order("call", &[]).await.failed_with("answered 201 Created");
    assert_eq!(
        server.run_order("call", &[]).await.failed_with("JOBGATE-HTTP-STATUS").param("http.status"),
        "500"
    );
}

#[tokio::test]
async fn an_empty_or_mislabelled_body_fails_only_a_step_that_reads_it() {
    for reply in
        [MockReply::status(204), MockReply::json(""), MockReply::json("OK"), MockReply::xml("<open>")]
    {
        let mock = Mock::replying([reply]);
        run(&mock, r#"<http url="MOCK/"/>"#, &[]).await.succeeded();
        run(&mock, r#"<http url="MOCK/"><extract name="a" jq=".a"/></http>"#, &[])
            .await
            .failed_with("JOBGATE-EXTRACT");
    }
}

#[tokio::test]
async fn every_encoding_and_compression_gives_the_same_value() {
    let json = r#"{"city":"Köln"}"#;
    let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflated.write_all(json.as_bytes()).unwrap();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let replies = [
        labelled("Application/JSON; Charset=\"ISO-8859-1\"", b"{\"city\":\"K\xf6ln\"}"),
        labelled("application/json", format!("\u{feff}{json}\r\n")),
        labelled("application/json", utf16(json)),
        labelled("text/plain; charset=windows-1252", b"{\"city\":\"K\xf6ln\"}"),
        labelled("text/xml; charset=iso-8859-1", b"<json><city>K\xf6ln</city></json>"),
        labelled(
            "application/xml",
            b"<?xml version='1.0' encoding='ISO-8859-1'?><json><city>K\xf6ln</city></json>",
        ),
        labelled("application/xml", utf16("<json><city>Köln</city></json>")),
        MockReply::status(200).body(json),
        gzipped(json.as_bytes()),
        labelled("application/json", deflated.finish().unwrap()).header("content-encoding", "deflate"),
    ];
    let mock = Mock::replying(replies.clone());
    let server = gateway(&mock, r#"<http url="MOCK/"><extract name="city" jq=".city || -r"/></http>"#).await;
    for reply in replies {
        assert_eq!(server.run_order("call", &[]).await.succeeded().param("city"), "Köln", "{reply:?}");
    }
}

#[tokio::test]
async fn a_response_past_its_size_or_time_fails_its_step_alone() {
    let spaces = vec![b' '; 1 << 20];
    let replies =
        [gzipped(&spaces), labelled("text/plain", spaces), MockReply::silence(), MockReply::hang_up()];
    let mock = Mock::replying([&replies[..], &[MockReply::status(200)]].concat());
    let server = gateway(&mock, r#"<http url="MOCK/" max_size="64KiB" timeout="1"/>"#).await;
    for cause in
        ["larger than 65536 bytes", "larger than 65536 bytes", "within 1 s", "JOBGATE-HTTP-CONNECTION"]
    {
        server.run_order("call", &[]).await.failed_with(cause);
    }
    server.run_order("call", &[]).await.succeeded();
}

#[tokio::test]
async fn a_soap_fault_fails_the_step_with_its_text_whatever_the_status() {
    let old = envelope(
        "<soap:Fault><faultcode>soap:Client</faultcode><faultstring>No such book</faultstring></soap:Fault>",
    );
    let new = r#"<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"><e:Body><e:Fault>
                   <e:Code><e:Value>e:Sender</e:Value></e:Code><e:Reason><e:Text>Out of stock</e:Text></e:Reason>
                 </e:Fault></e:Body></e:Envelope>"#;
    let replies = [
        MockReply::xml(old).with_status(500),
        labelled("application/soap+xml", new),
        MockReply::xml(envelope("<Fault/>")),
    ];
    let mock = Mock::replying(replies);
    let server = gateway(&mock, r#"<http url="MOCK/"/>"#).await;
    server.run_order("call", &[]).await.failed_with("No such book (soap:Client)");
    server.run_order("call", &[]).await.failed_with("Out of stock (e:Sender)");
    server.run_order("call", &[]).await.succeeded();
}

#[tokio::test]
async fn each_part_of_a_multipart_response_can_be_read() {
    let body = "--b\r\nContent-Type: text/xml\r\nContent-ID: <root>\r\n\r\n<r>1</r>\r\n\
                --b\r\nContent-Disposition: form-data; name=\"the meta\"\r\nContent-Type: application/json\r\n\r\n{\"n\":2}\r\n\
                --b\r\nContent-Type: application/json\r\n\r\n{\"n\":3}\r\n--b--\r\n";
    let mock = Mock::replying([labelled("multipart/mixed; boundary=\"b\"", body)]);
    let job = r#"<http url="MOCK/" report="yes">
                   <extract name="a" part="root" xpath="/r"/>
                   <extract name="b" part="the meta" jq=".n"/><extract name="c" part="3" jq=".n"/>
                 </http>"#;
    let history = run(&mock, job, &[]).await.succeeded();
    assert_eq!(["a", "b", "c"].map(|name| history.param(name)), ["1", "2", "3"]);
    assert_eq!(history.xpath("//xml_payload/r"), "1");
}

#[tokio::test]
async fn only_the_debug_log_has_the_response() {
    let mock = Mock::replying([MockReply::json(r#"{"said":"pong"}"#).header("set-cookie", "session=crumb")]);
    let call = r#"<http url="MOCK/path"><body>ping</body></http>"#;
    let info = run(&mock, call, &[]).await.xpath("//history.entry/log");
    let debug = format!("<settings><log_level>debug</log_level></settings>{call}");
    let debug = run(&mock, &debug, &[]).await.xpath("//history.entry/log");

    for log in [&info, &debug] {
        assert!(["POST", "/path", "ping", "200 OK"].iter().all(|part| log.contains(part)), "{log}");
    }
    assert!(!info.contains("pong") && debug.contains("pong") && !debug.contains("crumb"), "{info}{debug}");
}

#[tokio::test]
async fn reports_are_indented_and_hold_each_part_and_the_reason_for_a_refusal() {
    let parts = "--b\r\nContent-Disposition: inline; name=\"the meta\"\r\nContent-Type: application/json\r\n\r\n{\"n\":1}\r\n\
                 --b\r\nContent-Type: text/xml\r\n\r\n<r><n>2</n></r>\r\n--b--\r\n";
    let mock = Mock::replying([
        labelled("multipart/related; type=application/json; boundary=b", parts),
        MockReply::json(r#"{"why":"no stock"}"#).with_status(409),
    ]);
    let start = async |attributes: &str| {
        let job = format!(r#"<http url="{}" {attributes}/>"#, mock.base_url);
        Setup::new(&chain_with(&job, "")).on_sqlite().start().await
    };
    let server = start(r#"report="yes""#).await;
    let report = |server: &Server, part: &[&str]| {
        let query = ["query", "--job", "call", "--javascript", "response"];
        server.cli(&[&query, part].concat()).stdout
    };
    server.run_order("call", &[]).await.succeeded();
    assert_eq!(report(&server, &["--part", "the_meta"]).trim(), "{\n  \"n\": 1\n}");
    assert!(report(&server, &["--part", "Part_2"]).contains("<r>\n  <n>2</n>\n</r>"));

    let server = start("").await;
    assert!(!server.run_order("call", &[]).await.failed_with("409").text().contains("no stock"));
    assert!(report(&server, &[]).contains("no stock"));
}
