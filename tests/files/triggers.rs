//! `<start_when_directory_changed>`.

use crate::support::{Setup, until};

#[tokio::test]
async fn a_job_starts_once_for_the_files_that_have_arrived() {
    let job = r#"<jobs><job name="j">
        <script language="shell">echo "$SCHEDULER_TASK_TRIGGER_FILES" | sed 's|[^;]*/||g' >> seen</script>
        <start_when_directory_changed directory="in" regex="\.txt$"/>
    </job></jobs>"#;
    let mut server =
        Setup::new(job).file("in/a.txt", "").file("in/b.txt", "").file("in/c.csv", "").start().await;
    let has_ended = r#"count(//history.entry[@end_time]) = 1"#;
    until("the task", async || server.command(r#"<show_history job="j"/>"#).await.xpath(has_ended) == "true")
        .await;

    server.restart().await;
    server.write("in/d.txt", "");
    until("the second task", async || server.read("seen").contains("d.txt")).await;
    assert_eq!(server.read("seen"), "a.txt;b.txt\nd.txt\n");
}
