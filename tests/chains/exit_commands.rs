//! `<commands on_exit_code>`.

use crate::scene::{NOTE, Scene};

#[tokio::test]
async fn one_block_runs_the_exact_one_before_signal_and_error() {
    let block = |on: &str| {
        format!(r#"<commands on_exit_code="{on}"><add_order job_chain="c" id="{on}"/></commands>"#)
    };
    let blocks = ["error", "signal", "success", "2 SIGTERM"].map(block).concat();
    let script = r#"#!/bin/sh
                    eval "$SCHEDULER_PARAM_END""#;
    let server =
        Scene::simple(NOTE).job_with("first", r#"stop_on_error="no""#, script, &blocks).start().await;
    let ends = ["exit 0", "exit 1", "exit 2", "kill -TERM $$", "kill -KILL $$"];
    for (count, end) in (1..).zip(ends) {
        let params = format!(r#"<params><param name="end" value="{end}"/></params>"#);
        server.command(&format!(r#"<start_job job="first">{params}</start_job>"#)).await;
        server.wait_for_runs(count).await;
    }
    assert_eq!(server.ran(), ["success", "error", "2 SIGTERM", "2 SIGTERM", "signal"]);
}

#[tokio::test]
async fn a_failing_command_does_not_stop_the_rest_and_parameters_are_copied() {
    let commands = r#"<commands on_exit_code="success">
          <remove_order job_chain="c" order="nobody"/>
          <add_order job_chain="c" id="next">
            <params><copy_params from="task"/><param name="own" value="3"/></params>
          </add_order></commands>"#;
    let scene =
        Scene::simple(NOTE).job_with("sub/first", "", "echo returned=2 > $SCHEDULER_RETURN_VALUES", commands);
    let server = scene.start().await;
    server
        .command(r#"<start_job job="sub/first"><params><param name="given" value="1"/></params></start_job>"#)
        .await;
    let next = server.wait_until_ended("next").await;
    assert_eq!(["given", "returned", "own"].map(|name| next.param(name)), ["1", "2", "3"]);
}

#[tokio::test]
async fn a_step_of_an_order_can_start_a_job_with_the_order_s_parameters() {
    let commands = r#"<commands on_exit_code="0">
          <start_job job="after"><params><copy_params from="order"/></params></start_job></commands>"#;
    let scene = Scene::default().job_with("j", r#"order="yes""#, "true", commands).one_node("");
    let server = scene.job("after", "", "echo $SCHEDULER_PARAM_COLOUR >> ran").start().await;
    server.add_order("c", &[("colour", "red")]).await;
    assert_eq!(server.wait_for_runs(1).await, ["red"]);
}

#[tokio::test]
async fn of_copied_and_written_parameters_the_last_wins() {
    let commands = r#"<commands on_exit_code="0"><start_job job="after"><params>
          <param name="before" value="written"/><copy_params from="order"/><param name="after" value="written"/>
        </params></start_job></commands>"#;
    let scene = Scene::default().job_with("j", r#"order="yes""#, "true", commands).one_node("");
    let server =
        scene.job("after", "", "echo $SCHEDULER_PARAM_BEFORE $SCHEDULER_PARAM_AFTER >> ran").start().await;
    server.add_order("c", &[("before", "copied"), ("after", "copied")]).await;
    assert_eq!(server.wait_for_runs(1).await, ["copied written"]);
}
