//! What `jobgate check` says about contracts.

use crate::site::{site, site_with};

const WSDL: &str = include_str!("site/partner/stock.wsdl");

#[test]
fn a_sound_configuration_has_no_problem() {
    let output = site().folder.cli(&["check"]);
    assert!(output.code == 0 && !output.stdout.contains("warning["), "{output:?}");
}

#[test]
fn each_mistake_is_named() {
    let bound = r#"job_chain="book""#;
    let cases = [
        (bound, r#"<input><param name="a b"/></input>"#, "error[bad-value]"),
        (bound, r#"<input><param name="a" type="float"/></input>"#, "decimal"),
        (bound, r#"<input><param name="a" type="date" default="soon"/></input>"#, "must be a date"),
        (bound, r#"<input><param name="a" pattern="a)|(b"/></input>"#, "error[bad-value]"),
        (bound, r#"<input><param name="a" pattern="(?i)a"/></input>"#, "warning[unsupported]"),
        (bound, r#"<input><param name="a"/><param name="A"/></input>"#, "declared twice"),
        (bound, r#"<input><param name="a" secret="yes" default="x"/></input>"#, "publish this secret"),
        (bound, r#"<input><payload schema="none.xsd" element="a"/></input>"#, "error[missing]"),
        (bound, r#"<input><payload schema="partner/common.xsd" element="a"/></input>"#, "no such element"),
        (bound, r#"<operation name="a" job_chain="book"/>"#, "needs `wsdl`"),
        ("", "<input/>", "bind the service"),
        (r#"wsdl="partner/stock.wsdl""#, r#"<operation name="Cuont" job_chain="book"/>"#, "Count, Reserve"),
        (
            r#"wsdl="partner/stock.wsdl""#,
            r#"<operation name="Count" job_chain="book"/>"#,
            "`Reserve` are refused",
        ),
        (r#"wsdl="partner/rpc.wsdl" job_chain="book""#, "", "not document/literal"),
        (r#"wsdl="partner/remote.wsdl" job_chain="book""#, "", "is not fetched"),
        (r#"wsdl="partner/outside.wsdl" job_chain="book""#, "", "may not be read"),
    ];
    for (attributes, children, expected) in cases {
        let setup = site_with(
            &format!(r#"<web_service url_path="/x" {attributes}>{children}</web_service>"#),
            "",
            "",
        )
        .file("partner/rpc.wsdl", WSDL.replace(r#"style="document""#, r#"style="rpc""#))
        .file("partner/remote.wsdl", WSDL.replace("types/", "http://partner.invalid/"))
        .file("partner/outside.wsdl", WSDL.replace("types/", "../../../"));
        let output = setup.folder.cli(&["check"]);
        assert!(output.stdout.contains(expected), "{attributes} {children}: {output:?}");
    }
}
