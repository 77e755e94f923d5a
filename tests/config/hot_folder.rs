//! The files of the hot folder, and what their names mean.

use std::os::unix::fs::symlink;

use crate::support::{Folder, Setup};
use crate::{assert_problems, chain_of, check, marking_job, param, seen};

#[test]
fn every_kind_of_file_is_read() {
    let job = r#"<job process_class="few"><lock.use lock="db"/><set/><run_time schedule="nightly"/></job>"#;
    let output = check(
        "",
        &[
            ("live/a/work.job.xml", job),
            ("live/a/flow.job_chain.xml", &chain_of(r#"name="flow""#, "WORK")),
            ("live/a/flow,daily.order.xml", r#"<order job_chain="/a/flow" id="daily"><run_time/></order>"#),
            ("live/a/db.lock.xml", "<lock/>"),
            ("live/a/few.process_class.xml", r#"<process_class max_processes="2"/>"#),
            ("live/a/nightly.schedule.xml", r#"<schedule><period single_start="2:00"/></schedule>"#),
            ("live/.git/broken.job.xml", "<"),
            ("live/a/.#work.job.xml", "<"),
            ("live/a/work.job.xml~", "<"),
        ],
    );
    assert_problems(&output, &[]);
    let runs = "Runs: 1 job chain, 1 job, 1 order, 1 lock, 1 process class, 1 schedule\n";
    assert!(output.stdout.starts_with(runs), "{}", output.stdout);
}

#[test]
fn a_file_whose_name_disagrees_with_it_is_named() {
    let job = marking_job("", "1");
    let files = [
        ("live/a.job.xml", &*marking_job(r#"name="b""#, "1")),
        ("live/b.lock.xml", &job),
        ("live/c.order.xml", "<order/>"),
        ("live/d.jobchain.xml", "<job_chain/>"),
        ("live/main.job.xml", &job),
    ];
    assert_problems(
        &check(&format!("<jobs>{}</jobs>", marking_job(r#"name="Main""#, "1")), &files),
        &[
            ("live/a.job.xml:1: error[bad-value]", "the file's name says `a`"),
            ("live/b.lock.xml:1: error[syntax]", "calls for <lock>"),
            ("live/c.order.xml:1: error[syntax]", "CHAIN,ID.order.xml"),
            ("live/d.jobchain.xml:1: warning[unknown-name]", "`d.job_chain.xml`"),
            ("live/main.job.xml:1: error[conflict]", "scheduler.xml:1"),
        ],
    );
}

#[test]
fn a_link_back_up_is_skipped() {
    let folder = Folder::default();
    folder.configure("");
    folder.write("live/a/db.lock.xml", "<lock/>");
    symlink("..", folder.path("live/a/up")).unwrap();
    assert_problems(&folder.cli(&["check"]), &[("live/a/up:1: warning[conflict]", "leads back")]);
}

#[tokio::test]
async fn the_hot_folder_can_be_elsewhere() {
    let setup = Setup::new(r#"<spooler><config configuration_directory="objects"/></spooler>"#)
        .file("objects/mark.job.xml", marking_job("", "found"))
        .file("objects/flow.job_chain.xml", chain_of("", "mark"));
    assert_eq!(seen(&setup.start().await, "flow").await, "found");
}

#[tokio::test]
async fn included_parameters_are_chosen_by_node() {
    let job = r#"<job order="yes"><params>
          <include live_file="/shared.xml" node="/stages/stage[@name='test']/param"/>
        </params><set><param name="seen" value="${host}"/></set></job>"#;
    let stages = r#"<stages><stage name="test"><param name="host" value="t1"/></stage>
        <stage name="live"><param name="host" value="l1"/></stage></stages>"#;
    let setup = Setup::new("")
        .file("live/shared.xml", stages)
        .file("live/a/mark.job.xml", job)
        .file("live/a/flow.job_chain.xml", chain_of("", "mark"));
    assert_eq!(seen(&setup.start().await, "a/flow").await, "t1");
}

#[tokio::test]
async fn a_permanent_order_follows_its_file() {
    let order =
        |value| format!(r#"<order><params><param name="a" value="{value}"/></params><run_time/></order>"#);
    let server = Setup::new("")
        .file("live/mark.job.xml", marking_job("", "1"))
        .file("live/flow.job_chain.xml", chain_of("", "mark"))
        .file("live/flow,daily.order.xml", order("old"))
        .start()
        .await;
    assert_eq!(param(&server.wait_for_status("daily", &["queued"]).await, "a"), "old");

    server.write("live/flow,daily.order.xml", order("new"));
    crate::support::until("the new order", async || param(&server.history("daily").await, "a") == "new")
        .await;
}
