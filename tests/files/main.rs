//! File order sources, sinks and directory triggers.

#[path = "../support/mod.rs"]
pub mod support;

mod sinks;
mod sources;
mod triggers;

use support::{Server, Setup, until};

/// Notes the file's name and content in `seen`.
const NOTE: &str = r#"f=$SCHEDULER_PARAM_SCHEDULER_FILE_PATH; echo "${f##*/}:$(cat "$f")" >> seen"#;
const LEAVE: &str = r#"<job_chain_node state="end"/>"#;
const REMOVE: &str = r#"<file_order_sink state="end" remove="yes"/>"#;

/// The chain `c`, which notes each `.txt` file of the folder `in`, runs `script` on it as `$f`, and has that end.
fn config(script: &str, end: &str) -> String {
    format!(
        r#"<jobs><job name="j" order="yes"><script language="shell"><![CDATA[{NOTE}
             {script}]]></script></job></jobs>
           <job_chains><job_chain name="c">
             <file_order_source directory="in" regex="\.txt$" steady="0.1" repeat="no" delay_after_error="0.1"/>
             <job_chain_node state="note" job="j" next_state="end"/>{end}
           </job_chain></job_chains>"#
    )
}

fn setup(script: &str, end: &str) -> Setup {
    Setup::new(&config(script, end)).file("in/other.csv", "")
}

fn id_of(server: &Server, name: &str) -> String {
    server.path("in").join(name).display().to_string()
}

/// What the job has noted, once a file that arrives now has been through the chain. By then, all files that
/// could be taken before it have been.
async fn seen(server: &Server) -> Vec<String> {
    let probe = format!("probe-{}.txt", uuid::Uuid::new_v4());
    server.write(&format!("in/{probe}"), "");
    server.wait_until_ended(&id_of(server, &probe)).await;
    server.read("seen").lines().filter(|line| !line.starts_with("probe-")).map(String::from).collect()
}

async fn wait_until_gone(server: &Server, file: &str) {
    until(&format!("{file} to go"), async || !server.path(file).exists()).await;
}
