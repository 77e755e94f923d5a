//! What programs that were written for JobScheduler send, and what they need back.

use regex::Regex;
use reqwest::Method;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::scene::{NOTE, Scene};
use crate::support::{envelope, send, xpath};

const GENERIC: &str = r#"<http_server><web_service name="scheduler" url_path="/scheduler"/></http_server>"#;

#[tokio::test]
async fn raw_tcp_needs_no_terminator_and_stays_open() {
    let server = Scene::simple(NOTE).start().await;
    let mut stream = BufReader::new(TcpStream::connect(server.address()).await.unwrap());
    for (chain, expected) in [("c", "ok/order/@id"), ("nothing", "ERROR/@code"), ("c", "ok/order/@id")] {
        let command =
            format!(r#"<add_order job_chain="{chain}"><xml_payload><a>1</a></xml_payload></add_order>"#);
        stream.write_all(command.as_bytes()).await.unwrap();
        let mut answer = Vec::new();
        stream.read_until(0, &mut answer).await.unwrap();
        assert!(answer.ends_with(b"</spooler>\n\0"));
        assert_ne!(xpath(&answer[..answer.len() - 1], &format!("/spooler/answer/{expected}")), "");
    }
}

#[tokio::test]
async fn a_monitor_pages_from_any_id_and_gets_whole_seconds() {
    let server = Scene::simple(NOTE).start().await;
    server.settle().await;
    server.run_order("c", &[]).await;
    let answer = server.command(r#"<show_history job="/j" id="1" next="100"/>"#).await;
    let whole = Regex::new(r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.000Z$").unwrap();
    for name in ["start_time", "end_time"] {
        assert!(whole.is_match(&answer.xpath(&format!("//history.entry/@{name}"))), "{}", answer.text());
    }
    let next = format!(r#"<show_history job="/j" id="{}" next="100"/>"#, answer.xpath("//history.entry/@id"));
    assert_eq!(server.command(&next).await.xpath("count(//history[not(*)])"), "1");
}

#[tokio::test]
async fn a_monitor_may_mislabel_its_envelope_and_speak_http_1_0() {
    let server = Scene::with(GENERIC).job("j", "", NOTE).start().await;
    let body = envelope("<sos:startJob><sos:job>j</sos:job></sos:startJob>");
    let head = "POST /scheduler HTTP/1.0\r\nContent-Type: application/soap+xml\r\nSOAPAction: \"\"";
    let mut stream = TcpStream::connect(server.address()).await.unwrap();
    stream
        .write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
        .await
        .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    server
        .wait_for_task(&xpath(reply.split_once("\r\n\r\n").unwrap().1, "/soap:Envelope/soap:Body/sos:taskId"))
        .await;
}

#[tokio::test]
async fn a_soap_client_gets_a_fault_for_every_refusal() {
    let server = Scene::with(GENERIC).job("j", "", NOTE).one_node("").start().await;
    for name in ["jobchain", "jobChain"] {
        let add = |chain| {
            let param = "<param><name>n</name><value>v</value></param>";
            envelope(&format!(
                r#"<addOrder xmlns="http://www.sos-berlin.com/scheduler"><{name}>{chain}</{name}>{param}</addOrder>"#
            ))
        };
        let id = server.post("/scheduler", add("c")).await.order_id();
        assert_eq!(server.history(&id).await.param("n"), "v");
        assert!(
            server
                .post("/scheduler", add("nothing"))
                .await
                .xpath("//soap:Fault/faultstring")
                .contains("nothing")
        );
    }
}

#[tokio::test]
async fn a_client_with_no_content_type_gets_empty_lists_rather_than_none() {
    let server = Scene::with(r#"<allow define_jobs="yes"/>"#).job("j", "", NOTE).one_node("").start().await;
    for (command, expected) in [
        (r#"<show_history job="j"/>"#, "history[not(*)]"),
        (r#"<show_job job="j" what="task_history"/>"#, "job/history[not(*)]"),
        (r#"<show_job_chain job_chain="c"/>"#, "job_chain/order_history[not(*)]"),
        (r#"<show_state path="/empty"/>"#, "state/jobs[not(*)]"),
        (r#"<show_job job="j" what="source"/>"#, "job/source/job/script"),
        (r#"<add_order job_chain="c" id="" title="" at=""/>"#, "ok/order[string-length(@id) = 36]"),
        (r#"<start_job job="j" force="true"/>"#, "ok/task/@id"),
        (r#"<modify_hot_folder folder="/"><job name="new"><set/></job></modify_hot_folder>"#, "ok"),
    ] {
        let answer = send(server.request(Method::POST, "/").body(command)).await;
        assert_eq!(answer.xpath(&format!("count(/spooler/answer/{expected})")), "1", "{}", answer.text());
    }
}

#[tokio::test]
async fn starting_a_job_by_modify_job_answers_with_the_task() {
    let server = Scene::default().job("j", "", NOTE).start().await;
    server.wait_for_task(&server.tell_job("j", "start").await.xpath("/spooler/answer/ok/task/@id")).await;
}

#[tokio::test]
async fn a_portal_may_label_xml_as_a_form_and_expect_100_continue() {
    let server = Scene::simple(NOTE).start().await;
    let order = r#"<add_order job_chain="c" id="o"><params><param name="sum" value="1+1%20&amp;"/></params></add_order>"#;
    let request =
        server.request(Method::POST, "/").header("content-type", "application/x-www-form-urlencoded");
    send(request.header("expect", "100-continue").body(order)).await.time("/spooler/answer/@time");

    let shown =
        server.get("/%3Cshow_order%20job_chain=%22c%22%20order=%22o%22%20what=%22payload%22/%3E").await;
    assert_eq!(shown.param("sum"), "1+1%20&");
    let state = server.get("/%3Cshow_state%20what=%22jobs,job_chains%22/%3E").await;
    assert_eq!(state.xpath("//state[jobs/job]/job_chains/job_chain/@name"), "c");
}

#[tokio::test]
async fn spaces_divide_the_words_of_what() {
    let commands = r#"<commands on_exit_code="error"><start_job job="bystander"/></commands>"#;
    let server = Scene::default().job_with("j", "", NOTE, commands).one_node("").start().await;
    let state = server.command("<show_state what='job_commands job_chains task_history'/>").await;
    assert_eq!(state.xpath("//state[job_chains/*]//job[history]/commands/start_job/@job"), "bystander");
}
