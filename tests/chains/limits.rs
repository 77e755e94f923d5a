//! What keeps work from starting, and who goes first.

use crate::scene::{HOLD, NOTE, Scene};
use crate::support::Server;

/// Starts the jobs in this order, and returns those that then run at the same time. In the end all run.
async fn running_together(server: &Server, jobs: &[&str]) -> Vec<String> {
    for job in jobs {
        server.start_job(job, "").await;
    }
    server.settle().await;
    let running = server.command("<show_jobs/>").await.xpath_all("//job[@state='running']/@name");
    server.write("go", "");
    server.wait_for_runs(jobs.len()).await;
    running
}

fn lock_users(uses: &[(&str, &str)]) -> Scene {
    let scene = Scene::default().file("l.lock.xml", r#"<lock max_non_exclusive="2"/>"#);
    uses.iter().fold(scene, |scene, (job, exclusive)| {
        scene.job_with(job, "", HOLD, &format!(r#"<lock.use lock="l" exclusive="{exclusive}"/>"#))
    })
}

#[tokio::test]
async fn a_queue_is_served_by_priority_and_then_by_arrival() {
    let server = Scene::simple(NOTE).start().await;
    server.command(r#"<job_chain.modify job_chain="c" state="stopped"/>"#).await;
    for (id, priority) in [("low", -1), ("early", 0), ("late", 0), ("high", 5)] {
        server.add(id, &format!(r#"priority="{priority}""#)).await;
    }
    server.command(r#"<job_chain.modify job_chain="c" state="running"/>"#).await;
    assert_eq!(server.wait_for_runs(4).await, ["high", "early", "late", "low"]);
}

#[tokio::test]
async fn max_orders_counts_orders_that_have_begun_and_not_ended() {
    let nodes = r#"<job_chain_node state="a" job="j"/><job_chain_node state="b" job="j" suspend="yes"/>"#;
    let scene = Scene::default().job("j", r#"order="yes" tasks="5""#, NOTE);
    let server = scene.chain("c", r#"max_orders="1""#, nodes).start().await;
    server.add("first", "").await;
    server.add("second", "").await;
    server.wait_for_status("first", &["suspended"]).await;
    server.settle().await;
    assert_eq!(server.standing("second").await, "queued at a");

    server.modify("first", r#"suspended="no""#).await;
    assert_eq!(server.wait_for_runs(3).await, ["first", "first", "second"]);
}

#[tokio::test]
async fn tasks_limits_a_job_across_chains() {
    let scene = Scene::default().job("j", r#"order="yes" tasks="2""#, HOLD).one_node("");
    let server = scene.chain("other", "", r#"<job_chain_node state="a" job="j"/>"#).start().await;
    for chain in ["c", "other", "c", "other"] {
        server.add_order(chain, &[]).await;
    }
    server.settle().await;
    let job = server.command(r#"<show_job job="j"/>"#).await;
    assert_eq!(job.xpath("concat(//tasks/@count, ' of ', //order_queue/@length)"), "2 of 4");
}

#[tokio::test]
async fn an_exclusive_lock_has_one_holder() {
    let server = lock_users(&[("a", "yes"), ("b", "yes"), ("c", "no")]).start().await;
    assert_eq!(running_together(&server, &["a", "b", "c"]).await, ["a"]);
}

#[tokio::test]
async fn a_shared_lock_has_at_most_its_number_of_holders() {
    let server = lock_users(&[("a", "no"), ("b", "no"), ("c", "no")]).start().await;
    assert_eq!(running_together(&server, &["a", "b", "c"]).await, ["a", "b"]);
}

#[tokio::test]
async fn a_waiting_exclusive_request_goes_before_later_sharers() {
    let server = lock_users(&[("a", "no"), ("b", "yes"), ("c", "no")]).start().await;
    assert_eq!(running_together(&server, &["a", "b", "c"]).await, ["a"]);
    assert_eq!(server.ran(), ["a", "b", "c"]);
}

#[tokio::test]
async fn a_process_class_limits_its_jobs_and_serves_the_higher_priority_first() {
    let scene = Scene::default().file("few.process_class.xml", r#"<process_class max_processes="1"/>"#);
    let scene = [("a", 0), ("b", 0), ("c", 9)].iter().fold(scene, |scene, (job, priority)| {
        scene.job(job, &format!(r#"process_class="few" priority="{priority}""#), HOLD)
    });
    let server = scene.start().await;
    assert_eq!(running_together(&server, &["a", "b", "c"]).await, ["a"]);
    assert_eq!(server.ran(), ["a", "c", "b"]);
}

#[tokio::test]
async fn work_waits_for_a_lock_that_does_not_exist_yet() {
    let server = Scene::default().job_with("j", "", NOTE, r#"<lock.use lock="l"/>"#).start().await;
    let task = server.start_job("j", "").await;
    server.settle().await;
    assert_eq!(server.command(&format!(r#"<show_task id="{task}"/>"#)).await.xpath("//task/@state"), "none");

    server.write("live/l.lock.xml", "<lock/>");
    server.command("<check_folders/>").await;
    server.wait_for_task(&task).await;
}
