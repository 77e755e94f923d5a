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
async fn a_second_replacement_waits_too_after_the_first_was_cancelled() {
    let server = Scene::default().job("j", r#"order="yes" tasks="5""#, HOLD).one_node("").start().await;
    server.add("o", "").await;
    server.wait_for_runs(1).await;
    server.add("o", "").await;
    server.command(r#"<cancel_order job_chain="c" order="o"/>"#).await;
    server.add("o", "").await;
    server.settle().await;
    assert_eq!(server.standing("o").await, "queued at work");

    server.write("go", "");
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}

#[tokio::test]
async fn a_replaced_order_cannot_be_retried_beside_its_replacement() {
    let server = Scene::simple(NOTE).start().await;
    let first = server.add("o", r#"at="never""#).await.xpath("//order/@history_id");
    server.add("o", r#"at="never""#).await;
    let retry = format!("/api/orders/o/retry?history_id={first}");
    server.post_as(&retry, "application/json", "").await.expect_status(409).expect_text("in use");
}
