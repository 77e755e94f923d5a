//! `spooler_task.create_subprocess()`.

use crate::support::{Server, until};
use crate::*;

/// A script that starts a long program, which writes its pid to a file, and waits for it.
const WAITS: &str =
    "spooler_task.create_subprocess('echo $$ > @HOME@/pid; exec sleep 600').wait_for_termination();";

fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z"))
}

#[tokio::test]
async fn a_subprocess_gets_its_environment_and_gives_its_exit_code_and_output() {
    let history = run("var p = spooler_task.create_subprocess(); p.set_environment('WHO', 'me');
        p.start('echo $WHO $SCHEDULER_ORDER_STATE; exit 3'); p.wait_for_termination();
        var direct = spooler_task.create_subprocess(['printf', '%s\\n', '$WHO; true']); direct.wait_for_termination();
        spooler_log.info([p.terminated, p.exit_code, JSON.stringify(spooler_task.stdout_text)].join());")
    .await;
    assert_said(&history, r#"true,3,"me step\n$WHO; true\n""#);
}

#[tokio::test]
async fn a_wait_can_run_out_and_the_subprocess_be_killed() {
    let history = run("var p = spooler_task.create_subprocess('exec sleep 600');
        var first = p.wait_for_termination(0.05); p.kill(); p.wait_for_termination();
        spooler_log.info([first, p.termination_signal].join());")
    .await;
    assert_said(&history, "false,9");
}

#[tokio::test]
async fn waiting_does_not_count_as_computing() {
    let job = script(&process("spooler_task.create_subprocess('sleep 1.5').wait_for_termination();"));
    let server = Server::start(&format!(r#"<limits script_time="1s"/>{}"#, chain_of("", &job))).await;
    assert_eq!(server.run_order("c", &[]).await.order("state"), "done");
}

#[tokio::test]
async fn a_timeout_kills_the_subprocess() {
    let server = Server::start(&chain_of(r#"timeout="2""#, &script(&process(WAITS)))).await;
    assert_failed(&server.run_order("c", &[]).await, "SCHEDULER-272");
    assert!(!is_alive(&server.wait_for_file("pid").await));
}

#[tokio::test]
async fn a_subprocess_does_not_outlive_the_gateway() {
    let mut server = serve(WAITS).await;
    server.add_order("c", &[]).await;
    let pid = server.wait_for_file("pid").await;
    server.kill();
    until("the subprocess to end", async || !is_alive(&pid)).await;
}

#[tokio::test]
async fn a_subprocess_finds_the_orders_folder() {
    let history = run("var p = spooler_task.create_subprocess('touch $SCHEDULER_ORDER_DIR/kept');
        p.wait_for_termination(); spooler_log.info(p.exit_code);")
    .await;
    assert_said(&history, "0");
}
