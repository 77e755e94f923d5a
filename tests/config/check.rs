//! What `jobgate check` says about mistakes.

use crate::support::{Folder, Setup};
use crate::{assert_problems, chain_of, check, marking_job};

#[test]
fn the_shipped_configuration_has_no_problems() {
    let output = Setup::shipped().folder.cli(&["check"]);
    assert_problems(&output, &[]);
    assert!(output.stdout.ends_with("No problems.\n"), "{}", output.stdout);
}

#[test]
fn all_mistakes_are_listed_at_once_with_line_and_remedy() {
    let config = r#"<jobs>
        <job name="render" tasks="many" timout="5" colour="red"><set/></job>
        <job name="print"><scrpt/></job>
        <job name="post" stop_on_error="maybe"><set/><lock.use lock="printer"/></job>
      </jobs><job_chains><job_chain name="invoice">
        <job_chain_node state="a" job="rendr" next_state="sucess"/>
        <job_chain_node.end state="success" http_status="99"/>
      </job_chain></job_chains>"#;
    assert_problems(
        &check(config, &[]),
        &[
            ("scheduler.xml:2: error[bad-value]", r#"tasks="many"; use a whole number"#),
            ("scheduler.xml:2: error[unknown-name]", "`timout`; use `timeout`"),
            ("scheduler.xml:2: error[unknown-name]", "`colour`"),
            ("scheduler.xml:3: error[unknown-name]", "<scrpt>; use `script`"),
            ("scheduler.xml:3: error[syntax]", "the job does nothing"),
            ("scheduler.xml:4: error[bad-value]", "use `yes` or `no`"),
            ("scheduler.xml:4: error[missing]", "there is no lock `/printer`"),
            ("scheduler.xml:6: error[missing]", "there is no job `/rendr`; use `/render`"),
            ("scheduler.xml:6: error[missing]", "use `success`"),
            ("scheduler.xml:7: error[bad-value]", "from 200 to 599"),
        ],
    );
}

#[test]
fn broken_xml_is_reported_with_its_line_and_other_files_are_still_checked() {
    let files = [
        ("live/a.job.xml", "<job>\n<set>\n</job>"),
        ("live/b.lock.xml", "<lock max='1'/>"),
        ("live/c.job.xml", ""),
    ];
    assert_problems(
        &check("", &files),
        &[
            ("live/a.job.xml:3: error[syntax]", ""),
            ("live/b.lock.xml:1: error[unknown-name]", "`max`"),
            ("live/c.job.xml:1: error[syntax]", ""),
        ],
    );
}

#[test]
fn a_wildcard_or_a_file_name_is_answered_with_what_was_meant() {
    let config = r#"<jobs><job name="print"><set/></job></jobs><job_chains><job_chain name="in">
        <file_order_source directory="/" regex="*.csv"/>
        <job_chain_node state="a" job="print.job.xml"/>
      </job_chain></job_chains>"#;
    assert_problems(
        &check(config, &[]),
        &[
            ("scheduler.xml:2: error[bad-value]", r"`\.csv$`"),
            ("scheduler.xml:3: error[missing]", "use `/print`"),
        ],
    );
}

#[test]
fn a_redirection_in_a_script_is_told_to_be_escaped() {
    let config = r#"<jobs><job name="a"><script language="shell">sort < in</script></job></jobs>"#;
    assert_problems(&check(config, &[]), &[("scheduler.xml:1: error[syntax]", "write `&lt;`")]);
}

#[test]
fn warnings_alone_exit_with_zero() {
    let output = check(r#"<jobs><job name="a" java_options="-Xmx1g"><set/></job></jobs>"#, &[]);
    assert_problems(&output, &[("scheduler.xml:1: warning[unsupported]", "`java_options`")]);
    assert!(output.stdout.ends_with("Runs: 1 job\n1 warning.\n"), "{}", output.stdout);
}

#[test]
fn a_missing_file_is_an_error() {
    let output = Folder::default().cli(&["check", "nowhere.xml"]);
    assert_problems(&output, &[("nowhere.xml:1: error[missing]", "cannot read")]);
}

#[test]
fn a_hot_folder_can_be_checked_by_itself() {
    let folder = Folder::default();
    folder.write("jobs/a/mark.job.xml", marking_job("", "1"));
    folder.write("jobs/b/flow.job_chain.xml", chain_of("", "mark"));
    let expected = [("jobs/b/flow.job_chain.xml:1: error[missing]", "use `/a/mark`")];
    assert_problems(&folder.cli(&["check", "jobs"]), &expected);
}

#[test]
fn mistakes_in_a_chain_are_named() {
    let config = r#"<jobs><job name="j"><set/></job></jobs><job_chains>
        <job_chain name="empty"/>
        <job_chain name="twice"><job_chain_node state="a" job="j"/><job_chain_node state="a"/></job_chain>
        <job_chain name="idle"><job_chain_node state="a" next_state="a"/></job_chain>
        <job_chain name="inner"><job_chain_node state="a" job="j"/></job_chain>
        <job_chain name="outer"><job_chain_node.job_chain state="a" job_chain="inner"/></job_chain>
        <job_chain name="top"><job_chain_node.job_chain state="a" job_chain="outer"/></job_chain>
        <job_chain name="codes"><job_chain_node state="a" job="j"><on_return_codes>
          <on_return_code return_code="9..5"><to_state state="nowhere"/></on_return_code>
        </on_return_codes></job_chain_node></job_chain>
        <job_chain name="INNER"><job_chain_node state="a"/></job_chain>
      </job_chains>"#;
    assert_problems(
        &check(config, &[]),
        &[
            ("scheduler.xml:2: error[syntax]", "has no nodes"),
            ("scheduler.xml:3: error[conflict]", "two nodes have the state `a`"),
            ("scheduler.xml:4: error[conflict]", "name a job"),
            ("scheduler.xml:6: warning[missing]", "cannot run"),
            ("scheduler.xml:7: error[conflict]", "one level deep"),
            ("scheduler.xml:9: error[bad-value]", "rising ranges"),
            ("scheduler.xml:9: error[missing]", "`nowhere`"),
            ("scheduler.xml:11: error[conflict]", "already defined in scheduler.xml:5"),
        ],
    );
}

#[test]
fn what_commands_and_orders_refer_to_is_checked() {
    let files = [
        ("live/flow.job_chain.xml", r#"<job_chain><job_chain_node state="only"/></job_chain>"#),
        ("live/flow,1.order.xml", r#"<order state="other"/>"#),
    ];
    assert_problems(
        &check(r#"<commands><start_job job="absent"/></commands>"#, &files),
        &[
            ("live/flow,1.order.xml:1: error[missing]", "no state `other`"),
            ("scheduler.xml:1: error[missing]", "there is no job `/absent`"),
        ],
    );
}

#[test]
fn an_include_that_includes_itself_is_named() {
    let params = r#"<params><include live_file="shared.xml"/></params>"#;
    let files = [("live/a.job.xml", &*format!("<job>{params}<set/></job>")), ("live/shared.xml", params)];
    assert_problems(&check("", &files), &[("live/shared.xml:1: error[conflict]", "includes itself")]);
}

#[test]
fn a_secret_is_in_no_report() {
    for content in [
        r#"<params><param name="key" value="pa$sword9" secret="yes" typo="1"/></params><script language="shell"/>"#,
        r#"<set><param name="key" value="pa${sword9" secret="yes"/></set>"#,
        r#"<http url="htp://user:sword9@shop.example/"/>"#,
        r#"<http url="${shop/orders?token=sword9"/>"#,
        r#"<http url="http://shop.example/"><auth token="pa${sword9"/></http>"#,
    ] {
        let output = check("", &[("live/a.job.xml", &format!("<job>{content}</job>"))]);
        assert_eq!(output.code, 1, "{content}");
        assert!(!output.stdout.contains("sword9"), "{}", output.stdout);
    }
}

#[test]
fn what_only_a_job_s_node_can_do_is_refused_on_a_nested_chain() {
    let outer = r#"<job_chain><job_chain_node.job_chain state="a" job_chain="inner" on_error="setback"/></job_chain>"#;
    let inner = r#"<job_chain><job_chain_node state="a"/></job_chain>"#;
    let output = check("", &[("live/outer.job_chain.xml", outer), ("live/inner.job_chain.xml", inner)]);
    assert_problems(&output, &[("live/outer.job_chain.xml:1: error[unsupported]", "`on_error`")]);
}
