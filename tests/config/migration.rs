//! An old installation: what cannot run is named, and the rest runs.

use crate::support::Setup;
use crate::{assert_problems, chain_of, marking_job, seen};

fn installation() -> Setup {
    let config = r#"<spooler xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="scheduler.xsd">
      <config mail_xslt_stylesheet="config/scheduler_mail.xsl">
        <plugins>
          <plugin java_class="com.example.Audit"><plugin.config/></plugin>
          <plugin java_class="com.sos.scheduler.engine.plugins.nodeorder.NodeOrderPlugin"/>
        </plugins>
        <extensions><extension xmlns="urn:editor"><zoom level="2"/></extension></extensions>
      </config></spooler>"#;
    let remote_job =
        r#"<job order="yes" process_class="agent"><script language="shell">touch ran_here</script></job>"#;
    Setup::new(config)
        .file("live/agent.process_class.xml", r#"<process_class remote_scheduler="agent.example:4445"/>"#)
        .file("live/remote.job.xml", remote_job)
        .file("live/remote.job_chain.xml", chain_of("", "remote"))
        .file("live/java.job.xml", r#"<job><script language="java" java_class="com.example.Ftp"/></job>"#)
        .file(
            "live/other_user.job.xml",
            r#"<job><login user="batch"/><script language="shell">id</script></job>"#,
        )
        .file("live/fine.job.xml", marking_job("", "yes"))
        .file("live/fine.job_chain.xml", chain_of("", "fine"))
}

#[test]
fn check_reports_what_runs_and_each_thing_that_does_not() {
    let output = installation().folder.cli(&["check", "."]);
    assert_problems(
        &output,
        &[
            ("live/agent.process_class.xml:1: error[unsupported]", "`ssh`"),
            ("live/java.job.xml:1: error[unsupported]", "com.example.Ftp"),
            ("live/other_user.job.xml:1: error[unsupported]", "`sudo -u`"),
            ("live/remote.job.xml:1: warning[missing]", "process class `/agent` cannot run"),
            ("scheduler.xml:2: warning[unsupported]", "sends no mail"),
            ("scheduler.xml:4: error[unsupported]", "com.example.Audit"),
        ],
    );
    let summary = "\
Held up: job chain `/remote`, which needs process class `/agent`
Does not run: job `/java`
Does not run: job `/other_user`
Held up: job `/remote`, which needs process class `/agent`
Does not run: process class `/agent`
Runs: 1 job chain, 1 job
4 errors and 2 warnings.
";
    assert!(output.stdout.ends_with(summary), "{}", output.stdout);
}

#[tokio::test]
async fn the_rest_runs_and_a_job_for_an_agent_does_not_run_here_instead() {
    let server = installation().start().await;
    server.wait_for_log("com.example.Ftp").await;
    let remote = server.add_order("remote", &[]).await;

    assert_eq!(seen(&server, "fine").await, "yes");
    assert_eq!(server.history(&remote).await.xpath("//history/order/@status"), "queued");
    assert_eq!(server.history(&remote).await.xpath("count(//history.entry)"), "0");
}
