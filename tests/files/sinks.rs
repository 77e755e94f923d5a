//! `<file_order_sink>`.

use crate::{REMOVE, id_of, seen, setup, wait_until_gone};

const MOVE: &str = r#"<file_order_sink state="end" move_to="out"/>"#;

#[tokio::test]
async fn a_sink_moves_the_file_over_an_older_one_also_to_another_file_system() {
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    let here = tempfile::tempdir().unwrap();
    for folder in [here.path(), elsewhere.path()] {
        std::fs::write(folder.join("a.txt"), "older").unwrap();
        let sink = format!(r#"<file_order_sink state="end" move_to="{}"/>"#, folder.display());
        let server = setup("", &sink).file("in/a.txt", "newer").start().await;
        let history = server.wait_until_ended(&id_of(&server, "a.txt")).await;
        assert_eq!(history.xpath("concat(//order/@status, ' ', //order/@state)"), "succeeded end");
        assert_eq!(std::fs::read_to_string(folder.join("a.txt")).unwrap(), "newer");
        assert!(!server.path("in/a.txt").exists());
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_moved_stays_and_fails_its_order() {
    let setup = setup("", r#"<file_order_sink state="end" move_to="out"/>"#).file("out", "not a folder");
    let server = setup.file("in/a.txt", "1").start().await;
    assert_eq!(server.wait_until_ended(&id_of(&server, "a.txt")).await.xpath("//order/@status"), "failed");
    assert_eq!(seen(&server).await, ["a.txt:1"]);
    assert_eq!(server.read("in/a.txt"), "1");
}

#[tokio::test]
async fn a_parameter_cannot_point_a_sink_at_a_file() {
    let server = setup("", REMOVE).file("precious", "kept").start().await;
    let path = server.path("precious").display().to_string();
    server.run_order("c", &[("scheduler_file_path", &path)]).await;
    assert_eq!(server.read("precious"), "kept");
}

#[tokio::test]
async fn a_file_that_a_sender_puts_in_place_meanwhile_gets_its_own_order() {
    for (sink, by_rename) in [(REMOVE, true), (REMOVE, false), (MOVE, true), (MOVE, false)] {
        let server = setup("until [ -e go ]; do sleep 0.01; done", sink).file("in/a.txt", "1").start().await;
        server.wait_for_file("seen").await;
        if by_rename {
            server.write("in/a.txt", "2");
        } else {
            std::fs::write(server.path("in/a.txt"), "2").unwrap();
        }
        server.write("go", "");
        wait_until_gone(&server, "in/a.txt").await;
        assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:2"], "{sink} {by_rename}");
    }
}

#[tokio::test]
async fn a_file_that_its_job_edits_goes_once_a_run_leaves_its_content_alone() {
    let server = setup(r#"sed -i s/1/edited/ "$f""#, REMOVE).file("in/a.txt", "1").start().await;
    wait_until_gone(&server, "in/a.txt").await;
    assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:edited"]);
}

#[tokio::test]
async fn a_file_that_changes_on_every_run_stays_after_the_second() {
    for edit in [r#"sed -i s/1/1+/ "$f""#, r#"printf + >> "$f""#] {
        let server = setup(edit, REMOVE).file("in/a.txt", "1").start().await;
        server.wait_for_log("SCHEDULER-340").await;
        assert_eq!(seen(&server).await, ["a.txt:1", "a.txt:1+"]);
        assert_eq!(server.read("in/a.txt"), "1++");
    }
}

#[tokio::test]
async fn a_sink_that_is_told_to_proceed_takes_an_edited_file_at_once() {
    let sink = MOVE.replace("/>", r#" if_changed="proceed"/>"#);
    let server = setup(r#"sed -i s/1/1+/ "$f""#, &sink).file("in/a.txt", "1").start().await;
    wait_until_gone(&server, "in/a.txt").await;
    assert_eq!(seen(&server).await, ["a.txt:1"]);
    assert_eq!(server.read("out/a.txt"), "1+");
}
