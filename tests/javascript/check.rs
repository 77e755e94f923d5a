//! What `jobgate check` says about scripts.

use crate::support::Setup;
use crate::*;

#[track_caller]
fn assert_report(job: &str, library: &str, parts: &[&str]) {
    let setup = Setup::new("").file("live/j.job.xml", job).file("live/lib.js", library);
    let output = setup.folder.cli(&["check"]);
    for part in parts {
        assert!(output.stdout.contains(part), "`{part}` is not in: {output:?}");
    }
    assert_eq!(output.code, i32::from(!parts.is_empty()), "{output:?}");
    assert!(!output.stdout.contains("warning["), "{output:?}");
}

const INCLUDING: &str = r#"<job order="yes" min_tasks="1" idle_timeout="never">
  <script language="javascript">
    var a = 1; <!-- a comment
    of two lines -->
    <include live_file="lib.js"/><![CDATA[
    @CODE@
  ]]></script></job>"#;

#[test]
fn a_syntax_error_is_reported_at_its_line_of_the_job() {
    let job = INCLUDING.replace("@CODE@", "var b = ;");
    assert_report(&job, "\n\n\n// no line break", &["j.job.xml:6: error[syntax]"]);
}

#[test]
fn a_syntax_error_is_reported_at_its_line_of_an_included_file() {
    assert_report(
        &INCLUDING.replace("@CODE@", ""),
        "\u{feff}\r\nvar b = ;\r\n",
        &["lib.js:2: error[syntax]"],
    );
}

#[test]
fn a_check_runs_nothing() {
    assert_report(&INCLUDING.replace("@CODE@", "while (true) {}"), "throw 1", &[]);
}

#[test]
fn java_classes_are_named() {
    let job = INCLUDING.replace("@CODE@", "java.lang.System.getProperty('a');");
    let parts = [
        "j.job.xml:6: error[unsupported]: `java.lang.System`",
        "lib.js:1: error[unsupported]: `sos.xml.SOSXMLXPath`",
    ];
    assert_report(&job, "new sos.xml.SOSXMLXPath('a')", &parts);
}

#[test]
fn assigning_to_a_call_gets_its_remedy_where_it_never_worked() {
    let job = format!("<job>{}</job>", script_in("java:javascript", "spooler_task.params.value('k') = 1"));
    assert_report(&job, "", &["j.job.xml:1: error[syntax]", "set_var(name, value)"]);
}

#[test]
fn a_monitor_cannot_be_a_shell_script() {
    let job = format!("<job><set/><monitor>{}</monitor></job>", script_in("shell", "true"));
    assert_report(&job, "", &["error[unsupported]: a monitor cannot be a shell script"]);
}
