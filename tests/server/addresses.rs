use crate::fixtures::*;
use crate::support::{Folder, Server, Setup, until, xpath};

fn secured(hosts: &[(&str, &str)]) -> String {
    let hosts = hosts.iter().map(|(host, level)| format!(r#"<allowed_host host="{host}" level="{level}"/>"#));
    config(&format!("<security>{}</security>", hosts.collect::<String>()), "", "")
}

async fn is_shut_out(source: &str, server: &Server) -> bool {
    let mut wire = Wire::from(source, server).await;
    wire.try_send("GET /health HTTP/1.0\r\n\r\n").await;
    wire.rest().await.is_empty()
}

#[tokio::test]
async fn without_security_it_listens_on_loopback_with_all_rights() {
    let server = Server::start("").await;
    assert!(server.stdout().starts_with("listening on http://127.0.0.1:"));
    server.command(r#"<modify_spooler cmd="pause"/>"#).await;
}

#[tokio::test]
async fn another_address_needs_security_or_users() {
    let folder = Folder::default();
    for attribute in [r#"ip_address="0.0.0.0""#, r#"http_port="0.0.0.0:4445""#] {
        folder.configure(&format!("<spooler>\n<config {attribute}/></spooler>"));
        let checked = folder.cli(&["check"]);
        assert_eq!(checked.code, 1);
        assert!(checked.stdout.contains("scheduler.xml:2: error[not-allowed]"), "{checked:?}");
    }
    let refusal = Setup::new(r#"<spooler><config ip_address="0.0.0.0"/></spooler>"#).try_start().await.err();
    assert!(refusal.unwrap().contains("add <security>"));
}

#[tokio::test]
async fn each_level_reaches_what_it_names() {
    let hosts =
        [("127.0.0.2", "services"), ("127.0.0.3", "info"), ("127.0.0.4", "no_add"), ("127.0.0.5", "ALL")];
    let server = Server::start(&secured(&hosts)).await;
    let control = r#"<modify_job job="nothing" cmd="unstop"/>"#;
    let expected = [
        [true, true, false, false, false],
        [true, false, true, false, false],
        [true, false, true, true, false],
        [true, true, true, true, true],
    ];
    for ((source, _), expected) in hosts.into_iter().zip(expected) {
        let mut reached = Vec::new();
        for path in ["/async", "/sync"] {
            reached.push(post_from(source, &server, path, &add_order()).await.status == 200);
        }
        for command in [SHOW_STATE, control, ADD_ORDER] {
            let by_http = error_text(&post_from(source, &server, "/", command).await).is_empty();
            let mut wire = Wire::from(source, &server).await;
            wire.send(command).await;
            assert_eq!(xpath(wire.raw_answer().await, "/spooler/answer/ERROR/@text").is_empty(), by_http);
            reached.push(by_http);
        }
        assert_eq!(reached, expected, "{source}");
    }
    assert!(is_shut_out("127.0.0.1", &server).await);
}

#[tokio::test]
async fn the_narrowest_network_decides() {
    let hosts =
        [("127.1.2.3", "all"), ("127.1.0.0/16", "signal"), ("127.0.0.0", "info"), ("0.0.0.0", "none")];
    let server = Server::start(&secured(&hosts)).await;
    assert!(!is_shut_out("127.1.2.3", &server).await);
    assert!(is_shut_out("127.1.2.4", &server).await);
    assert!(!is_shut_out("127.2.0.1", &server).await);
}

#[tokio::test]
async fn a_right_that_is_withdrawn_ends_on_open_connections_too() {
    let server = Server::start(&secured(&[("localhost", "all")])).await;
    server.command(SHOW_STATE).await;
    server.configure(&secured(&[("127.0.0.2", "all")]));
    until("the refusal", async || server.try_command(SHOW_STATE).await.status == 403).await;
}

#[test]
fn mistakes_in_security_are_all_reported() {
    let folder = Folder::default();
    folder.configure(&secured(&[("10.0.0.0/33", "all"), ("10.0.0.1", "most")]));
    let checked = folder.cli(&["check"]);
    assert_eq!(checked.stdout.matches("error[bad-value]").count(), 2, "{checked:?}");
}
