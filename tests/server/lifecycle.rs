use nix::sys::signal::Signal;
use tokio::net::TcpStream;

use crate::fixtures::*;
use crate::support::{Server, Setup, send, until};

async fn refusal(setup: Setup) -> String {
    setup.try_start().await.err().expect("the gateway must not start")
}

async fn wait_until_closed(server: &Server) {
    until("the port to close", async || TcpStream::connect(server.address()).await.is_err()).await;
}

#[tokio::test]
async fn what_keeps_it_from_starting_is_named() {
    assert!(refusal(Setup::new("").args(&["--config", "absent.xml"])).await.contains("absent.xml"));
    let failing = Setup::new(r#"<commands><start_job job="absent"/></commands>"#);
    assert!(refusal(failing).await.contains("absent"));

    let server = plain().await;
    let port = server.address().rsplit(':').next().unwrap();
    assert!(refusal(Setup::new("").args(&["--port", port])).await.contains("cannot listen on 127.0.0.1"));
    assert!(refusal(server.setup()).await.contains("data"));
}

#[tokio::test]
async fn a_broken_object_is_logged_and_the_rest_runs() {
    let server =
        Setup::new(&config("", "", "")).file("live/bad.job.xml", "<job><scrip/></job>").start().await;
    assert!(server.stderr().contains("bad.job.xml:1: error["));
    assert!(metric(&server, "jobgate_configuration_errors").await > Some(0.0));
    server.post("/sync", add_order()).await.expect_status(200);
}

#[tokio::test]
async fn the_database_password_is_never_shown() {
    let url = "postgres://ann:hunter2@/db?host=@HOME@/no-socket";
    let setup = Setup::new("");
    let url = url.replace("@HOME@", &setup.folder.path("").to_string_lossy());
    let stderr = refusal(setup.env("JOBGATE_DATABASE", &url)).await;
    assert!(stderr.contains("store") && !stderr.contains("hunter2"), "{stderr}");

    let setup = Setup::new(&config("", "", "")).on_sqlite().env("JOBGATE_DATABASE", "").file("release", "");
    let server = setup.start().await;
    server.run_order("held", &[]).await;
    assert!(!server.read("env").contains("JOBGATE_DATABASE"));
}

#[tokio::test]
async fn sigterm_closes_the_port_and_answers_the_call_in_flight() {
    let mut server = plain().await;
    let mut idle = Wire::to(&server).await;
    let call = tokio::spawn(send(post(&server, "/held", add_order())));
    server.wait_for_file("began").await;

    server.signal(Signal::SIGTERM);
    wait_until_closed(&server).await;
    assert_eq!(idle.rest().await, "");
    server.write("release", "");
    let id = call.await.unwrap().expect_status(200).order_id();
    assert!(server.wait_for_exit().await.success());

    server.restart().await;
    server.wait_for_status(&id, &["succeeded"]).await;
    assert_eq!(server.read("began"), "run\n");
}

#[tokio::test]
async fn a_request_that_is_still_arriving_is_finished() {
    let (mut server, body) = (plain().await, add_order());
    let mut wire = Wire::to(&server).await;
    wire.send_head("/sync", body.len(), "Expect: 100-continue\r\n").await;
    wire.http_answer().await.expect_status(100);

    server.signal(Signal::SIGINT);
    wait_until_closed(&server).await;
    wire.send(body).await;
    wire.http_answer().await.expect_status(200);
    assert!(server.wait_for_exit().await.success());
}

#[tokio::test]
async fn a_second_signal_or_the_timeout_hurries_and_the_step_runs_again() {
    for (args, signals) in [(&[][..], 2), (&["--drain-timeout", "100ms"][..], 1)] {
        let mut server = Setup::new(&config("", "", "")).args(args).start().await;
        let id = server.add_order("held", &[]).await;
        server.wait_for_file("began").await;
        for _ in 0..signals {
            server.signal(Signal::SIGTERM);
            server.wait_for_log("stopping").await;
        }
        assert!(server.wait_for_exit().await.success());

        server.write("release", "");
        server.restart().await;
        server.wait_for_status(&id, &["succeeded"]).await;
        assert_eq!(server.read("began"), "run\nrun\n");
    }
}

#[tokio::test]
async fn terminate_is_answered_and_may_restart_on_the_same_port() {
    let mut server = plain().await;
    let id = server.add_order("quick", &[]).await;
    server.command(r#"<terminate restart="yes"/>"#).await;
    let announced_twice = format!("listening on {}\n", server.base_url).repeat(2);
    until("the restart", async || server.stdout() == announced_twice).await;
    server.wait_until_ended(&id).await;

    server.command("<terminate/>").await;
    assert!(server.wait_for_exit().await.success());
}

#[tokio::test]
async fn a_new_service_needs_no_restart() {
    let server = plain().await;
    server.configure(&config("", "", r#"<web_service name="new" url_path="/new" job_chain="quick"/>"#));
    until("the service", async || server.post("/new", add_order()).await.status == 200).await;
}
