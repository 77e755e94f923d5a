//! Orders, variable sets, stylesheets and the gateway, as scripts see them.

use crate::support::{Server, Setup};
use crate::*;

#[tokio::test]
async fn a_script_reads_where_it_stands() {
    let history = run("spooler_log.info([spooler.id, spooler_job.name, spooler_job.folder_path, order.job_chain.path,
        order.job_chain_node.next_state, order.job_chain_node.job.name, order.setback_count, spooler.tcp_port > 0,
        spooler_job.order_queue !== null, order.web_service_or_null === null, spooler_log.level].join());")
    .await;
    assert_said(&history, "jobgate,j,/,/c,done,j,0,true,true,true,0");
}

#[tokio::test]
async fn the_changes_to_an_order_are_committed_and_its_state_beats_the_result() {
    let history = run(r#"order.title = "T"; order.priority = 7; params.set_var("n", 1.5);
        order.xml_payload = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'; order.state = "aside";
        spooler_log.info(order.state + /<a>é/.test(order.xml)); return false;"#)
    .await;
    assert_said(&history, "asidetrue");
    assert_eq!(["state", "title", "priority"].map(|name| history.order(name)), ["elsewhere", "T", "7"]);
    assert_eq!(
        [history.param("n"), history.param("city"), history.xpath("//xml_payload/a")],
        ["1.5", "Graz", "é"]
    );
}

#[tokio::test]
async fn mistakes_are_thrown_with_their_codes() {
    let history = run("[() => order.state = 'nowhere', () => order.web_service, () => order.web_service_operation,
        () => spooler.job('none'), () => order.xml_payload = '<a>', () => { order.state = 'done'; order.setback(); }
        ].forEach(f => { try { f(); } catch (e) { spooler_log.info(e.message.split(' ')[0]); } });")
    .await;
    assert_said(
        &history,
        "SCHEDULER-149 SCHEDULER-240 SCHEDULER-246 SCHEDULER-161 JOBGATE-SCRIPT SCHEDULER-188",
    );
}

#[tokio::test]
async fn an_order_can_be_set_back_suspended_or_removed() {
    let body = "if (params.value('remove')) return order.remove_from_job_chain();
        if (order.setback_count < 2) return order.setback();
        params.set_var('tries', order.setback_count); order.state = 'aside'; order.suspended = true;";
    let delays = r#"<delay_order_after_setback setback_count="5" delay="0" is_maximum="yes"/>"#;
    let server = Server::start(&chain_of("", &(script(&process(body)) + delays))).await;
    let history = server.wait_for_status(&server.add_order("c", &[]).await, &["suspended"]).await;
    assert_eq!([history.order("state"), history.param("tries")], ["aside", "2"]);
    assert_eq!(server.run_order("c", &[("remove", "yes")]).await.order("status"), "cancelled");
}

#[tokio::test]
async fn variable_sets_merge_substitute_and_speak_xml() {
    let history = run(r#"var set = spooler.create_variable_set();
        set.xml = '<any><param name="A" value="&lt;"/><variable name="b" value="2"/></any>';
        set.merge(params);
        spooler_log.info([set.count, set.names, set.value("none") === "", set.substitute("$a ${city}"), params.xml].join());
        order.params = set; set.set_var("late", "yes");"#)
    .await;
    let xml = r#"<sos.spooler.variable_set count="1"><variable name="city" value="Graz"/></sos.spooler.variable_set>"#;
    assert_said(&history, &format!("3,A;b;city,true,< Graz,{xml}"));
    assert_eq!([history.param("A"), history.param("late")], ["<", "yes"]);
}

#[tokio::test]
async fn payload_is_the_parameters_unless_the_order_carries_data() {
    let server =
        serve("var before = order.payload; order.payload = { was: before.count ?? JSON.parse(before).n };")
            .await;
    assert_eq!(server.run_order("c", &[("a", "1")]).await.xpath("//data_payload"), r#"{"was":1}"#);
    assert_eq!(server.post_as("/s", "application/json", r#"{"n":5}"#).await.json()["payload"]["was"], 5);
}

#[tokio::test]
async fn a_script_adds_orders() {
    let server = serve(
        "var made = spooler.create_order(); made.id = 'made'; made.state = 'aside'; made.at = 'now';
        made.params.set_var('from', '$HOME'); spooler.job_chain('c').add_order(made);",
    )
    .await;
    server.run_order("c", &[]).await;
    let history = server.wait_until_ended("made").await;
    assert_eq!([history.order("state"), history.param("from")], ["elsewhere", "$HOME"]);
}

#[tokio::test]
async fn what_a_standalone_task_starts_does_not_wait_for_its_end() {
    let starter = script(
        "spooler_task.params.set_var('n', 4); spooler.job('j').start(spooler_task.params);
        function spooler_process() { return true; }",
    );
    let started =
        script("spooler_log.info(spooler_task.params.value('n') + (spooler_job.order_queue === null));");
    let server = Server::start(&format!(
        r#"<jobs><job name="starter">{starter}</job><job name="j">{started}</job></jobs>"#
    ))
    .await;
    server.command(r#"<start_job job="starter"/>"#).await;
    assert_said(&ended_task(&server).await, "4true");
}

#[tokio::test]
async fn execute_xml_returns_answers_and_errors_as_text() {
    let history =
        run(r#"spooler_log.info(/<job_chain /.test(spooler.execute_xml('<show_job_chain job_chain="c"/>')));
        spooler_log.info(/<ERROR/.test(spooler.execute_xml('<nonsense/>')));"#)
        .await;
    assert_said(&history, "true true");
}

#[tokio::test]
async fn stylesheets_come_from_text_or_from_the_configuration_folder() {
    let xslt = r#"<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform"><x:output method="text"/><x:template match="/"><x:value-of select="a * 2"/></x:template></x:stylesheet>"#;
    let body = format!(
        "var sheet = spooler.create_xslt_stylesheet();
         sheet.load_xml('{xslt}'); spooler_log.info(sheet.apply_xml('<a>2</a>'));
         sheet.load_file('twice.xslt'); spooler_log.info(sheet.apply_xml('<a>4</a>')); sheet.close();
         sheet.load_file('data/twice.xslt');"
    );
    let setup = Setup::new(&chain_of("", &script(&process(&body))));
    let history =
        setup.file("twice.xslt", xslt).file("data/twice.xslt", xslt).start().await.run_order("c", &[]).await;
    assert_said(&history, "4 8");
    assert_failed(&history, "may not be read");
}

#[tokio::test]
async fn a_secret_stays_one_in_an_order_that_a_script_adds() {
    let body = "var next = spooler.create_order(), pin = spooler_task.params.value('pin');
        next.id = 'next'; next.state = 'aside'; next.title = 'for ' + pin; next.xml_payload = '<pin>' + pin + '</pin>';
        spooler.job_chain('c').add_order(next);";
    let pin = r#"<params><param name="pin" value="open-sesame" secret="yes"/></params>"#;
    let server = Server::start(&chain_of("", &format!("{pin}{}", script(&process(body))))).await;
    server.run_order("c", &[]).await;
    let next = server.wait_until_ended("next").await;
    assert_eq!([next.order("title"), next.xpath("//xml_payload/pin")], ["for ***", "***"]);
}
