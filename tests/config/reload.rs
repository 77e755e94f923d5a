//! Saved changes reach a running gateway.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Server, Setup, until};
use crate::{chain_of, marking_job, param, seen};

fn with_flow(config: &str) -> Setup {
    Setup::new(config).file("live/flow.job_chain.xml", chain_of("", "mark"))
}

async fn marking(value: &str) -> Server {
    with_flow("").file("live/mark.job.xml", marking_job("", value)).start().await
}

async fn until_seen(server: &Server, value: &str) {
    until(&format!("the job to say `{value}`"), async || seen(server, "flow").await == value).await;
}

fn jobs(value: &str) -> String {
    format!("<jobs>{}</jobs>", marking_job(r#"name="mark""#, value))
}

#[tokio::test]
async fn a_file_is_reloaded_however_it_is_saved() {
    let server = marking("1").await;
    let file = server.path("live/mark.job.xml");

    fs::write(&file, marking_job("", "2")).unwrap();
    until_seen(&server, "2").await;

    server.write("live/mark.job.xml", marking_job("", "3"));
    until_seen(&server, "3").await;

    fs::rename(&file, server.path("live/mark.job.xml~")).unwrap();
    fs::write(&file, marking_job("", "4")).unwrap();
    until_seen(&server, "4").await;
}

#[tokio::test]
async fn new_folders_are_watched_and_removed_files_are_forgotten() {
    let server = Server::start("").await;
    let has_chain = async || {
        server.try_command(r#"<show_job_chain job_chain="a/b/flow"/>"#).await.xpath("//job_chain/@path")
    };

    server.write("live/a/b/flow.job_chain.xml", chain_of("", "mark"));
    until("the chain", async || has_chain().await == "/a/b/flow").await;
    let waiting = server.add_order("a/b/flow", &[]).await;
    server.write("live/a/b/mark.job.xml", marking_job("", "late"));
    assert_eq!(param(&server.wait_until_ended(&waiting).await, "seen"), "late");

    fs::rename(server.path("live/a"), server.path("moved")).unwrap();
    until("the chain to go", async || has_chain().await.is_empty()).await;
}

#[tokio::test]
async fn swapping_a_link_deploys_a_release() {
    let setup = Setup::new("");
    for release in ["1", "2"] {
        setup.folder.write(&format!("releases/{release}/flow.job_chain.xml"), chain_of("", "mark"));
        setup.folder.write(&format!("releases/{release}/mark.job.xml"), marking_job("", release));
    }
    symlink("releases/1", setup.folder.path("live")).unwrap();
    let server = setup.start().await;
    assert_eq!(seen(&server, "flow").await, "1");

    symlink("releases/2", server.path("next")).unwrap();
    fs::rename(server.path("next"), server.path("live")).unwrap();
    until_seen(&server, "2").await;

    server.write("releases/2/mark.job.xml", marking_job("", "patched"));
    until_seen(&server, "patched").await;
}

#[tokio::test]
async fn the_main_file_its_bases_and_includes_are_reloaded() {
    let base = |content: &str| format!("<spooler><config>{content}</config></spooler>");
    let server =
        with_flow(r#"<base file="parts/base.xml"/>"#).file("parts/base.xml", base(&jobs("1"))).start().await;

    server.write("parts/base.xml", base(&jobs("2")));
    until_seen(&server, "2").await;

    server.write("values/p.xml", r#"<params><param name="p" value="3"/></params>"#);
    server.configure(&format!(r#"<params><include file="values/p.xml"/></params>{}"#, jobs("${p}")));
    until_seen(&server, "3").await;

    server.write("values/p.xml", r#"<params><param name="p" value="4"/></params>"#);
    until_seen(&server, "4").await;
}

#[tokio::test]
async fn a_file_that_was_missing_is_noticed_when_it_appears() {
    let job = r#"<job order="yes"><params><include file="later/p.xml"/></params><set><param name="seen" value="${p}"/></set></job>"#;
    let server = with_flow("").file("live/mark.job.xml", job).start().await;
    let waiting = server.add_order("flow", &[]).await;

    server.write("later/p.xml", r#"<params><param name="p" value="here"/></params>"#);
    assert_eq!(param(&server.wait_until_ended(&waiting).await, "seen"), "here");
}

#[tokio::test]
async fn a_stylesheet_is_reloaded_when_a_file_that_it_imports_changes() {
    let stylesheet = |body: &str| {
        format!(
            r#"<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">{body}</xsl:stylesheet>"#
        )
    };
    let answer = |word| {
        let content = format!("<service_response><content><word>{word}</word></content></service_response>");
        stylesheet(&format!(r#"<xsl:template match="/">{content}</xsl:template>"#))
    };
    let server = Setup::new(
        r#"<http_server><web_service url_path="/s" request_xslt_stylesheet="in.xslt"/></http_server>"#,
    )
    .file("in.xslt", stylesheet(r#"<xsl:import href="lib/answer.xslt"/>"#))
    .file("lib/answer.xslt", answer("old"))
    .start()
    .await;
    assert_eq!(server.post("/s", "<a/>").await.xpath("/word"), "old");

    server.write("lib/answer.xslt", answer("new"));
    until("the new stylesheet", async || server.post("/s", "<a/>").await.xpath("/word") == "new").await;
}

#[tokio::test]
async fn a_broken_file_leaves_its_last_good_version_running_and_shows_its_error() {
    let server = marking("good").await;
    let error =
        async || server.command(r#"<show_job job="mark"/>"#).await.xpath("//job/file_based/ERROR/@text");

    for (broken, cause) in
        [("<job><set>".to_owned(), "correct the XML"), (marking_job(r#"tasks="x""#, "bad"), "tasks")]
    {
        server.write("live/mark.job.xml", broken);
        until("the error", async || error().await.contains(cause)).await;
        assert_eq!(seen(&server, "flow").await, "good");
    }
    server.wait_for_log("mark.job.xml:1: error[bad-value]").await;

    server.write("live/mark.job.xml", marking_job("", "mended"));
    until_seen(&server, "mended").await;
    assert_eq!(error().await, "");
}

#[tokio::test]
async fn a_misspelt_element_does_not_remove_the_job_that_it_was() {
    let server = with_flow(&jobs("good")).start().await;
    server.configure(&jobs("bad").replace("<job ", "<jbo ").replace("</job>", "</jbo>"));
    server.wait_for_log("<jbo>").await;
    server.command("<check_folders/>").await;
    assert_eq!(seen(&server, "flow").await, "good");
}

#[tokio::test]
async fn broken_access_rules_leave_the_old_ones_in_force_and_the_hot_folder_live() {
    let security =
        |level| format!(r#"<security><allowed_host host="127.0.0.1" level="{level}"/></security>"#);
    let server = with_flow(&security("info")).start().await;

    server.configure(&security("all").replace("security", "securty"));
    server.wait_for_log("<securty>").await;
    server.write("live/mark.job.xml", marking_job("", "1"));
    until("the job", async || {
        server.try_command(r#"<show_job job="mark"/>"#).await.xpath("//job/@path") == "/mark"
    })
    .await;

    let refusal = server.try_command(r#"<add_order job_chain="flow"/>"#).await;
    assert_eq!(refusal.xpath("//ERROR/@code"), "SCHEDULER-121");
}

#[tokio::test]
async fn check_folders_returns_with_the_change_in_force() {
    let server = marking("0").await;
    for value in ["1", "2", "3", "4", "5"] {
        fs::write(server.path("live/mark.job.xml"), marking_job("", value)).unwrap();
        server.command("<check_folders/>").await;
        assert_eq!(seen(&server, "flow").await, value);
    }
}

#[tokio::test]
async fn a_changed_schedule_reaches_the_jobs_that_use_it() {
    let schedule = |year| format!(r#"<schedule><at at="{year}-06-15 12:00"/></schedule>"#);
    let server = Setup::new(r#"<jobs><job name="late"><set/><run_time schedule="once"/></job></jobs>"#)
        .file("live/once.schedule.xml", schedule(2035))
        .start()
        .await;
    for year in [2035, 2036] {
        server.write("live/once.schedule.xml", schedule(year));
        let next_start =
            async || server.command(r#"<show_job job="late"/>"#).await.xpath("//job/@next_start_time");
        until("the next start", async || next_start().await.starts_with(&year.to_string())).await;
    }
}

#[tokio::test]
async fn an_order_in_flight_survives_a_reload_of_its_job_and_chain() {
    let held = r#"<job name="hold" order="yes"><script language="shell">
        echo yes > @HOME@/begun; until [ -e @HOME@/go ]; do sleep 0.05; done</script></job>"#;
    let chain = |rest| format!(r#"<job_chain><job_chain_node state="hold" job="hold"/>{rest}</job_chain>"#);
    let server =
        Setup::new(&format!("<jobs>{held}</jobs>")).file("live/flow.job_chain.xml", chain("")).start().await;
    let order = server.add_order("flow", &[]).await;
    server.wait_for_file("begun").await;

    server.configure(&format!(
        r#"<jobs><job name="hold"><set/></job>{}</jobs>"#,
        marking_job(r#"name="mark""#, "new")
    ));
    server.write("live/flow.job_chain.xml", chain(r#"<job_chain_node state="added" job="mark"/>"#));
    server.command("<check_folders/>").await;
    server.write("go", "");

    let history = server.wait_until_ended(&order).await;
    assert_eq!(history.xpath("//history/order/@status"), "succeeded");
    assert_eq!(history.xpath("count(//history.entry[@job_name='hold'])"), "1");
}

#[test]
fn a_file_that_was_new_when_it_was_read_is_reloaded_only_if_it_changes() {
    let folder = crate::support::Folder::default();
    folder.configure(&jobs("1"));
    let live = jobgate::config::Live::load(&folder.path("scheduler.xml"), &folder.path("data")).ok().unwrap();
    let reloads = live.subscribe();
    live.rescan();
    assert!(!reloads.has_changed().unwrap());
    folder.configure(&jobs("2"));
    live.rescan();
    assert!(reloads.has_changed().unwrap());
}
