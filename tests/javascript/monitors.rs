//! Monitors around jobs of any kind, and JobScheduler's stock Java classes.

use crate::support::{Server, Setup};
use crate::*;

fn monitor(ordering: i32, script: &str) -> String {
    format!(r#"<monitor name="m{ordering}" ordering="{ordering}">{script}</monitor>"#)
}

/// A monitor whose functions log their names with this mark.
fn traced(mark: &str) -> String {
    script(&format!(
        "var mark = '{mark}'; ['task_before', 'process_before', 'process_after', 'task_after'].forEach(name =>
         globalThis['spooler_' + name] = function (result) {{ spooler_log.info(name + mark); return result; }});"
    ))
}

fn java(class: &str) -> String {
    format!(r#"<script language="java" java_class="sos.scheduler.{class}"/>"#)
}

async fn run_job(content: &str) -> Answer {
    Server::start(&chain_of("", content)).await.run_order("c", &[]).await
}

#[tokio::test]
async fn monitors_nest_by_their_ordering_around_any_job() {
    let monitors = format!(r#"{}<monitor.use monitor="shared" ordering="1"/>"#, monitor(2, &traced("B")));
    let shared = format!("<monitor>{}</monitor>", traced("A"));
    for action in [script(&process("spooler_task.end();")), script_in("shell", "true"), "<set/>".into()] {
        let setup = Setup::new(&chain_of("", &(action + &monitors))).file("live/shared.monitor.xml", &shared);
        assert_said(
            &setup.start().await.run_order("c", &[]).await,
            "task_beforeA task_beforeB process_beforeA process_beforeB process_afterB process_afterA task_afterB task_afterA",
        );
    }
}

#[tokio::test]
async fn parameters_pass_between_a_monitor_and_a_shell_script() {
    let shell = r#"echo out; echo err >&2; echo "sum=$SCHEDULER_PARAM_A$SCHEDULER_PARAM_B" > "$SCHEDULER_RETURN_VALUES""#;
    let around = "function spooler_task_before() { spooler_task.params.set_var('a', 1); return true; }
        function spooler_process_before() { spooler_task.order.params.set_var('b', 2); return true; }
        function spooler_process_after(result) { spooler_log.info([result, spooler_task.order.params.value('sum'),
            spooler_task.stdout_text.trim(), spooler_task.stderr_text.trim()].join()); return result; }";
    let history = run_job(&(script_in("shell", shell) + &monitor(1, &script(around)))).await;
    assert_said(&history, "true,12,out,err");
    assert_eq!(["a", "b", "sum"].map(|name| history.param(name)), ["", "2", "12"]);
}

#[tokio::test]
async fn a_monitor_that_says_no_skips_the_step() {
    for hook in ["spooler_task_before", "spooler_process_before"] {
        let refusing = monitor(1, &script(&format!("function {hook}() {{ return false; }}")));
        let history = run_job(&format!(r#"<set title="ran"/>{refusing}"#)).await;
        assert_failed(&history, &format!("{hook}() returned false"));
        assert_eq!(history.order("title"), "");
    }
}

#[tokio::test]
async fn process_after_replaces_the_result() {
    let inverting = "function spooler_process_after(result) {
        spooler_log.info(spooler_task.exit_code); spooler_task.exit_code = 0; return !result; }";
    let inverting = monitor(1, &script(inverting));
    let history = run_job(&(script_in("shell", "exit 3") + &inverting)).await;
    assert_said(&history, "3");
    assert_eq!(
        [history.order("state"), history.step("exit_code"), history.order("last_error")],
        ["done", "0", ""]
    );
    assert_failed(
        &run_job(&(script(&process("")) + &inverting)).await,
        "spooler_process_after() returned false",
    );
}

#[tokio::test]
async fn the_stock_monitors_read_and_answer_around_a_script_and_set_a_failure_back() {
    let job = [
        script(&process("params.set_var('twice', params.value('n') * 2); return order.setback_count > 0;")),
        monitor(0, &java("process.ProcessWebServiceRequestOrderMonitor")),
        monitor(1, &java("process.ProcessWebServiceResponseOrderMonitor")),
        r#"<delay_order_after_setback setback_count="1" delay="0" is_maximum="yes"/>"#.into(),
    ];
    let server = Server::start(&chain_of("", &job.concat())).await;
    let answer = server.post("/s", r#"<ask><params><param name="n" value="21"/></params></ask>"#).await;
    assert_eq!(answer.xpath("/response[@state='success']//param[@name='twice']/@value"), "42");
}

#[tokio::test]
async fn every_stock_job_has_its_stand_in() {
    let command = r#"<params><param name="shell_command" value="echo &quot;seen=\$city&quot; > \$SCHEDULER_RETURN_VALUES; true"/></params>"#;
    for (request, response) in [
        (
            "process.JobSchedulerProcessWebServiceRequestJob",
            "process.JobSchedulerProcessWebServiceResponseJob",
        ),
        (
            "webservice.JobSchedulerWebServiceShellJobRequest",
            "webservice.JobSchedulerWebServiceShellJobResponse",
        ),
    ] {
        let [request, work, response] =
            [request, "webservice.JobSchedulerWebServiceShellJob", response].map(java);
        let server = Server::start(&format!(
            r#"<http_server><web_service url_path="/s" job_chain="c"/></http_server>
               <jobs><job name="a" order="yes">{request}</job><job name="b" order="yes">{command}{work}</job>
                     <job name="c" order="yes">{response}</job></jobs>
               <job_chains><job_chain name="c"><job_chain_node state="a" job="a"/><job_chain_node state="b" job="b"/>
                 <job_chain_node state="c" job="c"/></job_chain></job_chains>"#
        ))
        .await;
        let answer = server.post("/s", r#"<params><param name="city" value="Graz"/></params>"#).await;
        assert_eq!(answer.xpath("/response//param[@name='seen']/@value"), "Graz", "{}", answer.text());
    }
}
