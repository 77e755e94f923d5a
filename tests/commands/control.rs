//! Signalling tasks, waking jobs, ending the gateway, and `<service_request>`.

use crate::scene::{HOLD, NOTE, Scene};

#[tokio::test]
async fn kill_task_ends_a_running_task_and_drops_a_queued_one() {
    let server = Scene::default().job("j", "", HOLD).start().await;
    let (running, queued) = (server.start_job("j", "").await, server.start_job("j", "").await);
    server.wait_for_runs(1).await;
    server.command(&format!(r#"<kill_task job="j" id="{queued}"/>"#)).await;
    server.command(r#"<kill_task job="j" id="987654"/>"#).await;
    server.command(&format!(r#"<kill_task job="j" id="{running}" immediately="yes"/>"#)).await;

    assert_eq!(server.wait_for_task(&running).await.xpath("//task/@exit_code"), "-9");
    assert_eq!(server.wait_for_task(&queued).await.xpath("//task/@start_time"), "");
}

#[tokio::test]
async fn kill_task_with_a_timeout_sends_sigterm_first() {
    let script = format!("#!/bin/sh\ntrap 'exit 7' TERM; {HOLD}");
    let server = Scene::default().job("j", "", &script).start().await;
    let id = server.start_job("j", "").await;
    server.wait_for_runs(1).await;
    server.command(&format!(r#"<kill_task job="j" id="{id}" immediately="yes" timeout="never"/>"#)).await;
    assert_eq!(server.wait_for_task(&id).await.xpath("//task/@exit_code"), "7");
}

#[tokio::test]
async fn wake_starts_a_task_only_if_none_runs() {
    let server = Scene::default().job("j", r#"tasks="5""#, HOLD).start().await;
    server.tell_job("j", "wake").await;
    server.wait_for_runs(1).await;
    for cmd in ["wake", "wake_when_in_period", "reread", "suspend", "continue", "end", "stop"] {
        assert_eq!(server.tell_job("j", cmd).await.xpath("count(//ok[not(*)])"), "1", "{cmd}");
    }
    assert_eq!(server.job_state("j").await, "stopping");
    server.write("go", "");
    server
        .wait_for(r#"<show_job job="j" what="task_history"/>"#, "job[@state='stopped'][count(history/*) = 1]")
        .await;
}

#[tokio::test]
async fn terminate_is_answered_and_waits_for_running_steps() {
    let mut server = Scene::simple(HOLD).start().await;
    server.add("o", "").await;
    server.wait_for_runs(1).await;
    server.command("<terminate/>").await;
    server.write("go", "");
    assert!(server.wait_for_exit().await.success());

    server.restart().await;
    assert_eq!((server.standing("o").await, server.ran().len()), ("succeeded at done".into(), 1));
}

#[tokio::test]
async fn a_step_that_an_abort_cuts_off_runs_again() {
    let mut server = Scene::simple(HOLD).start().await;
    server.add("o", "").await;
    server.wait_for_runs(1).await;
    server.command(r#"<modify_spooler cmd="abort_immediately"/>"#).await;
    server.wait_for_exit().await;

    server.write("go", "");
    server.restart().await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
    assert_eq!(server.ran(), ["o", "o"]);
}

#[tokio::test]
async fn service_request_posts_its_content() {
    let (sender, receiver) = (Scene::default().start().await, Scene::simple(NOTE).start().await);
    let content = r#"<content><add_order job_chain="c" id="posted"/></content>"#;
    sender
        .command(&format!(r#"<service_request url="{}">{content}</service_request>"#, receiver.url("/")))
        .await;
    assert_eq!(receiver.wait_for_runs(1).await, ["posted"]);
}
