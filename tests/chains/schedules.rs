//! Jobs and orders that start by themselves.

use jiff::{SignedDuration, Timestamp};

use crate::scene::{HOLD, NOTE, Scene};
use crate::support::until;

const SHOW_ORDER: &str = r#"<show_order job_chain="c" order="p" what="payload"/>"#;

#[tokio::test]
async fn a_repeating_job_starts_again_after_each_run() {
    let server = Scene::default().job_with("j", "", NOTE, r#"<run_time repeat="1"/>"#).start().await;
    let history = server.wait_for(r#"<show_history job="j" next="2"/>"#, "history/history.entry[2]").await;
    assert_eq!(history.xpath("//history.entry/@cause"), "period_repeat");
    assert!(history.time("//history.entry[2]/@start_time") > history.time("//history.entry[1]/@end_time"));
}

#[tokio::test]
async fn once_starts_a_job_when_it_is_loaded_and_an_empty_run_time_never_does() {
    let scene = Scene::default().job_with("once", "", NOTE, r#"<run_time once="yes"/>"#);
    let server = scene.job_with("idle", "", NOTE, "<run_time/>").start().await;
    server.wait_for(r#"<show_history job="once"/>"#, "history/*[@cause='period_once'][@end_time]").await;
    server.command("<check_folders/>").await;
    server.settle().await;
    assert_eq!(server.ran(), ["once"]);
}

#[tokio::test]
async fn a_coming_start_is_shown_but_is_no_queued_task() {
    let run_time = |year| format!(r#"<run_time time_zone="UTC"><at at="{year}-01-01 08:00"/></run_time>"#);
    let server = Scene::default().job_with("j", "", NOTE, &run_time(2098)).start().await;
    let job = server.command(r#"<show_job job="j"/>"#).await;
    assert_eq!(
        job.xpath("concat(//job/@next_start_time, ' ', //queued_tasks/@length)"),
        "2098-01-01T08:00:00.000Z 0"
    );

    server.command(&format!(r#"<modify_job job="j">{}</modify_job>"#, run_time(2099))).await;
    let job = server.command(r#"<show_job job="j" what="run_time"/>"#).await;
    assert_eq!(
        job.xpath("//job[run_time/at/@at='2099-01-01 08:00']/@next_start_time"),
        "2099-01-01T08:00:00.000Z"
    );
}

#[tokio::test]
async fn orders_wait_for_their_job_s_window() {
    let closed = r#"<run_time><date date="2099-01-01"/></run_time>"#;
    let server = Scene::default().job_with("j", r#"order="yes""#, NOTE, closed).one_node("").start().await;
    server.add("o", "").await;
    server.settle().await;
    assert_eq!(server.standing("o").await, "queued at work");

    server.command(r#"<modify_job job="j"><run_time/></modify_job>"#).await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}

#[tokio::test]
async fn a_permanent_order_with_no_run_time_starts_at_once_and_then_waits() {
    let server = Scene::simple(NOTE).file("c,p.order.xml", "<order/>").start().await;
    server.wait_for_runs(1).await;
    server.wait_for(SHOW_ORDER, "order[@order_source_type='Permanent'][@state='work'][not(@touched)]").await;
    server.settle().await;
    assert_eq!(server.ran(), ["p"]);
    assert_eq!(server.command(SHOW_ORDER).await.xpath("//order/file_based/@file"), "c,p.order.xml");
}

#[tokio::test]
async fn a_permanent_order_keeps_changed_parameters_unless_that_is_turned_off() {
    let forget =
        r#"<params><param name="scheduler.order.keep_order_content_on_reschedule" value="false"/></params>"#;
    for (settings, kept) in [("", "changed"), (forget, "first")] {
        let order = r#"<order><params><param name="v" value="first"/></params><run_time/></order>"#;
        let scene =
            Scene::with(settings).job("j", "", &format!("{NOTE}; echo v=changed > $SCHEDULER_RETURN_VALUES"));
        let server = scene.one_node("").file("c,p.order.xml", order).start().await;
        server.settle().await;
        assert_eq!(server.standing("p").await, "queued at work");

        server.modify("p", r#"at="now""#).await;
        server.wait_for_runs(1).await;
        assert_eq!(server.wait_for(SHOW_ORDER, "order[not(@touched)]").await.param("v"), kept);
    }
}

#[tokio::test]
async fn an_added_order_repeats_by_its_run_time_until_it_is_removed() {
    let server = Scene::simple(NOTE).start().await;
    server.command(r#"<add_order job_chain="c" id="p"><run_time absolute_repeat="1"/></add_order>"#).await;
    server.wait_for_runs(2).await;
    server.command(r#"<remove_order job_chain="c" order="p"/>"#).await;
    server.wait_for(r#"<show_job_chain job_chain="c"/>"#, "job_chain[@orders=0]").await;
}

#[tokio::test]
async fn starts_that_were_missed_while_down_run_once() {
    let mut server = Scene::simple(NOTE).job("nightly", "", NOTE).start().await;
    let first = Timestamp::now() + SignedDuration::from_secs(3);
    let times = [0, 200, 400].map(|later| first + SignedDuration::from_millis(later));
    let starts = times.map(|time| format!(r#"<at at="{}"/>"#, time.strftime("%F %T%.3f"))).concat();
    let run_time = format!(r#"<run_time time_zone="UTC">{starts}</run_time>"#);
    server.write("live/c,p.order.xml", format!("<order>{run_time}</order>"));
    server.write(
        "live/nightly.job.xml",
        format!(r#"<job><script language="shell">{NOTE}</script>{run_time}</job>"#),
    );
    server.command("<check_folders/>").await;
    server.kill();
    assert!(server.ran().is_empty());

    until("the starts to have passed", async || Timestamp::now() > times[2]).await;
    server.restart().await;
    server.wait_for(r#"<show_history job="nightly"/>"#, "history/*[@end_time][@cause='period_single']").await;
    server.wait_for(r#"<show_history job="j"/>"#, "history/*[@end_time]").await;
    server.settle().await;
    let state = server.command("<show_state what='task_history'/>").await;
    assert_eq!(state.xpath_all("//job[@name!='bystander']//history.entry/@job_name"), ["j", "nightly"]);
}

#[tokio::test]
async fn a_repeating_order_whose_nodes_are_all_skipped_waits_for_each_start() {
    let server = Scene::simple(NOTE).start().await;
    server.command(r#"<job_chain_node.modify job_chain="c" state="work" action="next_state"/>"#).await;
    server.command(r#"<add_order job_chain="c" id="p"><run_time absolute_repeat="1"/></add_order>"#).await;
    server
        .wait_for(r#"<show_job_chain job_chain="c" what="order_history"/>"#, "*/order_history/order[2]")
        .await;
    assert!(server.ran().is_empty());
}

#[tokio::test]
async fn the_next_run_follows_a_file_that_changed_during_the_last_step() {
    let run_time = |year| format!(r#"<run_time time_zone="UTC"><at at="{year}-01-01 08:00"/></run_time>"#);
    let order = |year| format!("<order>{}</order>", run_time(year));
    let scene = Scene::default().job("j", r#"order="yes" tasks="2""#, HOLD).one_node("");
    let server =
        scene.file("c,p.order.xml", &order(2098)).file("c,gone.order.xml", &order(2098)).start().await;
    for id in ["p", "gone"] {
        server.modify(id, r#"at="now""#).await;
    }
    server.wait_for_runs(2).await;
    server.write("live/c,p.order.xml", order(2099));
    std::fs::remove_file(server.path("live/c,gone.order.xml")).unwrap();
    server.command("<check_folders/>").await;
    server.settle().await;

    server.write("go", "");
    server.wait_until_ended("gone").await;
    let next = server.wait_for(SHOW_ORDER, "order[not(@touched)]").await;
    assert_eq!(next.xpath("//order/@next_start_time"), "2099-01-01T08:00:00.000Z");
}

#[tokio::test]
async fn an_order_that_was_reset_follows_its_file_at_once() {
    let order = |year| {
        format!(r#"<order><run_time time_zone="UTC"><at at="{year}-01-01 08:00"/></run_time></order>"#)
    };
    let scene = Scene::default()
        .job("j", r#"order="yes" stop_on_error="no""#, "exit 1")
        .one_node(r#"on_error="suspend""#);
    let server =
        scene.file("c,p.order.xml", &order(2098)).file("c,gone.order.xml", &order(2098)).start().await;
    for id in ["p", "gone"] {
        server.modify(id, r#"at="now""#).await;
        server.wait_for_status(id, &["suspended"]).await;
        server.modify(id, r#"action="reset""#).await;
    }
    server.write("live/c,p.order.xml", order(2099));
    std::fs::remove_file(server.path("live/c,gone.order.xml")).unwrap();
    server.command("<check_folders/>").await;

    let gone = server.wait_for_status("gone", &["cancelled"]).await;
    assert_eq!(gone.xpath("count(//history.entry)"), "1");
    assert_eq!(
        server.command(SHOW_ORDER).await.xpath("//order/@next_start_time"),
        "2099-01-01T08:00:00.000Z"
    );
}
