//! Files as JobScheduler's users and editors really write them.

use crate::support::Setup;
use crate::{assert_problems, chain_of, check, param, seen};

fn shell_job(script: &str) -> String {
    format!(
        r#"<job order="yes" stop_on_error="no"><script language="shell">{script}</script><run_time/></job>"#
    )
}

async fn seen_by(job: impl AsRef<[u8]>) -> String {
    let setup = Setup::new("").file("live/a.job.xml", job).file("live/flow.job_chain.xml", chain_of("", "a"));
    seen(&setup.start().await, "flow").await
}

const SAY_KOELN: &str = r#"echo "seen=Köln" > "$SCHEDULER_RETURN_VALUES""#;

#[tokio::test]
async fn every_encoding_gives_the_same_job() {
    let declared =
        |encoding| format!(r#"<?xml version="1.0" encoding="{encoding}"?>{}"#, shell_job(SAY_KOELN));
    let latin_1: Vec<u8> = declared("ISO-8859-1").chars().map(|character| character as u8).collect();
    let utf_16 =
        format!("\u{feff}{}", declared("UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for job in [latin_1, utf_16, format!("\u{feff}{}", declared("utf-8")).into_bytes()] {
        assert_eq!(seen_by(job).await, "Köln");
    }
}

#[tokio::test]
async fn a_script_runs_with_crlf_an_indented_shebang_and_any_case_of_language() {
    let script = format!("<![CDATA[\n\n      #!/bin/sh\n      if true; then\n{SAY_KOELN}\n      fi\n    ]]>");
    assert_eq!(seen_by(shell_job(&script).replace("shell", "Shell").replace('\n', "\r\n")).await, "Köln");
}

#[tokio::test]
async fn an_included_script_and_an_environment_reach_the_shell() {
    let job = r#"<job order="yes"><environment><variable name="TOWN" value="Bonn"/></environment>
        <script language="shell"><include live_file="lib/say.sh"/>
        say "$TOWN"</script></job>"#;
    let library = "\u{feff}say() {\r\n  echo \"seen=$1\" > \"$SCHEDULER_RETURN_VALUES\"\r\n}\r\n";
    let setup = Setup::new("")
        .file("live/a.job.xml", job)
        .file("live/lib/say.sh", library)
        .file("live/flow.job_chain.xml", chain_of("", "a"));
    assert_eq!(seen(&setup.start().await, "flow").await, "Bonn");
}

#[tokio::test]
async fn paths_may_hold_spaces_and_climb_and_ids_may_hold_punctuation() {
    let chain = r#"<job_chain><job_chain_node state="100" job="../../shared jobs/say it" next_state="done" error_state="!error"/>
        <job_chain_node state="done"/><job_chain_node state="!error" job=""/></job_chain>"#;
    let server = Setup::new("")
        .file("live/shared jobs/say it.job.xml", shell_job(SAY_KOELN))
        .file("live/month end/v1.2/close books.job_chain.xml", chain)
        .file("live/month end/v1.2/close books,Run 1.0, now!.order.xml", "<order><run_time/></order>")
        .start()
        .await;

    let history = server.run_order("month end/v1.2/close books", &[]).await;
    assert_eq!(
        (history.xpath("//history/order/@state"), param(&history, "seen")),
        ("done".into(), "Köln".into())
    );
    let order =
        server.command(r#"<show_order job_chain="month end/v1.2/close books" order="Run 1.0, now!"/>"#).await;
    assert_eq!(order.xpath("//order/@id"), "Run 1.0, now!");
}

#[tokio::test]
async fn the_order_plugin_works_with_prefixed_attributes() {
    let chain = r#"<job_chain xmlns:p="https://jobscheduler-plugins.sos-berlin.com/NodeOrderPlugin"><note>Starts it</note>
        <job_chain_node state="1" job="a"><on_return_codes><on_return_code return_code="0">
          <p:add_order p:job_chain="second" p:id="added"/>
        </on_return_code></on_return_codes></job_chain_node></job_chain>"#;
    let server = Setup::new("")
        .file("live/a.job.xml", shell_job("true"))
        .file("live/first.job_chain.xml", chain)
        .file("live/second.job_chain.xml", chain_of("", "a"))
        .start()
        .await;
    server.add_order("first", &[("town", "Bonn")]).await;
    assert_eq!(param(&server.wait_until_ended("added").await, "town"), "Bonn");
}

#[test]
fn what_editors_leave_in_a_job_is_at_most_a_warning() {
    let job = r#"<job title="" process_class="" tasks="" order="yes" visible="yes">
        <settings><mail_on_error><![CDATA[yes]]></mail_on_error><log_mail_cc/>
          <log_level><![CDATA[debug9]]></log_level></settings>
        <description><include file="jobs/JobDocumentation.xml"/></description>
        <lock.use lock="db" exclusive="yes"/>
        <params><include live_file="shared.params.xml" node=""/><param name="empty" value=""/></params>
        <script language="shell" java_class="">true</script>
        <run_time let_run="no"><weekdays><day day="1 2 3 4 5"><period begin="7:00" end="24:00"/></day></weekdays></run_time>
      </job>"#;
    let files =
        [("live/a.job.xml", job), ("live/db.lock.xml", "<lock/>"), ("live/shared.params.xml", "<params/>")];
    assert_problems(
        &check("", &files),
        &[
            ("live/a.job.xml:2: warning[unsupported]", "<mail_on_error> has no effect"),
            ("live/a.job.xml:4: warning[missing]", "jobs/JobDocumentation.xml"),
        ],
    );
}

#[tokio::test]
async fn the_config_file_of_a_chain_gives_parameters_to_its_nodes() {
    let settings = r#"<settings><job_chain name="flow"><note language="en"/><order>
          <params><param name="word" value="all"/></params>
          <process state="second"><params><param name="word" value="own"><note language="de"/></param></params></process>
        </order></job_chain></settings>"#;
    let job = r#"<job order="yes">
        <script language="shell">echo "seen=$SCHEDULER_PARAM_SEEN/$SCHEDULER_PARAM_WORD" > "$SCHEDULER_RETURN_VALUES"</script>
        <monitor name="configuration_monitor" ordering="0"><script language="java"
          java_class="sos.scheduler.managed.configuration.ConfigurationOrderMonitor"/></monitor></job>"#;
    let node = |state| format!(r#"<job_chain_node state="{state}" job="a"/>"#);
    let setup = Setup::new("")
        .file("live/a.job.xml", job)
        .file(
            "live/flow.job_chain.xml",
            format!("<job_chain>{}</job_chain>", ["first", "second", "third"].map(node).concat()),
        )
        .file("live/flow.config.xml", settings);
    assert_eq!(seen(&setup.start().await, "flow").await, "/all/own/all");
}

#[tokio::test]
async fn the_values_of_a_config_file_are_filled_and_beat_those_of_the_order() {
    let settings = r#"<settings><job_chain name="flow"><order><params>
          <param name="word" value="${Inner}|${basename:file}|${WHERE}|${unknown}|${word}|${text}"/>
          <param name="inner" value="${fixed}-${file}"/><param name="fixed" value="node"/>
        </params></order></job_chain></settings>"#;
    let job =
        shell_job(r#"echo "seen=$SCHEDULER_PARAM_WORD|$SCHEDULER_PARAM_FIXED" > "$SCHEDULER_RETURN_VALUES""#);
    let setup = Setup::new("").env("WHERE", "env").file("live/flow.config.xml", settings);
    let server =
        setup.file("live/a.job.xml", job).file("live/flow.job_chain.xml", chain_of("", "a")).start().await;
    let params = [("file", "/in/a.txt"), ("fixed", "order"), ("where", "order"), ("text", "${WHERE}")];
    let seen = param(&server.run_order("flow", &params).await, "seen");
    assert_eq!(seen, "node-/in/a.txt|a.txt|env|${unknown}|${word}|${WHERE}|node");
}

#[test]
fn a_config_file_cannot_read_a_file_that_an_order_names() {
    let settings = r#"<settings><job_chain><order><params><param name="a" value="${file_content:b}"/></params></order></job_chain></settings>"#;
    let (job, chain) = (shell_job("true"), chain_of("", "a"));
    let files =
        [("live/a.job.xml", &*job), ("live/c.job_chain.xml", &chain), ("live/c.config.xml", settings)];
    assert_problems(&check("", &files), &[("live/c.config.xml:1: error[unsupported]", "file_content")]);
}

#[tokio::test]
async fn an_included_script_is_utf8_or_in_the_encoding_of_its_job() {
    let job =
        format!(r#"<?xml version="1.0" encoding="ISO-8859-1"?>{}"#, shell_job(r#"<include file="a.sh"/>"#));
    let latin_1 = SAY_KOELN.chars().map(|character| character as u8).collect();
    for script in [latin_1, SAY_KOELN.into(), format!("# old Mac\r{SAY_KOELN}\r").into_bytes()] {
        let setup = Setup::new("").file("live/a.job.xml", &job).file("live/a.sh", script);
        assert_eq!(
            seen(&setup.file("live/flow.job_chain.xml", chain_of("", "a")).start().await, "flow").await,
            "Köln"
        );
    }
}

#[tokio::test]
async fn included_javascript_may_be_in_the_encoding_of_its_job_too() {
    let job = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
        <job order="yes"><script language="javascript"><include file="a.js"/></script></job>"#;
    let script = b"function spooler_process() { spooler_task.order.params.set_var('seen', 'K\xf6ln'); }";
    let setup = Setup::new("").file("live/a.job.xml", job).file("live/a.js", script);
    assert_eq!(
        seen(&setup.file("live/flow.job_chain.xml", chain_of("", "a")).start().await, "flow").await,
        "Köln"
    );
}
