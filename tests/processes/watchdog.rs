//! No script outlives its gateway.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::prctl;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use crate::support::{Folder, Server, eventually, jobgate, until};
use crate::{History, chain_of, children_of, is_alive, pid_in, script, serve_script, state_of, wait_for_end};

/// Hangs the first time. The second time it succeeds only if nothing of the first is alive.
const ONCE: &str = r#"
    if [ -e pid ]; then ! grep -qs '^State:.[^ZX]' /proc/$(cat pid)/status; exit; fi
    echo $SCHEDULER_RETURN_VALUES > scratch; echo $0 > script; sleep 60 & echo $$ > leader; echo $! > pid; wait"#;

async fn watchdog_of(gateway: u32) -> Pid {
    let is_watchdog = |pid: &Pid| {
        is_alive(*pid)
            && std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"jobgate-watch\n")
    };
    eventually("a watchdog", async || children_of(gateway).into_iter().find(is_watchdog)).await
}

fn has_leftovers(server: &Server) -> bool {
    ["scratch", "script"].iter().any(|note| Path::new(server.read(note).trim()).exists())
}

/// The gateway cannot replace the watchdog, and the watchdog does not see the gateway die.
async fn kill_gateway_and_watchdog(server: &mut Server) {
    let (gateway, watchdog) = (Pid::from_raw(server.pid() as i32), watchdog_of(server.pid()).await);
    server.signal(Signal::SIGSTOP);
    until("the gateway to stop", async || state_of(gateway) == Some('T')).await;
    kill(watchdog, Signal::SIGKILL).unwrap();
    wait_for_end(watchdog).await;
    server.kill();
}

#[tokio::test]
async fn scripts_and_their_files_go_when_the_gateway_is_killed() {
    let mut server = serve_script(ONCE).await;
    server.add_order("c", &[]).await;
    let (sleeper, watchdog) = (pid_in(&server, "pid").await, watchdog_of(server.pid()).await);
    assert!(has_leftovers(&server));
    server.kill();
    wait_for_end(watchdog).await;
    assert!(!is_alive(sleeper) && !has_leftovers(&server));
}

#[tokio::test]
async fn a_watchdog_that_dies_is_replaced() {
    let mut server = serve_script(ONCE).await;
    server.add_order("c", &[]).await;
    let (sleeper, first) = (pid_in(&server, "pid").await, watchdog_of(server.pid()).await);
    kill(first, Signal::SIGKILL).unwrap();
    wait_for_end(first).await;
    let second = watchdog_of(server.pid()).await;
    kill(second, Signal::SIGTERM).unwrap();
    assert!(is_alive(sleeper));
    server.kill();
    wait_for_end(sleeper).await;
}

#[tokio::test]
async fn the_next_gateway_ends_what_survived_both_gateway_and_watchdog() {
    for leader_survives in [true, false] {
        let mut server = serve_script(ONCE).await;
        let id = server.add_order("c", &[]).await;
        let (sleeper, leader) = (pid_in(&server, "pid").await, pid_in(&server, "leader").await);
        kill_gateway_and_watchdog(&mut server).await;
        if !leader_survives {
            kill(leader, Signal::SIGKILL).unwrap();
            wait_for_end(leader).await;
        }
        assert!(is_alive(sleeper) && has_leftovers(&server));

        server.restart().await;
        assert!(!is_alive(sleeper) && !has_leftovers(&server));
        assert_eq!(server.wait_until_ended(&id).await.order("status"), "succeeded");
    }
}

#[tokio::test]
async fn a_stranger_with_a_dead_scripts_pid_is_spared() {
    let mut server = serve_script(ONCE).await;
    server.add_order("c", &[]).await;
    let (_, leader) = (pid_in(&server, "pid").await, pid_in(&server, "leader").await);
    kill_gateway_and_watchdog(&mut server).await;
    killpg(leader, Signal::SIGKILL).unwrap();

    // A test cannot choose a pid, so the ledger is made to name the stranger's. Start times have ticks of 10 ms.
    Command::new("sleep").arg("0.02").status().unwrap();
    let mut stranger = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
    let ledger = Path::new(server.read("script").trim()).with_file_name("ledger");
    let mut bytes = std::fs::read(&ledger).unwrap();
    let mut slots = bytes.as_chunks_mut::<8>().0.iter_mut().skip(2);
    let slot = slots.find(|slot| **slot != [0; 8]).unwrap();
    *slot = (u64::from_ne_bytes(*slot) - leader.as_raw() as u64 + u64::from(stranger.id())).to_ne_bytes();
    std::fs::write(&ledger, bytes).unwrap();

    server.restart().await;
    let was_spared = stranger.try_wait().unwrap().is_none();
    stranger.kill().unwrap();
    stranger.wait().unwrap();
    assert!(was_spared);
}

/// A gateway in a process group of its own, which runs `text` once.
fn serve_in_own_group(folder: &Folder, text: &str, inherits_orphans: bool) -> Child {
    folder.configure(&chain_of("", &script(text)));
    folder.write("live/c,once.order.xml", "<order/>");
    let mut command = jobgate();
    command.args(["serve", "--port", "0"]).current_dir(folder.path("")).process_group(0);
    // SAFETY: plain system calls, which may be made between fork and exec.
    unsafe {
        command.pre_exec(move || {
            prctl::set_pdeathsig(Signal::SIGTERM)?;
            Ok(prctl::set_child_subreaper(inherits_orphans)?)
        });
    }
    let mut gateway = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(gateway.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    gateway
}

#[tokio::test]
async fn the_watchdog_survives_a_kill_of_the_gateways_group() {
    let folder = Folder::default();
    let mut gateway = serve_in_own_group(&folder, ONCE, false);
    let sleeper = pid_in(&folder, "pid").await;
    killpg(Pid::from_raw(gateway.id() as i32), Signal::SIGKILL).unwrap();
    gateway.wait().unwrap();
    wait_for_end(sleeper).await;
}

#[tokio::test]
async fn a_gateway_that_inherits_orphans_reaps_them_and_still_drains() {
    let folder = Folder::default();
    let mut gateway = serve_in_own_group(&folder, "(sleep 0.1 & echo $! > pid)", true);
    let orphan = pid_in(&folder, "pid").await;
    until("the orphan to be reaped", async || state_of(orphan).is_none()).await;
    kill(Pid::from_raw(gateway.id() as i32), Signal::SIGTERM).unwrap();
    assert!(gateway.wait().unwrap().success());
}
