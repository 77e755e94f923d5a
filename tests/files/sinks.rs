//! `<file_order_sink>`.

use crate::{REMOVE, id_of, setup};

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
    assert_eq!(crate::seen(&server).await, ["a.txt:1"]);
    assert_eq!(server.read("in/a.txt"), "1");
}

#[tokio::test]
async fn a_parameter_cannot_point_a_sink_at_a_file() {
    let server = setup("", REMOVE).file("precious", "kept").start().await;
    let path = server.path("precious").display().to_string();
    server.run_order("c", &[("scheduler_file_path", &path)]).await;
    assert_eq!(server.read("precious"), "kept");
}
