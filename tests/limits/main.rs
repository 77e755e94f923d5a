//! Input that is past a limit, or made at random. `tests/server` has the limits on sizes, time and connections.

#[path = "../support/mod.rs"]
pub mod support;

mod fields;
mod markup;
mod noise;
mod transports;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use support::{Answer, Server};

/// The chain `c` does nothing, and has the synchronous service `/c`.
fn config(limits: &str, in_server: &str) -> String {
    format!(
        r#"<limits {limits}/>
           <http_server>{in_server}<web_service name="c" url_path="/c" job_chain="c"/></http_server>
           <jobs><job name="j" order="yes"><set/></job></jobs>
           <job_chains><job_chain name="c"><job_chain_node state="j" job="j"/></job_chain></job_chains>"#
    )
}

async fn gateway(limits: &str) -> Server {
    Server::start(&config(limits, "")).await
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// `pattern` that many times, with each `#` counting up.
fn numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

async fn expect_refusal(server: &Server, answer: Answer, cause: &str) {
    answer.expect_text(cause);
    assert_eq!(server.get("/api/orders").await.json()["items"], serde_json::json!([]), "after: {cause}");
}
