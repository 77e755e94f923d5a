//! Adding, changing, removing and showing orders.

use crate::scene::{HOLD, NOTE, Scene};

const SHOW: &str = r#"<show_order job_chain="c" order="o" what="payload"/>"#;

#[tokio::test]
async fn add_order_answers_with_the_order() {
    let server = Scene::simple(NOTE).start().await;
    let answer = server.add("a b.c!", r#"title="Tea &amp; cake" priority="4" at="2099-01-01 08:00Z""#).await;
    for (name, value) in [
        ("id", "a b.c!"),
        ("order", "a b.c!"),
        ("job_chain", "/c"),
        ("state", "work"),
        ("initial_state", "work"),
        ("job", "/j"),
        ("title", "Tea & cake"),
        ("priority", "4"),
        ("next_start_time", "2099-01-01T08:00:00.000Z"),
        ("order_source_type", "AdHoc"),
    ] {
        assert_eq!(answer.xpath(&format!("/spooler/answer/ok/order/@{name}")), value, "{name}");
    }
}

#[tokio::test]
async fn an_order_may_wait_for_the_last_day_that_can_be_written() {
    let mut server = Scene::simple(NOTE).start().await;
    server.add("o", r#"at="9999-12-31 24:00""#).await;
    server.restart().await;
    server.settle().await;
    assert_eq!(server.standing("o").await, "queued at work");
}

#[tokio::test]
async fn a_caller_s_text_comes_back_as_it_was_sent() {
    let server = Scene::simple(NOTE).start().await;
    let params = r#"<params><param name="v" value="$HOME ${PATH} &lt;&quot;&#10;&#9;日本"/></params>"#;
    let payload = r#"<xml_payload><i:lines kind="t:x">é</i:lines></xml_payload>"#;
    let order = format!(
        r#"<add_order xmlns:i="urn:i" xmlns:t="urn:t" job_chain="c" id="o">{params}{payload}</add_order>"#
    );
    server.command(&order).await;
    server.wait_until_ended("o").await;

    let shown = server.command(SHOW).await;
    assert_eq!(shown.param("v"), "$HOME ${PATH} <\"\n\t日本");
    assert_eq!(
        shown.xpath("concat(namespace-uri(//xml_payload/*), //xml_payload/*/namespace::t, //xml_payload)"),
        "urn:iurn:té"
    );
}

#[tokio::test]
async fn a_payload_that_is_not_xml_leaves_the_answer_well_formed() {
    let server =
        Scene::simple(r#"printf "$SCHEDULER_PARAM_BYTES" > $SCHEDULER_RETURN_PAYLOAD"#).start().await;
    let text = server.run_order("c", &[("bytes", "1 < 2 </order>")]).await;
    assert_eq!(text.xpath("//data_payload[not(@encoding)]"), "1 < 2 </order>");
    let binary = server.run_order("c", &[("bytes", r"\000\377")]).await;
    assert_eq!(binary.xpath("//data_payload[@encoding='base64']"), "AP8=");
}

#[tokio::test]
async fn a_secret_is_in_no_answer() {
    let server = Scene::simple(&format!("echo $SCHEDULER_PARAM_KEY; {HOLD}")).start().await;
    let params = r#"<params><param name="key" value="hunter2" secret="yes"/></params>"#;
    let order = format!(
        r#"<add_order job_chain="c" id="o" title="hunter2">{params}<xml_payload><k>hunter2</k></xml_payload></add_order>"#
    );
    let mut answers = vec![server.command(&order).await];
    server.wait_for_runs(1).await;
    answers.extend([server.command(r#"<show_state what="all!"/>"#).await, server.history("o").await]);
    server.write("go", "");
    answers.extend([server.wait_until_ended("o").await, server.get("/show_log?job_chain=c&order=o").await]);

    for answer in answers {
        assert!(!answer.text().contains("hunter2"), "{}", answer.text());
        answer.expect_text("***");
    }
}

#[tokio::test]
async fn modify_order_merges_parameters_and_replaces_the_payload() {
    let server = Scene::simple(NOTE).start().await;
    let cargo = |a, b| {
        format!(r#"<params><param name="a" value="{a}"/>{b}</params><xml_payload><v>{a}</v></xml_payload>"#)
    };
    let first = cargo(1, r#"<param name="b" value="kept"/>"#);
    server.command(&format!(r#"<add_order job_chain="c" id="o" at="never">{first}</add_order>"#)).await;
    let change = format!(
        r#"<modify_order job_chain="c" order="o" title="new" priority="2">{}</modify_order>"#,
        cargo(2, "")
    );
    assert_eq!(server.command(&change).await.xpath("count(/spooler/answer/ok[not(*)])"), "1");

    let shown = server.command(SHOW).await;
    assert_eq!([shown.param("a"), shown.param("b"), shown.xpath("//xml_payload/v")], ["2", "kept", "2"]);
    assert_eq!(shown.xpath("concat(//order/@title, //order/@priority, //order/@status)"), "new2queued");
}

#[tokio::test]
async fn an_order_inside_a_step_cannot_be_moved_and_its_removal_lets_the_step_finish() {
    let server = Scene::simple(HOLD).start().await;
    server.add("o", "").await;
    server.wait_for_runs(1).await;
    assert_eq!(
        server.command(SHOW).await.xpath("count(//order[@task][@in_process_since][@touched='yes'])"),
        "1"
    );
    for change in [r#"action="reset""#, r#"state="work""#, r#"at="now""#, r#"setback="no""#] {
        let command = format!(r#"<modify_order job_chain="c" order="o" {change}/>"#);
        assert_eq!(server.error_code(&command).await, "SCHEDULER-217", "{change}");
    }

    server.command(r#"<remove_order job_chain="c" order="o"/>"#).await;
    server.write("go", "");
    let ended = server.wait_until_ended("o").await;
    assert_eq!(ended.xpath("concat(//order/@status, //history.entry/@exit_code)"), "cancelled0");
}

#[tokio::test]
async fn each_refusal_has_its_code() {
    let server = Scene::simple(NOTE).start().await;
    server.add("o", r#"at="never""#).await;
    let long_id = format!(r#"<add_order job_chain="c" id="{}"/>"#, "x".repeat(251));
    for (command, code) in [
        ("<show_order_history/>", 105),
        (r#"<add_order job_chain="c" state="nowhere"/>"#, 149),
        (r#"<job_chain_node.modify job_chain="c" state="nowhere" action="stop"/>"#, 149),
        (r#"<add_order job_chain="nothing"/>"#, 161),
        (r#"<start_job job="nothing"/>"#, 161),
        (r#"<show_job job="nothing"/>"#, 161),
        (r#"<show_history job="nothing"/>"#, 161),
        (r#"<show_job_chain job_chain="nothing"/>"#, 161),
        (r#"<show_order job_chain="c" order="nobody"/>"#, 162),
        (r#"<remove_order job_chain="c" order="nobody"/>"#, 162),
        (r#"<show_state what="jobs,nonsense"/>"#, 164),
        (r#"<add_order job_chain="c" id="o" replace="no"/>"#, 186),
        (r#"<show_task id="987654"/>"#, 207),
        (r#"<add_order job_chain="c" web_service="nothing"/>"#, 235),
        (r#"<add_order job_chain="c" at="now+soon"/>"#, 333),
        (&long_id, 344),
        (r#"<add_order job_chain="c" state="done"/>"#, 438),
        (r#"<kill_task job="j" id="1" timeout="5"/>"#, 467),
    ] {
        let answer = server.try_command(command).await.expect_status(200);
        let error = answer.xpath("concat(/spooler/answer/ERROR/@code, '|', /spooler/answer/ERROR/@text)");
        assert!(error.starts_with(&format!("SCHEDULER-{code}|SCHEDULER-{code} ")), "{command}: {error}");
    }
}
