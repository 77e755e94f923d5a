//! An order's way through its chain.

use crate::scene::{HOLD, NOTE, ORDER, Scene};

fn three_nodes(middle: &str) -> Scene {
    let nodes = format!(
        r#"<job_chain_node state="a" job="j"/><job_chain_node state="b" job="j" {middle}/>
           <job_chain_node state="c" job="j"/>"#
    );
    Scene::default().job("j", r#"order="yes""#, NOTE).chain("c", "", &nodes)
}

#[tokio::test]
async fn an_order_runs_from_its_state_through_its_end_state() {
    let server = three_nodes("").start().await;
    server.add("late", r#"state="b""#).await;
    server.add("short", r#"end_state="b""#).await;
    assert_eq!(server.wait_until_ended("late").await.steps(), ["b", "c"]);
    assert_eq!(server.wait_until_ended("short").await.steps(), ["a", "b"]);
}

#[tokio::test]
async fn delay_holds_an_arriving_order() {
    let server = three_nodes(r#"delay="600""#).start().await;
    server.add("o", "").await;
    let held = server.wait_for(r#"<show_history order="o"/>"#, "history/order[@state='b']").await;
    let wait = held.time(&format!("{ORDER}/@at")).duration_since(held.time(&format!("{ORDER}/@start_time")));
    assert_eq!(wait.as_mins(), 10);

    server.modify("o", r#"at="now""#).await;
    assert_eq!(server.wait_until_ended("o").await.steps(), ["a", "b", "c"]);
}

#[tokio::test]
async fn a_node_can_suspend_each_arriving_order() {
    let server = three_nodes(r#"suspend="yes""#).start().await;
    server.add("o", "").await;
    assert_eq!(server.wait_for_status("o", &["suspended"]).await.steps(), ["a"]);

    server.modify("o", r#"action="reset""#).await;
    server
        .wait_for(r#"<show_history order="o"/>"#, "history/order[@status='suspended']/history.entry[2]")
        .await;
    server.modify("o", r#"state="c" suspended="no""#).await;
    assert_eq!(server.wait_until_ended("o").await.steps(), ["a", "a", "c"]);
}

#[tokio::test]
async fn a_stopped_node_holds_orders_and_a_skipped_one_passes_them_on() {
    let server = three_nodes("").start().await;
    let set = |action| format!(r#"<job_chain_node.modify job_chain="c" state="b" action="{action}"/>"#);
    server.command(&set("stop")).await;
    server.add("o", "").await;
    server
        .wait_for(r#"<show_job_chain job_chain="c"/>"#, "*/job_chain_node[@state='b'][@action='stop']//order")
        .await;

    server.command(&set("next_state")).await;
    assert_eq!(server.wait_until_ended("o").await.steps(), ["a", "c"]);
    server.command(&set("process")).await;
    assert_eq!(server.run_order("c", &[]).await.steps(), ["a", "b", "c"]);
}

#[tokio::test]
async fn a_replacement_waits_for_the_step_of_the_order_that_it_replaces() {
    let server = Scene::default().job("j", r#"order="yes" tasks="5""#, HOLD).one_node("").start().await;
    let first = server.add("o", "").await.xpath("//order/@history_id");
    server.wait_for_runs(1).await;
    server.add("o", r#"title="second""#).await;
    server.settle().await;
    assert_eq!(server.standing("o").await, "queued at work");

    server.write("go", "");
    assert_eq!(server.wait_until_ended("o").await.xpath("//order[@status='succeeded']/@title"), "second");
    let replaced = server.command(&format!(r#"<show_order job_chain="c" history_id="{first}"/>"#)).await;
    assert_eq!(replaced.xpath("//order/@status"), "cancelled");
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
