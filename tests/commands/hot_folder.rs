//! The commands that write and delete files.

use crate::scene::{NOTE, Scene};

const ALLOW: &str = r#"<allow define_jobs="yes" delete_files="yes"/>"#;
const JOB: &str = r#"<job name="new"><script language="shell">echo new >> ran</script></job>"#;
const CHAIN: &str = r#"<job_chain name="line"><job_chain_node state="a" job="new"/></job_chain>"#;
const REMOVALS: [(&str, &str); 3] = [
    (r#"<remove_order job_chain="c" order="p"/>"#, "live/c,p.order.xml"),
    (r#"<remove_job_chain job_chain="c"/>"#, "live/c.job_chain.xml"),
    (r#"<modify_job job="j" cmd="remove"/>"#, "live/j.job.xml"),
];

fn scene(settings: &str) -> Scene {
    Scene::with(settings).job("j", "", NOTE).one_node("").file("c,p.order.xml", "<order><run_time/></order>")
}

#[tokio::test]
async fn they_are_off_by_default() {
    let server = scene("").start().await;
    let wrapped = ["add_jobs", "modify_hot_folder"].map(|name| format!("<{name}>{JOB}</{name}>"));
    for command in [JOB, CHAIN, &wrapped[0], &wrapped[1]] {
        server.try_command(command).await.expect_text("allow define_jobs");
    }
    for (command, file) in REMOVALS {
        server.try_command(command).await.expect_text("allow delete_files");
        assert!(server.path(file).exists());
    }
    assert!(!server.path("live/new.job.xml").exists());
}

#[tokio::test]
async fn what_a_command_defines_works_at_once_and_after_a_restart() {
    let mut server = scene(ALLOW).start().await;
    server
        .command(&format!(
            r#"<commands><add_jobs>{JOB}</add_jobs>{CHAIN}<add_order job_chain="line"/></commands>"#
        ))
        .await;
    server.wait_for(r#"<show_history job="new"/>"#, "history/*[@end_time]").await;
    server.restart().await;
    assert_eq!(server.run_order("line", &[]).await.steps(), ["a"]);
}

#[tokio::test]
async fn modify_hot_folder_writes_each_kind_of_file() {
    let server = scene(ALLOW).start().await;
    let objects = format!(r#"{JOB}{CHAIN}<order job_chain="line" id="first run"/><lock name="l"/>"#);
    server.command(&format!(r#"<modify_hot_folder folder="/team/a b">{objects}</modify_hot_folder>"#)).await;
    assert_eq!(server.wait_for_runs(1).await, ["new"]);
    for file in ["new.job.xml", "line.job_chain.xml", "line,first run.order.xml", "l.lock.xml"] {
        assert!(server.path(&format!("live/team/a b/{file}")).is_file(), "{file}");
    }
}

#[tokio::test]
async fn a_faulty_definition_writes_no_file() {
    let server = scene(ALLOW).start().await;
    let before = server.read("live/j.job.xml");
    let faulty = format!(r#"<add_jobs>{JOB}<job name="j" tasks="many"><set/></job></add_jobs>"#);
    server.try_command(&faulty).await.expect_text("use a whole number");
    assert_eq!(server.read("live/j.job.xml"), before);
    assert!(!server.path("live/new.job.xml").exists());
}

#[tokio::test]
async fn removing_an_object_deletes_its_file() {
    let server = scene(ALLOW).start().await;
    for (command, file) in REMOVALS {
        server.command(command).await;
        assert!(!server.path(file).exists());
    }
    assert_eq!(server.error_code(r#"<start_job job="j"/>"#).await, "SCHEDULER-161");
    assert_eq!(server.error_code(REMOVALS[1].0).await, "SCHEDULER-161");
}

#[tokio::test]
async fn nothing_outside_the_hot_folder_is_touched() {
    let server = scene(&format!(r#"{ALLOW}<jobs><job name="fixed"><set/></job></jobs>"#)).start().await;
    server.write("elsewhere/kept.job.xml", "<job><set/></job>");
    std::os::unix::fs::symlink(server.path("elsewhere"), server.path("live/link")).unwrap();
    server.command("<check_folders/>").await;
    for command in [
        &format!(r#"<modify_hot_folder folder="../elsewhere">{JOB}</modify_hot_folder>"#),
        &format!(r#"<modify_hot_folder folder="link">{JOB}</modify_hot_folder>"#),
        r#"<job name="../elsewhere/new"><set/></job>"#,
        r#"<modify_hot_folder><order job_chain="c" id="x/../../../elsewhere/new"/></modify_hot_folder>"#,
        r#"<job name="fixed"><set/></job>"#,
        r#"<modify_job job="fixed" cmd="remove"/>"#,
        r#"<modify_job job="link/kept" cmd="remove"/>"#,
    ] {
        assert!(server.error_code(command).await.starts_with("JOBGATE-"), "{command}");
    }
    assert_eq!(server.path("elsewhere").read_dir().unwrap().count(), 1);
    assert!(server.read("scheduler.xml").contains("<spooler>"));
}
