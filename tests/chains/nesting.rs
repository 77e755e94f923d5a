//! Chains whose nodes lead through other chains.

use crate::scene::{NOTE, Scene};

/// The chain `c` leads through `inner`, which runs one step and then comes to an end node with these attributes.
fn around_inner(outer_nodes: &str, inner_end: &str) -> Scene {
    let inner = format!(r#"<job_chain_node state="a" job="j"/><job_chain_node.end state="z" {inner_end}/>"#);
    Scene::default().job("j", r#"order="yes""#, NOTE).chain("inner", "", &inner).chain("c", "", outer_nodes)
}

#[tokio::test]
async fn the_last_step_of_an_inner_chain_decides_the_outer_way() {
    let outer = r#"<job_chain_node.job_chain state="one" job_chain="first" next_state="two" error_state="broken"/>
                   <job_chain_node.job_chain state="two" job_chain="second" next_state="done" error_state="broken"/>"#;
    let script =
        r#"echo "seen=$SCHEDULER_PARAM_SEEN+" > $SCHEDULER_RETURN_VALUES; exit $SCHEDULER_PARAM_CODE"#;
    let scene = Scene::default()
        .job("j", r#"order="yes" stop_on_error="no""#, script)
        .chain("first", "", r#"<job_chain_node state="a" job="j" error_state="broken"/>"#)
        .chain("second", "", r#"<job_chain_node state="b" job="j" error_state="broken"/>"#);
    let server = scene.chain("outer", "", outer).start().await;

    let whole = server.run_order("outer", &[("code", "0")]).await;
    assert_eq!(whole.steps(), ["a", "b"]);
    assert_eq!((whole.standing(), whole.param("seen")), ("succeeded at done".into(), "++".into()));
    let failed = server.run_order("outer", &[("code", "1")]).await;
    assert_eq!((failed.standing(), failed.steps()), ("failed at broken".into(), vec!["a".into()]));
}

#[tokio::test]
async fn an_id_is_unique_across_connected_chains() {
    let outer = r#"<job_chain_node.job_chain state="one" job_chain="c"/>"#;
    let server = Scene::simple(NOTE).chain("outer", "", outer).start().await;
    server.command(r#"<add_order job_chain="outer" id="o" suspended="yes"/>"#).await;
    assert_eq!(server.error_code(r#"<add_order job_chain="c" id="o" replace="no"/>"#).await, "SCHEDULER-186");
}

#[tokio::test]
async fn an_inner_end_node_can_fail_the_order_and_a_retry_enters_that_chain_again() {
    let outer = r#"<job_chain_node.job_chain state="one" job_chain="inner" error_state="broken"/>"#;
    let server = around_inner(outer, r#"outcome="failure""#).start().await;
    server.add("o", "").await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "failed at broken");
    server.command(r#"<retry_order job_chain="c" order="o"/>"#).await;
    assert_eq!(server.wait_until_ended("o").await.steps(), ["a", "a"]);
}

#[tokio::test]
async fn an_inner_chain_that_succeeds_does_not_undo_an_earlier_failure() {
    let outer = r#"<job_chain_node state="first" job="bad" next_state="done" error_state="tidy"/>
                   <job_chain_node.job_chain state="tidy" job_chain="inner" next_state="broken"/>"#;
    let scene = around_inner(outer, r#"outcome="success""#).job("bad", r#"stop_on_error="no""#, "exit 1");
    assert_eq!(scene.start().await.run_order("c", &[]).await.standing(), "failed at broken");
}

#[tokio::test]
async fn an_outer_node_can_be_stopped_and_can_suspend_and_route() {
    let outer = r#"<job_chain_node.job_chain state="one" job_chain="inner" suspend="yes">
                     <route to="broken"><when param="order.id" value="o"/></route>
                   </job_chain_node.job_chain>"#;
    let server = around_inner(outer, "").start().await;
    let set = |action| format!(r#"<job_chain_node.modify job_chain="c" state="one" action="{action}"/>"#);
    server.command(&set("stop")).await;
    server.add("o", "").await;
    server.settle().await;
    assert_eq!(server.standing("o").await, "queued at one");

    server.command(&set("process")).await;
    assert_eq!(server.wait_for_status("o", &["suspended"]).await.standing(), "suspended at a");
    server.command(r#"<retry_order job_chain="c" order="o"/>"#).await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at broken");
}
