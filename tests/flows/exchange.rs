//! `<exchange>`. The test plays the other program.

use std::fs::{self, File};
use std::io::Write;

use crate::scene::{chain, config, job};
use crate::support::{History, Server, until};

const QUICK: &str = r#"interval="0.02" steady_for="0.05""#;

async fn start(attributes: &str) -> Server {
    let exchange = job("exchange", &format!(r#"<exchange send_to="out" collect_from="in" {attributes}/>"#));
    Server::start(&config(&[exchange], &[chain("main", &["exchange"])])).await
}

/// Returns after the order `witness` has made a whole exchange, for which the gateway must look several times.
async fn let_time_pass(server: &Server) {
    server.submit("witness", "<a/>").await;
    server.wait_for_file("out/witness.xml").await;
    server.remove("out/witness.xml");
    server.write("in/witness.xml", "<b/>");
    server.wait_until_ended("witness").await.succeeded();
}

#[tokio::test]
async fn the_payload_goes_out_and_the_result_comes_back_in_one_history_entry() {
    let server = start(QUICK).await;
    server.submit("p", "<ask>1</ask>").await;
    assert_eq!(server.wait_for_file("out/p.xml").await, "<ask>1</ask>");
    server.write("in/p.xml", "\u{feff}<?xml version='1.0'?>\r\n<reply>2</reply>");

    let history = server.wait_until_ended("p").await.succeeded();
    assert_eq!(history.in_payload("reply"), ["2"]);
    assert_eq!(history.xpath("count(//history.entry)"), "1");
    assert_eq!([server.files("out"), server.files("in")].concat(), ["p.xml"]);
}

#[tokio::test]
async fn another_file_can_be_sent_under_chosen_names() {
    let server =
        start(&format!(r#"{QUICK} file="@HOME@/book.pdf" name="${{colour}}.pdf" result="${{colour}}.ok""#))
            .await;
    server.write("book.pdf", "pages");
    server.submit("p", "<a/>").await;
    assert_eq!(server.wait_for_file("out/red.pdf").await, "pages");
    server.write("in/red.ok", "printed");
    assert_eq!(server.wait_until_ended("p").await.succeeded().xpath("//data_payload"), "printed");
}

#[tokio::test]
async fn a_result_is_not_taken_while_it_is_open_for_writing() {
    let server = start(QUICK).await;
    server.submit("p", "<a/>").await;
    server.wait_for_file("out/p.xml").await;
    let mut result = File::create(server.path("in/p.xml")).unwrap();
    result.write_all(b"<reply>first").unwrap();
    let_time_pass(&server).await;
    let_time_pass(&server).await;

    result.write_all(b" and second</reply>").unwrap();
    drop(result);
    assert_eq!(server.wait_until_ended("p").await.in_payload("reply"), ["first and second"]);
}

#[tokio::test]
async fn a_result_is_not_taken_while_it_keeps_growing() {
    let server = start(r#"interval="0.02" steady_for="1""#).await;
    server.submit("p", "<a/>").await;
    server.wait_for_file("out/p.xml").await;
    for _ in 0..15 {
        File::options()
            .append(true)
            .create(true)
            .open(server.path("in/p.xml"))
            .unwrap()
            .write_all(b"x")
            .unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    assert_eq!(server.wait_until_ended("p").await.xpath("//data_payload"), "x".repeat(15));
}

#[tokio::test]
async fn at_the_timeout_the_step_fails_and_withdraws_its_file() {
    let server = start(&format!(r#"{QUICK} timeout="0.2""#)).await;
    server.process("<a/>").await.failed_with("no result came");
    assert!(server.files("out").is_empty());
}

#[tokio::test]
async fn a_file_that_has_not_been_taken_is_not_overwritten() {
    let server = start(QUICK).await;
    server.write("out/p.xml", "earlier");
    server.submit("p", "<a/>").await;
    let_time_pass(&server).await;
    assert_eq!(server.read("out/p.xml"), "earlier");
    server.remove("out/p.xml");
    assert_eq!(server.wait_for_file("out/p.xml").await, "<a/>");
}

#[tokio::test]
async fn a_file_from_before_the_order_is_not_its_result() {
    let server = start(QUICK).await;
    server.write("in/p.xml", "<stale/>");
    let_time_pass(&server).await;
    server.process("<a/>").await.failed_with("older than the order");
    assert!(server.files("out").is_empty());
}

#[tokio::test]
async fn a_link_is_not_a_result() {
    let server = start(QUICK).await;
    server.submit("p", "<a/>").await;
    server.wait_for_file("out/p.xml").await;
    std::os::unix::fs::symlink(server.path("scheduler.xml"), server.path("in/p.xml")).unwrap();
    server.wait_until_ended("p").await.failed_with("not a regular file");
}

#[tokio::test]
async fn an_orders_value_stays_a_file_name() {
    let server = start(QUICK).await;
    server.submit("../up", "<a/>").await;
    server.wait_for_file("out/..%2Fup.xml").await;
    assert!(!server.path("up.xml").exists());
}

#[tokio::test]
async fn through_crashes_each_file_is_handed_over_once_and_each_result_arrives() {
    const COUNT: usize = 30;
    let mut server = start(QUICK).await;
    let (inbox, outbox) = (server.path("out"), server.path("in"));
    let (stop, stopped) = std::sync::mpsc::channel::<()>();
    let other_program = std::thread::spawn(move || {
        let mut taken = 0;
        while stopped.recv_timeout(std::time::Duration::from_millis(1))
            == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            let names = fs::read_dir(&inbox).into_iter().flatten().map(|entry| entry.unwrap().file_name());
            for name in names.filter(|name| !name.to_string_lossy().starts_with('.')) {
                fs::rename(inbox.join(&name), outbox.join(&name)).unwrap();
                taken += 1;
            }
        }
        taken
    });

    let mut random = fastrand::Rng::with_seed(5);
    for number in 0..COUNT {
        server.submit(&format!("p{number}"), &format!("<n>{number}</n>")).await;
        server.crash(usize::from(number % 3 == 2), 15, &mut random).await;
    }
    for number in 0..COUNT {
        let id = format!("p{number}");
        until("the order to succeed", async || server.resume(&id).await == "succeeded").await;
        assert_eq!(server.history(&id).await.in_payload("n"), [number.to_string()]);
    }
    drop(stop);
    assert_eq!(other_program.join().unwrap(), COUNT);
    assert!([server.files("out"), server.files("in")].concat().is_empty());
}
