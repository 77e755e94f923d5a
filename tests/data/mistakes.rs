use crate::chain::chain_of;
use crate::support::Folder;

#[test]
fn check_names_each_mistake_with_its_line() {
    let cases = [
        (r#"<extract name="a" jq=".a |"/>"#, "expected term"),
        (r#"<extract name="a" jsonpath="a"/>"#, "begins with `$`"),
        (r#"<extract name="a" xpath="//["/>"#, "cannot take xpath"),
        (r#"<extract name="a" javascript="1 +"/>"#, "SyntaxError"),
        (r#"<extract name="a" groovy="1"/>"#, "<allow groovy"),
        (r#"<extract name="a"/>"#, "exactly one of"),
        (r#"<extract name="a" jq="." xpath="/"/>"#, "only one of"),
        (r#"<extract name="a" header="ETag"/>"#, "into <http>"),
        (r#"<extract name="a" jq="." secret="yes" to="log"/>"#, "no log or report"),
        (r#"<extract name="a" jq=". || > f" array="yes"/>"#, "one destination"),
        (r#"<set><param name="a" value="${b"/></set>"#, "not closed"),
        (r#"<convert to="yaml"/>"#, "`json`"),
        (r#"<transform stylesheet="none.xslt"/>"#, "none.xslt"),
    ];
    let actions = cases.map(|(action, _)| format!("\n{action}"));
    let folder = Folder::default();
    folder.configure(&chain_of(&actions.each_ref().map(String::as_str)));
    let output = folder.cli(&["check"]);
    let (report, file) = (output.stdout + &output.stderr, folder.read("scheduler.xml"));

    assert_eq!(output.code, 1);
    for (action, cause) in cases {
        let place = format!(":{}: error", file.lines().position(|line| line.contains(action)).unwrap() + 1);
        assert!(
            report.lines().any(|line| line.contains(&place) && line.contains(cause)),
            "{action}: {report}"
        );
    }
}
