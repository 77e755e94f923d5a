//! `<process>`, the stock shell class, and what cannot run.

use jobgate::model::process::Script;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{Folder, Server, Setup};
use crate::{History, chain_of, serve_script};

const PRINT_ARGUMENTS: &str =
    "#!/bin/sh\nprintf '[%s]' \"$@\" \"$Colour\"; echo from the file > out.log; exit ${CODE-0}";

#[tokio::test]
async fn an_orders_value_stays_one_argument() {
    let job = r#"<params><param name="flags" value="-a -b"/></params>
        <process file="./print" param="$flags 'two words' --to=${to} $SCHEDULER_PARAM_TO \$to" log_file="out.log">
          <environment><variable name="Colour" value="red"/></environment>
        </process>"#;
    let server = Setup::new(&chain_of("", job)).file("print", PRINT_ARGUMENTS).start().await;
    let history = server.run_order("c", &[("to", "a' \"b $c")]).await;
    assert_eq!(history.log(), "[-a][-b][two words][--to=a' \"b $c][a' \"b $c][$to][red]from the file\n");
}

#[tokio::test]
async fn arguments_can_name_the_steps_files_and_an_order_cannot_replace_them() {
    let job = r#"<process file="cp" param="$SOURCE $SCHEDULER_RETURN_VALUES"/>"#;
    let setup = Setup::new(&chain_of("", job)).env("SOURCE", "values").file("values", "a=1");
    let history =
        setup.start().await.run_order("c", &[("source", "x"), ("scheduler_return_values", "y")]).await;
    assert_eq!(history.param("a"), "1");
}

#[tokio::test]
async fn ignore_error_accepts_any_exit_code() {
    for (attribute, state) in [("", "error"), (r#"ignore_error="yes""#, "done")] {
        let server = Server::start(&chain_of("", &format!(r#"<process file="false" {attribute}/>"#))).await;
        assert_eq!(server.run_order("c", &[]).await.order("state"), state);
    }
}

#[tokio::test]
async fn a_missing_interpreter_is_named() {
    let history = serve_script("#!/no/such/python\npass").await.run_order("c", &[]).await;
    assert!(history.step("error_text").contains("`python`: No such file"), "{}", history.text());
}

#[tokio::test]
async fn the_stock_shell_class_passes_names_as_arguments_and_values_as_variables() {
    let job = r#"<params><param name="shell_command" value="./print fixed"/></params>
        <script language="java" java_class="sos.scheduler.webservice.JobSchedulerWebServiceShellJob"/>"#;
    let server = Setup::new(&chain_of("", job)).file("print", PRINT_ARGUMENTS).start().await;
    let history =
        server.run_order("c", &[("Colour", "red"), ("shell_command", "false"), ("$(id) x", "")]).await;
    assert_eq!(history.log(), "[fixed][Colour][shell_command][$(id) x][red]");
    assert_eq!(server.run_order("c", &[("CODE", "2")]).await.order("state"), "error");
    assert_eq!(server.run_order("c", &[("--force", "")]).await.order("state"), "error");
}

#[test]
fn check_names_what_cannot_run_and_the_remedy() {
    for (attributes, job, expected) in [
        ("", r#"<script language="perlscript">1;</script>"#, "error[unsupported]: scripts in `perlscript`"),
        ("", "<script>echo</script>", r#"add language="shell""#),
        ("", r#"<script language="java" java_class="com.example.Job"/>"#, "Java class `com.example.Job`"),
        ("", r#"<process file="a" param="'open"/>"#, "close its quotes"),
        ("", "<worker/>", "needs the attribute `command`"),
        (r#"ignore_signals="SIGNONE""#, r#"<process file="a"/>"#, "names such as `SIGTERM"),
    ] {
        let folder = Folder::default();
        folder.configure(&chain_of(attributes, job));
        let output = folder.cli(&["check"]);
        assert!(output.code == 1 && output.stdout.contains(expected), "{output:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_interpreter_is_found_however_its_line_is_spaced(
        before in "\u{feff}?[ \t\r\n]{0,6}#![ \t]{0,2}",
        program in "(/[a-z0-9.]{1,8}){1,3}",
        argument in "-[a-z]( -[a-z])?",
        (gap, end) in ("[ \t]{1,3}", " ?\r?\n"),
    ) {
        let script = Script::new(&format!("{before}{program}{gap}{argument}{end}true{end}"));
        prop_assert_eq!(script.interpreter, [program, argument]);
        prop_assert!(script.text.starts_with("#!") && script.text.ends_with("\ntrue\n") && !script.text.contains('\r'));
    }
}
