//! What `jobgate check` says about these jobs.

use crate::scene::{chain, config, job};
use crate::support::Folder;

#[test]
fn each_mistake_is_named_with_its_remedy() {
    for (action, message) in [
        ("<split/>", "<split> has no expression"),
        (r#"<split xpath="/a["/>"#, "bad XPath"),
        (r#"<split xpath="/a" limit="4"/>"#, r#"add mode="concurrent""#),
        (r#"<split xpath="/a" mode="concurrent" limit="0"/>"#, "limit"),
        (r#"<split xpath="/a" job_chain="lost"/>"#, "lost"),
        (r#"<exchange send_to="out"/>"#, "collect_from"),
        (r#"<exchange send_to="out" collect_from="in" timeout="0"/>"#, "above zero"),
        ("<run_ticket/>", "can run nothing"),
        (r#"<run_ticket><service name="a" job="lost"/></run_ticket>"#, "lost"),
        (
            r#"<run_ticket><service name="a" job="j"/><service name="a" job="j"/></run_ticket>"#,
            "listed twice",
        ),
    ] {
        let folder = Folder::default();
        folder.configure(&config(&[job("j", action)], &[chain("main", &["j"])]));
        let output = folder.cli(&["check", "scheduler.xml"]);
        let report = output.stdout + &output.stderr;
        assert!(output.code == 1 && report.contains(message), "{action}: {report}");
    }
}
