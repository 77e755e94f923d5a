//! `<download>`.

use std::fs;

use crate::support::{Mock, MockReply, Server};
use crate::{History, chain_with, gateway, run};

fn names_in(server: &Server, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(server.path(folder)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[tokio::test]
async fn a_file_larger_than_any_payload_arrives_whole_in_the_orders_folder() {
    let content: Vec<u8> = (0..300_000u32).flat_map(u32::to_le_bytes).collect();
    let mock = Mock::replying([MockReply::status(503), MockReply::status(200).body(content.clone())]);
    let job =
        format!(r#"<download url="{}" to="in/book.pdf"><retry interval="0"/></download>"#, mock.base_url);
    let server = Server::start(&format!(r#"<limits body="64KiB"/>{}"#, chain_with(&job, ""))).await;
    let history = server.run_order("call", &[]).await.succeeded();
    assert_eq!(fs::read(history.param("download.path")).unwrap(), content);
    assert_eq!(history.param("download.size"), "1200000");
}

#[tokio::test]
async fn an_orders_value_stays_one_file_name() {
    let mock = Mock::replying([MockReply::status(200).body("x")]);
    let server = gateway(&mock, r#"<download url="MOCK/" to="@HOME@/out/${name}"/>"#).await;
    server.run_order("call", &[("name", "../up")]).await.succeeded();
    assert_eq!(names_in(&server, "out"), ["..%2Fup"]);
}

#[tokio::test]
async fn a_failed_download_leaves_the_old_file_and_nothing_else() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut encoder, &[0; 100_000]).unwrap();
    let swelling = MockReply::status(200).header("content-encoding", "gzip").body(encoder.finish().unwrap());
    let mock = Mock::replying([MockReply::status(404).body("gone"), swelling]);
    let server = gateway(&mock, r#"<download url="MOCK/" to="@HOME@/out/a" max_size="1000"/>"#).await;
    server.write("out/a", "old");
    server.run_order("call", &[]).await.failed_with("404");
    server.run_order("call", &[]).await.failed_with("larger than 1000 bytes");
    assert_eq!((names_in(&server, "out"), server.read("out/a")), (vec!["a".to_owned()], "old".to_owned()));
}

#[tokio::test]
async fn a_link_from_the_order_needs_allow_hosts() {
    let mock = Mock::replying([MockReply::status(200)]);
    run(&mock, r#"<download url="${file}" to="a"/>"#, &[("file", &mock.base_url)])
        .await
        .failed_with("allow_hosts");
    assert!(mock.requests().is_empty());
}
