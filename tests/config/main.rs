//! Reading a configuration, checking it and reloading it.

#[path = "../support/mod.rs"]
pub mod support;

mod check;
mod folders;
mod hot_folder;
mod main_file;
mod migration;
mod real_files;
mod reload;
mod values;

use support::{Answer, Folder, Output, Server};

/// Checks a `scheduler.xml` with these further files.
fn check(config: &str, files: &[(&str, &str)]) -> Output {
    let folder = Folder::default();
    folder.configure(config);
    files.iter().for_each(|(path, text)| folder.write(path, text));
    folder.cli(&["check"])
}

/// Asserts all problems of a report: each has the given start, and the given text after that.
#[track_caller]
fn assert_problems(output: &Output, expected: &[(&str, &str)]) {
    let report = &output.stdout;
    let found: Vec<_> = report.lines().filter(|line| line.contains("]: ")).collect();
    for (start, part) in expected {
        let is_it = |line: &&str| line.starts_with(start) && line.contains(part);
        assert!(found.iter().any(is_it), "no `{start} … {part}` in:\n{report}{}", output.stderr);
    }
    assert_eq!(found.len(), expected.len(), "{report}");
    assert_eq!(
        output.code,
        i32::from(expected.iter().any(|(start, _)| start.contains("error["))),
        "{report}"
    );
}

/// A job that sets the parameter `seen`.
fn marking_job(attributes: &str, value: &str) -> String {
    format!(r#"<job {attributes} order="yes"><set><param name="seen" value="{value}"/></set></job>"#)
}

fn chain_of(attributes: &str, job: &str) -> String {
    format!(r#"<job_chain {attributes}><job_chain_node state="work" job="{job}"/></job_chain>"#)
}

fn param(history: &Answer, name: &str) -> String {
    history.xpath(&format!("/spooler/answer/history/order//params/param[@name='{name}']/@value"))
}

/// What a new order in that chain ends with in `seen`.
async fn seen(server: &Server, chain: &str) -> String {
    param(&server.run_order(chain, &[]).await, "seen")
}
