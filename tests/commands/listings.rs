//! The commands that list jobs, chains and the whole gateway.

use crate::scene::{HOLD, NOTE, Scene};

fn with_folders() -> Scene {
    Scene::simple(NOTE).job("a/inner", "", NOTE).job("a/b/deep", "", NOTE).job("ab/other", "", NOTE)
}

#[tokio::test]
async fn show_jobs_has_the_root_folder_and_show_state_has_all() {
    let server = with_folders().start().await;
    for (command, jobs) in [
        ("<show_jobs/>", &["/bystander", "/j"][..]),
        ("<show_state/>", &["/a/b/deep", "/a/inner", "/ab/other", "/bystander", "/j"]),
        (r#"<show_state path="/A"/>"#, &["/a/b/deep", "/a/inner"]),
        (r#"<show_state path="a" what="no_subfolders"/>"#, &["/a/inner"]),
        (r#"<show_state subsystems="order lock"/>"#, &[]),
        (r#"<show_state what="none"/>"#, &[]),
    ] {
        assert_eq!(server.command(command).await.xpath_all("//jobs/job/@path"), jobs, "{command}");
    }
    assert_eq!(
        server.command("<show_job_chains/>").await.xpath_all("//job_chain_node/@state"),
        ["work", "done", "broken"]
    );
}

#[tokio::test]
async fn folders_come_as_a_tree() {
    let server = with_folders().start().await;
    let tree = server.command(r#"<show_state what="folders"/>"#).await;
    assert_eq!(
        tree.xpath("//state/folder/folders/folder[@name='a']/folders/folder/jobs/job/@path"),
        "/a/b/deep"
    );
    let level = server.command(r#"<show_state what="folders no_subfolders" path="/a"/>"#).await;
    assert_eq!(level.xpath_all("//folder/@path | //job/@path"), ["/a", "/a/inner", "/a/b"]);
}

#[tokio::test]
async fn a_chain_lists_its_queue_and_its_history() {
    let server = Scene::simple(NOTE).start().await;
    for id in ["older", "newer"] {
        server.add(id, "").await;
        server.wait_until_ended(id).await;
    }
    server.add("waiting", r#"at="2099-01-01 08:00Z""#).await;

    let chain = server.command(r#"<show_job_chain job_chain="/C" what="order_history"/>"#).await;
    assert_eq!(chain.xpath_all("//order_history/order[@end_time]/@id"), ["newer", "older"]);
    assert_eq!(
        chain.xpath("//job_chain[@orders=1]/*[@job='/j']/order_queue[@length=1]/order/@id"),
        "waiting"
    );
    assert_eq!(chain.xpath("//order_queue/@next_start_time"), "2099-01-01T08:00:00.000Z");
}

#[tokio::test]
async fn a_listing_is_bounded_and_still_counts_everything() {
    let server = Scene::simple(NOTE).start().await;
    server
        .command(&format!("<commands>{}</commands>", r#"<add_order job_chain="c" at="never"/>"#.repeat(1005)))
        .await;
    for (most, listed) in [("3", "3"), ("999999", "1000")] {
        let chain = server.command(&format!(r#"<show_job_chain job_chain="c" max_orders="{most}"/>"#)).await;
        assert_eq!([chain.xpath("count(//order)"), chain.xpath("//order_queue/@length")], [listed, "1005"]);
    }
}

#[tokio::test]
async fn the_state_shows_running_work_and_what_it_holds() {
    let scene = Scene::default().job_with("j", r#"order="yes""#, HOLD, r#"<lock.use lock="l"/>"#);
    let server = scene.one_node("").file("l.lock.xml", "<lock/>").start().await;
    server.add("o", "").await;
    server.wait_for_runs(1).await;

    let state = server.command("<show_state/>").await;
    assert_eq!(state.xpath("//job[@state='running']/tasks/task[@pid]/order/@id"), "o");
    assert_eq!(state.xpath("//lock[@is_free='no']//lock.holder/@job"), "/j");
    assert_eq!(state.xpath("//process_class[@max_processes=30]/@processes"), "1");
    assert_eq!(state.xpath("//job_chain/@running_orders"), "1");
    assert_eq!(state.xpath("//state[@state='running']/@pid"), server.pid().to_string());
}

#[tokio::test]
async fn a_broken_file_shows_its_error_and_no_answer_has_a_path() {
    let scene = Scene::simple(NOTE)
        .file("new.job.xml", r#"<job><script language="shell"><include file="x"/></script></job>"#);
    let server = scene.start().await;
    server.write("live/j.job.xml", "<job>");
    server.command("<check_folders/>").await;

    let state = server.command(r#"<show_state what="all!"/>"#).await;
    assert_eq!(state.xpath_all("//jobs/job[file_based/ERROR]/@state"), ["pending", "not_initialized"]);
    assert!(!state.text().contains(server.path("").to_str().unwrap()), "{}", state.text());
}

#[tokio::test]
async fn a_job_counts_its_steps_and_a_log_names_its_levels() {
    let server =
        Scene::default().job("j", r#"stop_on_error="no""#, "echo first; echo last; exit 3").one_node("");
    let server = server.start().await;
    for id in ["a", "b"] {
        server.add(id, "").await;
        server.wait_until_ended(id).await;
    }
    let state = server.command("<show_state/>").await;
    assert_eq!(state.xpath("//job[@path='/j'][@all_tasks=2][@all_steps=2]/@state_text"), "first");

    let order = server.command(r#"<show_order job_chain="c" order="a" what="log"/>"#).await;
    let attributes =
        ["level", "highest_level", "last_info"].map(|name| order.xpath(&format!("//log/@{name}")));
    assert_eq!(attributes, ["info", "error", "last"]);
    assert!(order.xpath("//log/@last_error").starts_with("SCHEDULER-280"), "{}", order.text());
}
