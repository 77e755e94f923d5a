//! A Groovy script over `payload` and `response`, run by the installed `groovy` command.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use tokio::process::Command;

use super::matches::Collector;
use super::{Bounds, Error, Input, Match, child};
use crate::document::offload;

const RUNNER: &str = include_str!("runner.groovy");
/// Allowed for the start of Java, on top of the script's own time.
const START: Duration = Duration::from_secs(20);

pub async fn run(script: &str, input: &Input, bounds: Bounds) -> Result<Vec<Match>, Error> {
    let request = offload(input.size(), || {
        let (script, text) = (serde_json::Value::from(script), serde_json::Value::from(input.text()?));
        Ok::<_, Error>(format!("[{script},{text},{}]", input.for_script(bounds)?))
    })?;
    let mut command = Command::new("groovy");
    let options = env::var("JAVA_OPTS").unwrap_or_default();
    let heap = child::memory_for(input.size()) >> 20;
    command.args(["-e", RUNNER]).env("JAVA_OPTS", format!("-Xmx{heap}m -XX:TieredStopAtLevel=1 {options}"));
    if let Some(home) = java_home() {
        command.env("JAVA_HOME", home);
    }
    let result = child::exchange(command, request.as_bytes(), bounds.time + START, bounds.bytes).await?;
    let mut found = Collector::new(bounds.bytes);
    offload(result.len(), || found.push_result(&String::from_utf8_lossy(&result), input.json_depth(bounds)))?;
    Ok(found.finish())
}

/// Without `JAVA_HOME`, Debian's `groovy` looks in one fixed place and not at the `java` that is installed.
fn java_home() -> Option<PathBuf> {
    let of_java = || {
        let path = env::var_os("PATH")?;
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok())?;
        java.ancestors().nth(2).filter(|home| home.join("release").is_file()).map(PathBuf::from)
    };
    env::var_os("JAVA_HOME").map(PathBuf::from).or_else(of_java)
}
