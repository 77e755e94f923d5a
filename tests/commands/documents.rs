//! Several commands in one document, and documents that are refused.

use crate::scene::{NOTE, Scene};
use crate::support::Setup;

const FIRST: &str = r#"<add_order job_chain="c" id="first" at="never"/>"#;
const LAST: &str = r#"<add_order job_chain="c" id="last" at="never"/>"#;
const SHOW_CHAIN: &str = r#"<show_job_chain job_chain="c"/>"#;

#[tokio::test]
async fn the_first_failure_stops_the_rest_and_undoes_nothing() {
    let server = Scene::simple(NOTE).start().await;
    let commands =
        format!(r#"<spooler><commands>{FIRST}<start_job job="nothing"/>{LAST}</commands></spooler>"#);
    let answer = server.try_command(&commands).await;
    assert_eq!(
        answer.xpath("concat(name(//answer/*[1]), name(//answer/*[2]), count(//answer/*))"),
        "okERROR2"
    );
    assert_eq!(server.command(SHOW_CHAIN).await.xpath_all("//order/@id"), ["first"]);
}

#[tokio::test]
async fn a_mistake_anywhere_means_that_nothing_runs() {
    let server = Scene::simple(NOTE).start().await;
    for (mistake, cause) in [
        (r#"<add_order job_chain="c" prioriti="1"/>"#, "use `priority`"),
        (r#"<add_order job_chain="c" priority="high"/>"#, "use a whole number"),
        (r#"<add_order job_chain="c" at="tomorrow"/>"#, "use `now`"),
        (r#"<add_order job_chain="c"><xml_payload><a/><b/></xml_payload></add_order>"#, "takes one element"),
        (r#"<add_order job_chain="c"><xml_payload>text</xml_payload></add_order>"#, "takes one element"),
        (
            r#"<add_order job_chain="c"><params><include file="scheduler.xml"/></params></add_order>"#,
            "cannot read files",
        ),
        (
            r#"<add_order job_chain="c"><params><param name="p" value_env="HOME"/></params></add_order>"#,
            "cannot read files",
        ),
        (
            r#"<add_order job_chain="c"><payload><params><parm/></params></payload></add_order>"#,
            "use `param`",
        ),
        (r#"<modify_order job_chain="c" id="first"/>"#, "needs the attribute `order`"),
        (r#"<modify_job job="j" cmd="halt"/>"#, "use `stop`"),
        ("<show_history/>", "needs `order` or `job`"),
        ("<ad_order/>", "use <add_order>"),
        ("<open>", "line 1"),
    ] {
        let answer = server.try_command(&format!("<commands>{FIRST}{mistake}</commands>")).await;
        let text = answer.expect_status(200).xpath("/spooler/answer[count(*) = 1]/ERROR/@text");
        assert!(text.contains(cause), "{mistake}: {text}");
    }
    assert_eq!(server.command(SHOW_CHAIN).await.xpath("//job_chain/@orders"), "0");
}

#[tokio::test]
async fn a_doctype_and_deep_nesting_are_refused() {
    let server = Scene::default().start().await;
    let deep = "<commands>".repeat(5000) + &"</commands>".repeat(5000);
    for document in [r#"<!DOCTYPE s [<!ENTITY e "x">]><s/>"#, &deep, ""] {
        assert_eq!(server.error_code(document).await, "JOBGATE-XML");
    }
}

#[tokio::test]
async fn a_document_with_too_many_commands_runs_none() {
    let server = Scene::simple(NOTE).start().await;
    let commands = format!("<commands>{FIRST}{}</commands>", "<check_folders/>".repeat(100_000));
    server.try_command(&commands).await.expect_text("at most 100000 commands");
    assert_eq!(server.command(SHOW_CHAIN).await.xpath("//job_chain/@orders"), "0");
}

#[tokio::test]
async fn start_up_commands_run_and_a_failing_one_stops_the_start() {
    let scene = |commands: &str| {
        Scene::with(&format!("<commands>{commands}</commands>")).job("j", "", NOTE).one_node("")
    };
    let server = scene(r#"<add_order job_chain="c" id="o"/>"#).start().await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");

    let failing: Setup = scene(r#"<remove_order job_chain="c" order="nobody"/>"#).0;
    assert!(failing.try_start().await.err().unwrap().contains("there is no order `nobody`"));
}
