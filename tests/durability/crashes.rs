use std::time::Duration;

use nix::sys::signal::Signal;

use crate::support::{Server, Setup, envelope, until, xpath};
use crate::{STATUS, config, wait_for_starts};

#[tokio::test]
async fn only_the_step_that_a_crash_cut_off_runs_again() {
    let mut server = Server::start(&config("", "")).await;
    let id = server.add_order("held", &[]).await;
    wait_for_starts(&server, 2).await;

    server.restart().await;
    server.write("go", "");

    let history = server.wait_until_ended(&id).await;
    assert_eq!(history.xpath(STATUS), "succeeded");
    assert_eq!(server.read("starts"), "first\nsecond\nsecond\n");
    assert_eq!(history.xpath_all("//history.entry/@error"), ["0", "1", "0"]);
}

#[tokio::test]
async fn a_step_that_three_crashes_cut_off_waits_for_an_operator() {
    let mut server = Server::start(&config("", "")).await;
    let id = server.add_order("held", &[]).await;
    for starts in 2..=4 {
        wait_for_starts(&server, starts).await;
        server.restart().await;
    }
    server.wait_for_status(&id, &["suspended"]).await;

    server.write("go", "");
    server.command(&format!(r#"<modify_order job_chain="held" order="{id}" suspended="no"/>"#)).await;
    assert_eq!(server.wait_until_ended(&id).await.xpath(STATUS), "succeeded");
    assert_eq!(server.read("starts").lines().count(), 5);
}

#[tokio::test]
async fn a_job_can_ask_never_to_be_repeated_unasked() {
    let mut server = Server::start(&config(r#"on_interrupt="suspend""#, "")).await;
    let id = server.add_order("held", &[]).await;
    wait_for_starts(&server, 2).await;

    server.restart().await;

    server.wait_for_status(&id, &["suspended"]).await;
    assert_eq!(server.read("starts"), "first\nsecond\n");
}

#[tokio::test]
async fn sigterm_lets_a_step_finish_and_its_caller_get_the_answer() {
    let mut server = Server::start(&config("", "")).await;
    let call =
        tokio::spawn(server.request(reqwest::Method::POST, "/held").body(envelope("<sos:addOrder/>")).send());
    wait_for_starts(&server, 2).await;

    server.signal(Signal::SIGTERM);
    until("the port to close", async || tokio::net::TcpStream::connect(server.address()).await.is_err())
        .await;
    server.write("go", "");

    let answer = call.await.unwrap().unwrap().bytes().await.unwrap();
    assert_eq!(xpath(answer, "//sos:order/sos:status"), "succeeded");
    assert!(server.wait_for_exit().await.success());
    assert_eq!(server.read("starts"), "first\nsecond\n");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_acknowledged_order_survives_repeated_kills_under_load() {
    let (mut server, mut rng, mut acknowledged) =
        (Server::start(&config("", "")).await, fastrand::Rng::with_seed(7), Vec::new());
    for _ in 0..6 {
        let (told, mut heard) = tokio::sync::mpsc::unbounded_channel();
        for _ in 0..16 {
            let (client, url, told) = (server.client.clone(), server.url("/quick"), told.clone());
            tokio::spawn(async move {
                while let Ok(response) = client.post(&url).body(envelope("<sos:addOrder/>")).send().await
                    && let Ok(answer) = response.bytes().await
                {
                    told.send(xpath(answer, "//sos:orderId")).unwrap();
                }
            });
        }
        drop(told);
        acknowledged.extend(heard.recv().await);
        tokio::time::sleep(Duration::from_millis(rng.u64(..80))).await;
        server.kill();
        while let Some(id) = heard.recv().await {
            acknowledged.push(id);
        }
        server.restart().await;
    }

    assert!(acknowledged.len() >= 6);
    for id in acknowledged {
        let history = server.wait_until_ended(&id).await;
        assert_eq!(
            (history.xpath(STATUS), history.xpath("count(//history.entry)")),
            ("succeeded".into(), "1".into())
        );
    }
}

#[tokio::test]
async fn the_store_is_synced_between_a_request_and_its_acknowledgement() {
    let server = Setup::new(&config("", "")).on_sqlite().start().await;
    let mut tracer = tokio::process::Command::new("strace");
    tracer
        .args(["-f", "-y", "-s", "2000", "-o"])
        .arg(server.path("trace"))
        .args(["-p", &server.pid().to_string()]);
    let _tracer = tracer.stderr(std::process::Stdio::null()).kill_on_drop(true).spawn().unwrap();
    until("the trace to begin", async || {
        server.get("/health").await.status == 200 && server.read("trace").contains("/health")
    })
    .await;

    server
        .post("/quick", envelope("<sos:addOrder><sos:id>traced-order</sos:id></sos:addOrder>"))
        .await
        .expect_status(200);

    until("the answer in the trace", async || server.read("trace").contains("orderId")).await;
    let trace = server.read("trace");
    let before_answer: Vec<&str> = trace.lines().take_while(|line| !line.contains("orderId")).collect();
    let is_on_log = |line: &str, call: &str| line.contains(call) && line.contains("jobgate.db-wal");
    let asked =
        before_answer.iter().position(|line| line.contains("traced-order")).expect("the request is read");
    let written = asked
        + before_answer[asked..].iter().position(|line| is_on_log(line, "pwrite")).expect("it is written");
    assert!(before_answer[written..].iter().any(|line| is_on_log(line, "sync(")), "{trace}");
}
