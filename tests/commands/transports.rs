//! POST and GET, and the ways in which a command may be spelled.

use reqwest::Method;

use crate::scene::{NOTE, Scene};
use crate::support::send;

#[tokio::test]
async fn any_path_takes_a_command_or_a_bare_word() {
    let server = Scene::default().start().await;
    for path in [
        "/",
        "/some/where?x=1",
        "/jobscheduler/master/api/command",
        "/jobscheduler/engine/command",
        "/jobscheduler/engine-cpp/",
    ] {
        for body in ["<show_state/>", "show_state\r\n", "\u{feff}\n<?xml version='1.0'?>\r\n<s/>\0"] {
            let answer = server.post(path, body).await.expect_status(200);
            assert_eq!(answer.xpath("/spooler/answer/state/@state"), "running", "{path} {body}");
            assert_eq!(answer.header("content-type"), "text/xml; charset=UTF-8");
        }
    }
}

#[tokio::test]
async fn what_was_meant_for_a_service_is_not_answered_with_200() {
    let server = Scene::default().start().await;
    for body in ["name=Ada", "Name=Ada", "hello", "a;b\r\n1;2", ""] {
        let answer = server.post_as("/gret", "application/x-www-form-urlencoded", body).await;
        answer.expect_status(404).expect_text("there is no service at `/gret`");
    }
    assert_eq!(server.error_code("show_stat").await, "SCHEDULER-105");
}

#[tokio::test]
async fn the_encoding_comes_from_the_label_or_the_declaration() {
    let server = Scene::simple(NOTE).start().await;
    let latin: &[u8] = b"<add_order job_chain='c' title='K\xf6ln'/>";
    let declared = [b"<?xml version='1.0' encoding='ISO-8859-1'?>", latin].concat();
    for (label, body) in [("text/xml; charset=ISO-8859-1", latin.to_vec()), ("text/xml", declared)] {
        assert_eq!(server.post_as("/", label, body).await.xpath("//order/@title"), "Köln");
    }
    server.post("/", latin).await.expect_text("UTF-8").expect_text("JOBGATE-XML");
}

#[tokio::test]
async fn get_takes_only_commands_that_read() {
    let server = Scene::simple(NOTE).start().await;
    for path in ["/", "/jobscheduler/engine-cpp/", "/jobscheduler/master/api/command?command="] {
        let shown = server.get(&format!("{path}%3Cshow_job%20job=%22/j%22/%3E")).await.expect_status(200);
        assert_eq!(shown.xpath("//job/@name"), "j");
        for change in
            ["<start_job job='j'/>", "<spooler><commands><s/><start_job job='j'/></commands></spooler>"]
        {
            server.get(&format!("{path}{change}")).await.expect_status(403);
        }
    }
    assert_eq!(server.command(r#"<show_history job="j"/>"#).await.xpath("count(//history.entry)"), "0");
    server.get("/nothing").await.expect_status(404);
    send(server.request(Method::PUT, "/").body("<s/>")).await.expect_status(405);
}

#[tokio::test]
async fn a_store_that_cannot_be_written_gives_503_and_no_order() {
    let server = Scene::simple(NOTE).0.on_sqlite().start().await;
    let other_writer = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    other_writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let refused = server.try_command(r#"<add_order job_chain="c" id="o"/>"#).await.expect_status(503);
    assert_eq!(refused.xpath("/spooler/answer/ERROR/@code"), "JOBGATE-UNAVAILABLE");

    drop(other_writer);
    assert_eq!(server.error_code(r#"<show_history order="o"/>"#).await, "SCHEDULER-162");
    assert_eq!(server.run_order("c", &[]).await.standing(), "succeeded at done");
}
