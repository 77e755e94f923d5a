//! `<show_history>`, `<show_task>` and `/show_log`.

use crate::scene::{HOLD, NOTE, Scene};

#[tokio::test]
async fn an_order_s_history_is_there_while_it_runs_and_afterwards() {
    let server = Scene::simple(&format!("echo working; {HOLD}")).start().await;
    let id = server.add_order("c", &[("colour", "red")]).await;
    let live = format!(r#"<show_history id="{id}" what="log"/>"#);
    let running =
        server.wait_for(&live, "history/order/history.entry[not(@end_time)][contains(log, 'working')]").await;
    assert_eq!(running.standing(), "running at work");

    server.write("go", "");
    let ended = server.wait_until_ended(&id).await;
    assert_eq!((ended.standing(), ended.param("colour")), ("succeeded at done".into(), "red".into()));
    assert_eq!(ended.xpath("//history.entry[@error=0][@exit_code=0][@cause='order']/@job_name"), "j");
}

#[tokio::test]
async fn an_id_in_two_chains_needs_its_chain() {
    let server =
        Scene::simple(NOTE).chain("d", "", r#"<job_chain_node state="other" job="j"/>"#).start().await;
    server.add("o", r#"at="never""#).await;
    server.command(r#"<add_order job_chain="d" id="o" at="never"/>"#).await;
    assert_eq!(server.error_code(r#"<show_history order="o"/>"#).await, "JOBGATE-AMBIGUOUS");
    assert_eq!(
        server.command(r#"<show_history order="o" job_chain="d"/>"#).await.standing(),
        "queued at other"
    );
}

#[tokio::test]
async fn a_job_s_history_is_paged_in_both_directions() {
    let server = Scene::default().start().await;
    let mut ids = Vec::new();
    for _ in 0..12 {
        let id = server.start_job("bystander", "").await;
        server.wait_for_task(&id).await;
        ids.push(id);
    }
    let middle = &ids[5];
    for (attributes, expected) in [
        (String::new(), (2..12).rev().collect()),
        (format!(r#"id="{middle}""#), vec![5]),
        (format!(r#"id="{middle}" prev="2""#), vec![4, 3]),
        (format!(r#"id="{middle}" next="2""#), vec![6, 7]),
        (r#"next="999999""#.into(), (0..12).collect()),
    ] {
        let answer = server.command(&format!(r#"<show_history job="bystander" {attributes}/>"#)).await;
        let expected: Vec<&str> = expected.into_iter().map(|index: usize| &*ids[index]).collect();
        assert_eq!(answer.xpath_all("//history/history.entry/@task"), expected, "{attributes}");
    }
}

#[tokio::test]
async fn a_log_stays_text_in_answers_and_pages() {
    let server = Scene::simple(r"printf '<script>&\033[1m\000\377\nend\n'").start().await;
    server.add("o", "").await;
    let task = server.wait_until_ended("o").await.xpath("//history.entry/@task");
    for command in [
        r#"<show_history job="j" what="all"/>"#,
        r#"<show_order job_chain="c" order="o" what="log"/>"#,
        &format!(r#"<show_task id="{task}" what="log"/>"#),
    ] {
        let log = server.command(command).await.xpath("//log");
        assert!(log.contains("<script>&") && log.contains("end"), "{command}: {log}");
    }
    assert!(
        server.command(r#"<show_job job="j"/>"#).await.xpath("//job/@state_text").starts_with("<script>&")
    );
    for query in [&format!("task={task}"), "job=/j", "job_chain=c&order=o"] {
        let page = server
            .get(&format!("/show_log?{query}"))
            .await
            .expect_status(200)
            .expect_text("&lt;script&gt;&amp;");
        assert!(page.header("content-type").starts_with("text/html"));
    }
    for query in ["task=987654", "task=x", "job=nothing", "order=nobody", "order=o&history_id=x", ""] {
        server.get(&format!("/show_log?{query}")).await.expect_status(404);
    }
}
