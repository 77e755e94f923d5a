//! Timeouts and signals reach all that a script has started.

use crate::support::{Server, until};
use crate::{History, chain_of, is_alive, pid_in, script, serve_script, state_of};

/// `timeout` puts its command into a process group of its own.
const FAMILY: &str =
    "(sleep 60 & echo $! > orphan); timeout 60 sh -c 'echo $$ > escaped; exec sleep 60'; true";

async fn kill_task(server: &Server, order: &str, attributes: &str) {
    let task = server.history(order).await.step("task");
    server.command(&format!(r#"<kill_task job="j" id="{task}" immediately="yes" {attributes}/>"#)).await;
}

#[tokio::test]
async fn a_timeout_ends_the_whole_family() {
    let server = Server::start(&chain_of(r#"timeout="2""#, &script(FAMILY))).await;
    let history = server.run_order("c", &[]).await;
    assert_eq!([history.step("error_code"), history.step("exit_code")], ["SCHEDULER-272", "-9"]);
    assert!(!is_alive(pid_in(&server, "orphan").await) && !is_alive(pid_in(&server, "escaped").await));
}

#[tokio::test]
async fn a_kill_ends_the_whole_family() {
    let server = serve_script(FAMILY).await;
    let id = server.add_order("c", &[]).await;
    let family = [pid_in(&server, "orphan").await, pid_in(&server, "escaped").await];
    kill_task(&server, &id, "").await;
    assert_eq!(server.wait_until_ended(&id).await.step("error_code"), "SCHEDULER-728");
    assert_eq!(family.map(is_alive), [false; 2]);
}

#[tokio::test]
async fn a_child_gets_its_time_to_clean_up_after_the_shell_has_gone() {
    let text = r#"sh -c 'trap "sleep 0.2; echo cleaned; exit" TERM; echo $$ > pid; sleep 60 & wait'; true"#;
    let server = serve_script(text).await;
    let id = server.add_order("c", &[]).await;
    pid_in(&server, "pid").await;
    kill_task(&server, &id, r#"timeout="1""#).await;
    let history = server.wait_until_ended(&id).await;
    assert_eq!(history.step("exit_code"), "-15");
    assert!(history.log().contains("cleaned"), "{}", history.log());
}

#[tokio::test]
async fn a_script_that_ignores_sigterm_is_killed_when_its_time_is_up() {
    let server = serve_script("trap '' TERM; echo $$ > pid; sleep 60").await;
    let id = server.add_order("c", &[]).await;
    pid_in(&server, "pid").await;
    kill_task(&server, &id, r#"timeout="1""#).await;
    assert_eq!(server.wait_until_ended(&id).await.step("exit_code"), "-9");
}

#[tokio::test]
async fn a_suspended_job_stands_still_until_it_is_continued() {
    let server = serve_script("sleep 60 & echo $! > pid; wait").await;
    server.add_order("c", &[]).await;
    let sleeper = pid_in(&server, "pid").await;
    for (command, state) in [("suspend", 'T'), ("continue", 'S')] {
        server.command(&format!(r#"<modify_job job="j" cmd="{command}"/>"#)).await;
        until(command, async || state_of(sleeper) == Some(state)).await;
    }
}

#[tokio::test]
async fn a_script_starts_with_no_signal_blocked_or_ignored_and_no_stray_descriptor() {
    let server = serve_script("yes | head -n 1; ls /proc/self/fd; exec grep SigBlk /proc/self/status").await;
    assert_eq!(server.run_order("c", &[]).await.log(), "y\n0\n1\n2\n3\nSigBlk:\t0000000000000000\n");
}
