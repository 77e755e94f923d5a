//! Jobs that run programs: shell scripts, `<process>` and `<worker>`, and the watchdog over them.

#[path = "../support/mod.rs"]
pub mod support;

mod environment;
mod programs;
mod results;
mod stopping;
mod watchdog;
mod workers;

use nix::unistd::Pid;
use support::{Folder, History, Server, until};

/// The chain `c`, whose one step is the job `j` with these attributes and this content.
fn chain_of(attributes: &str, content: &str) -> String {
    format!(
        r#"<jobs><job name="j" order="yes" stop_on_error="no" {attributes}>{content}</job></jobs>
           <job_chains><job_chain name="c">
             <job_chain_node state="step" job="j" next_state="done" error_state="error"/>
             <job_chain_node state="done"/><job_chain_node state="error"/>
           </job_chain></job_chains>"#
    )
}

fn script(text: &str) -> String {
    format!(r#"<script language="shell"><![CDATA[{text}]]></script>"#)
}

async fn serve_script(text: &str) -> Server {
    Server::start(&chain_of("", &script(text))).await
}

/// The process whose pid a script writes to this file.
async fn pid_in(folder: &Folder, file: &str) -> Pid {
    Pid::from_raw(folder.wait_for_file(file).await.trim().parse().unwrap())
}

/// The letter that `ps` shows, or `None` if there is no such process.
fn state_of(pid: Pid) -> Option<char> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.chars().next()
}

fn is_alive(pid: Pid) -> bool {
    !matches!(state_of(pid), None | Some('Z' | 'X'))
}

async fn wait_for_end(pid: Pid) {
    until("the process to end", async || !is_alive(pid)).await;
}

fn children_of(parent: u32) -> Vec<Pid> {
    let child = |entry: std::fs::DirEntry| {
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        let pid = entry.file_name().to_str()?.parse().ok()?;
        status.contains(&format!("\nPPid:\t{parent}\n")).then(|| Pid::from_raw(pid))
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(child).collect()
}
