//! MTOM and SOAP with attachments.

use std::collections::BTreeMap;
use std::fs;

use crate::fixtures::*;
use crate::site::site;
use crate::support::{Answer, Server, envelope, until};

const LABEL: &str = r#"multipart/related; type="application/xop+xml"; boundary="=_b"; start="<root>""#;
/// With what looks like delimiters and line ends.
const BINARY: &[u8] = b"\0\xff\r\n--=_bx\r\n --=_b\r\n\r";

/// The root comes last, and has a folded header.
fn related(root: &str, parts: &[(&str, &[u8])]) -> Vec<u8> {
    let root_headers = "Content-Type: application/xop+xml;\r\n\ttype=\"text/xml\"\r\nContent-ID: <root>";
    let mut body = Vec::new();
    for (headers, content) in parts.iter().chain([&(root_headers, root.as_bytes())]) {
        body.extend([format!("--=_b\r\n{headers}\r\n\r\n").as_bytes(), content, b"\r\n"].concat());
    }
    [&body[..], b"--=_b--\r\n"].concat()
}

fn restock(id: &str) -> String {
    let include = format!(r#"<x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="cid:{id}"/>"#);
    envelope(&format!(
        "<Restock xmlns='urn:partner:stock'><article>A-100</article><note>{include}</note></Restock>"
    ))
}

async fn post(server: &Server, path: &str, key: &str, body: Vec<u8>) -> Answer {
    post_with(server, path, &[("content-type", LABEL), ("idempotency-key", key)], body).await
}

fn files_of(order: &Answer) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(param_of(order, "folder")).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn folders(server: &Server) -> usize {
    fs::read_dir(server.setup().folder.path("data/orders")).map_or(0, Iterator::count)
}

#[tokio::test]
async fn an_mtom_attachment_is_a_file_that_the_validated_payload_names() {
    let server = site().on_sqlite().start().await;
    let body = related(&restock("scan%40shop"), &[("Content-ID: <scan@shop>", BINARY)]);
    let location = post(&server, "/stock", "", body).await.expect_status(202).header("location").to_owned();
    let id = location.rsplit('/').next().unwrap();
    server.wait_until_ended(id).await;
    let order = server.post("/stock", format!(r#"<show_history order="{id}"/>"#)).await;
    assert_eq!(order.xpath("//*[local-name() = 'note']"), "scan@shop");
    assert_eq!(files_of(&order), [("scan@shop".into(), BINARY.into())].into());
}

#[tokio::test]
async fn names_stay_in_the_folder_and_apart() {
    let server = site().on_sqlite().start().await;
    let long = format!("{}.pdf", "é".repeat(300));
    let names = ["../../up.txt", r"C:\docs\up.txt", "..", "-rf $(x)", ".profile", &long];
    let headers = names.map(|name| format!("Content-Disposition: attachment; filename=\"{name}\""));
    let mut parts: Vec<(&str, &[u8])> = headers.iter().map(|header| (header.as_str(), BINARY)).collect();
    parts.push((
        "Content-ID: <a>\r\nContent-Type: text/plain; name=a.txt\r\nContent-Transfer-Encoding: BASE64",
        b"aG\r\nk=",
    ));
    let order = post(&server, "/plain", "", related(&add_order(&param("file", "cid:a")), &parts)).await;
    let files = files_of(&order.clone().expect_status(200));
    let shortened = format!("{}.pdf", "é".repeat(98));
    let expected = ["2-up.txt", "a.txt", "attachment", "profile", "rf___x_", "up.txt", &shortened];
    assert_eq!(files.keys().collect::<Vec<_>>(), expected);
    assert_eq!(files[&param_of(&order, "file")], b"hi");
}

#[tokio::test]
async fn a_request_saved_with_other_line_ends_gives_the_same_files() {
    let server = site().on_sqlite().start().await;
    let body = String::from_utf8(related(&add_order(""), &[("Content-ID: <a>", b"text")])).unwrap();
    for body in [body.replace('\r', ""), format!("\u{feff}{body}"), format!("\r\n{}", body.trim_end())] {
        let order = post(&server, "/plain", "", body.into()).await.expect_status(200);
        assert_eq!(files_of(&order), [("a".into(), "text".into())].into());
    }
}

#[tokio::test]
async fn a_refused_or_repeated_call_leaves_no_files() {
    let server = site().on_sqlite().start().await;
    let with = |root: &str, content| related(root, &[("Content-ID: <a>", content)]);
    let whole = with(&add_order(""), BINARY);
    let refused = [
        ("/stock", with(&restock("other"), BINARY), "no attachment `cid:other`"),
        ("/book", whole.clone(), "`guest` is required"),
        ("/guarded", whole.clone(), "needs credentials"),
        ("/any", with(&add_order("<jobchain>absent</jobchain>"), BINARY), "absent"),
        ("/plain", whole[..whole.len() - 9].to_vec(), "cut short"),
    ];
    for (path, body, cause) in refused {
        assert!(post(&server, path, "", body).await.expect_text(cause).status >= 400);
    }
    server.post("/stock", restock("a")).await.expect_status(500).expect_text("no attachment `cid:a`");
    until("no folder to be left", async || folders(&server) == 0).await;

    let first = post(&server, "/plain", "k", whole.clone()).await.xpath("//sos:id");
    assert_eq!(post(&server, "/plain", "k", whole).await.expect_status(200).xpath("//sos:id"), first);
    post(&server, "/plain", "k", with(&add_order(""), b"other")).await.expect_status(500);
    until("one folder to be left", async || folders(&server) == 1).await;
}

#[tokio::test]
async fn acknowledged_attachments_survive_a_crash() {
    let mut server = site().on_sqlite().start().await;
    server.command(r#"<modify_job job="record" cmd="stop"/>"#).await;
    let body = related(&add_order("<jobchain>record</jobchain>"), &[("Content-ID: <a>", BINARY)]);
    let id = post(&server, "/any", "", body).await.order_id();
    server.restart().await;
    server.command(r#"<modify_job job="record" cmd="unstop"/>"#).await;
    server.wait_until_ended(&id).await;
    assert_eq!(files_of(&server.post("/any", format!(r#"<show_history order="{id}"/>"#)).await)["a"], BINARY);
}

#[tokio::test]
async fn files_whose_order_was_never_committed_are_removed() {
    let mut server = site().on_sqlite().start().await;
    let body = related(&add_order(""), &[("Content-ID: <a>", BINARY)]);
    let kept = post(&server, "/plain", "", body.clone()).await.expect_status(200);

    // The second keeps the running gateway from sweeping, which leaves things as a crash would.
    let store = rusqlite::Connection::open(server.setup().folder.path("data/jobgate.db")).unwrap();
    let failing = "CREATE TRIGGER adding BEFORE INSERT ON orders BEGIN SELECT raise(FAIL, 'no'); END;
        CREATE TRIGGER giving_up BEFORE UPDATE ON loose_bodies BEGIN SELECT raise(IGNORE); END";
    store.execute_batch(failing).unwrap();
    post(&server, "/plain", "", body).await.expect_status(503);
    server.kill();
    assert_eq!(folders(&server), 2);
    store.execute_batch("DROP TRIGGER adding; DROP TRIGGER giving_up").unwrap();

    server.restart().await;
    until("one folder to be left", async || folders(&server) == 1).await;
    assert_eq!(files_of(&kept)["a"], BINARY);
}
