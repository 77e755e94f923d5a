//! What a script leaves, and how its end is judged.

use crate::support::{Server, Setup};
use crate::{History, chain_of, script, serve_script};

#[tokio::test]
async fn return_values_are_read_however_the_file_is_written() {
    let server = serve_script(r#"eval "$SCHEDULER_PARAM_DO""#).await;
    for command in [
        r#"test -f $SCHEDULER_RETURN_VALUES && echo 'a = x=ö ' >> $SCHEDULER_RETURN_VALUES"#,
        r#"printf 'b=1\ra=x=ö\r' > $SCHEDULER_RETURN_VALUES"#,
        r#"printf 'a=old\na=x=ö' > $SCHEDULER_RETURN_VALUES"#,
        r#"printf '\357\273\277a=x=ö\r\n\r\n' > tmp; mv tmp $SCHEDULER_RETURN_VALUES"#,
    ] {
        let history = server.run_order("c", &[("do", command)]).await;
        assert_eq!([history.order("status"), history.param("a")], ["succeeded", "x=ö"], "{command}");
    }
}

#[tokio::test]
async fn what_cannot_be_kept_fails_the_step_with_the_cause() {
    let config =
        format!(r#"<limits body="1MiB"/>{}"#, chain_of("", &script(r#"eval "$SCHEDULER_PARAM_DO""#)));
    let server = Server::start(&config).await;
    for (command, cause) in [
        (r"printf 'a=1\noops\n' > $SCHEDULER_RETURN_VALUES", "line 2 is not `name=value`"),
        (r"printf 'a=\366\n' > $SCHEDULER_RETURN_VALUES", "line 1 is not UTF-8"),
        ("mkfifo $SCHEDULER_RETURN_PAYLOAD", "not a regular file"),
        ("truncate -s 1G $SCHEDULER_RETURN_PAYLOAD", "the limit is 1048576"),
    ] {
        let history = server.run_order("c", &[("do", command)]).await;
        assert_eq!([history.order("state"), history.step("exit_code")], ["error", "1"], "{command}");
        assert!(history.step("error_text").contains(cause), "{}", history.step("error_text"));
    }
}

#[tokio::test]
async fn a_failed_script_keeps_its_exit_code_its_return_values_and_its_first_line() {
    let server = serve_script(
        "echo a=1 > $SCHEDULER_RETURN_VALUES; printf 'x%.0sö' $(seq 40); echo; echo more; exit 3",
    )
    .await;
    let history = server.run_order("c", &[]).await;
    assert_eq!([history.step("exit_code"), history.step("error_code")], ["3", "SCHEDULER-280"]);
    assert_eq!([history.order("state"), history.param("a")], ["error", "1"]);
    assert_eq!(history.order("state_text"), "xö".repeat(33) + "x");
}

#[tokio::test]
async fn a_payload_goes_in_and_comes_out_as_what_it_is() {
    let service = r#"<http_server><web_service name="s" url_path="/s" job_chain="c"/></http_server>"#;
    let text = r#"cp "$SCHEDULER_PAYLOAD" got; cp reply tmp; mv tmp "$SCHEDULER_RETURN_PAYLOAD""#;
    let server = Server::start(&format!("{service}{}", chain_of("", &script(text)))).await;
    let request = format!(r#"{{"items":["{}"]}}"#, "x".repeat(100_000));
    let replies: [(&[u8], _); 3] = [
        (b"\xef\xbb\xbf{\"n\": 1}\n", serde_json::json!({"n": 1})),
        (b"<?xml version='1.0' encoding='ISO-8859-1'?>\n<a>\xf6</a>", "<a>ö</a>".into()),
        (b"", serde_json::Value::Null),
    ];
    for (reply, expected) in replies {
        server.write("reply", reply);
        let order = server.post_as("/s", "application/json", request.clone()).await.expect_status(200).json();
        assert_eq!(order["payload"], expected);
        assert!(server.read("got") == request);
    }
}

#[tokio::test]
async fn a_return_value_that_holds_a_secret_is_one() {
    let text = r#"printf '%095d%s\n' 0 "$SCHEDULER_PARAM_KEY"; echo "url=db://$SCHEDULER_PARAM_KEY@host" > $SCHEDULER_RETURN_VALUES"#;
    let job = format!(
        r#"<params><param name="key" value="hunter2hunter2" secret="yes"/></params>{}"#,
        script(text)
    );
    let history = Server::start(&chain_of("", &job)).await.run_order("c", &[]).await;
    assert_eq!(history.param("url"), "***");
    assert!(!history.text().contains("hunt"), "{}", history.text());
}

#[tokio::test]
async fn the_cuts_in_a_long_log_leave_no_part_of_a_secret() {
    let text = r#"echo first; for i in $(seq 1000); do printf %s "$SCHEDULER_PARAM_KEY"; done; echo last"#;
    let key = r#"<params><param name="key" value="QQQQQQQQQQZZZZZZZZZZZ" secret="yes"/></params>"#;
    let config = format!(r#"<limits log="8KiB"/>{}"#, chain_of("", &format!("{key}{}", script(text))));
    let log = Server::start(&config).await.run_order("c", &[]).await.log();
    assert!(log.starts_with("first\n***") && log.ends_with("***last\n") && log.contains("left out"), "{log}");
    assert!(!log.contains(['Q', 'Z']), "{log}");
}

#[tokio::test]
async fn stderr_is_an_error_only_where_the_job_says_so() {
    for (attributes, status) in [("", "succeeded"), (r#"stderr_log_level="error""#, "failed")] {
        let server = Server::start(&chain_of(attributes, &script("echo careful >&2"))).await;
        let history = server.run_order("c", &[]).await;
        assert_eq!(history.order("status"), status);
        assert!(history.log().contains("careful"));
    }
}

#[tokio::test]
async fn an_ignored_signal_fails_the_order_but_does_not_stop_the_job() {
    let config = chain_of(r#"ignore_signals="SIGTERM usr1""#, &script("kill -TERM $$"));
    let server = Server::start(&config.replace(r#"stop_on_error="no""#, r#"stop_on_error="yes""#)).await;
    for _ in 0..2 {
        let history = server.run_order("c", &[]).await;
        assert_eq!([history.order("state"), history.step("exit_code")], ["error", "-15"]);
    }
}

#[tokio::test]
async fn megabytes_on_both_streams_arrive_in_full() {
    let server = serve_script("yes o | head -c 1000000 & yes e | head -c 1000000 >&2; wait; echo last").await;
    let log = server.run_order("c", &[]).await.log();
    assert_eq!((log.len(), &log[log.len() - 5..]), (2_000_005, "last\n"));
}

#[tokio::test]
async fn a_background_child_holds_up_no_step_and_reaches_no_other() {
    let text = r#"
        if [ "$SCHEDULER_PARAM_ROLE" = first ]; then
          (for i in $(seq 3000); do [ -e second ] && break; sleep 0.01; done
           echo late; echo late=1 >> $SCHEDULER_RETURN_VALUES; echo late > $SCHEDULER_RETURN_PAYLOAD; touch written) &
        else
          touch second; until [ -e written ]; do sleep 0.01; done
        fi"#;
    let server = serve_script(text).await;
    assert_eq!(server.run_order("c", &[("role", "first")]).await.order("status"), "succeeded");
    let second = server.run_order("c", &[]).await;
    assert_eq!(second.order("status"), "succeeded");
    assert!(!second.text().contains("late"), "{}", second.text());
}

#[tokio::test]
async fn a_script_runs_however_its_file_was_saved() {
    let indented = script("\n\t  #! /usr/bin/env bash\n  echo ${BASH_VERSION:+bash}\n").replace('\n', "\r\n");
    let included = r#"<script language="SHELL"><include file="job.sh"/></script>"#;
    let escaped = r#"<script language="shell">#!/bin/bash -e&#13;&#10;echo bash&#13;&#10;</script>"#;
    for job in [&indented, included, escaped] {
        let setup = Setup::new(&chain_of("", job))
            .file("job.sh", "\u{feff}#!/bin/bash\r\necho ${BASH_VERSION:+bash}\r\n");
        assert_eq!(setup.start().await.run_order("c", &[]).await.log(), "bash\n", "{job}");
    }
}
