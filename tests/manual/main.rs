//! The commands that the README and the manual show work as shown, and their links lead somewhere.

#[path = "../support/mod.rs"]
pub mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Server, Setup};

/// Blocks that start otherwise install, build or serve, which `packaging/check-install` and the other suites do.
const RUNNABLE: [&str; 4] = ["curl ", "jobgate order ", "echo ", "cat > "];

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|file| file.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("README.md")])
        .collect()
}

struct Example {
    commands: String,
    /// Pieces of the output, in order.
    shown: Vec<String>,
}

/// In a block whose commands start with `$`, the other lines are their output, with `…` for what is left out.
fn examples(page: &str) -> Vec<Example> {
    let blocks = page.split("```").skip(1).step_by(2);
    let scripts = blocks.filter_map(|block| block.strip_prefix("sh\n").or(block.strip_prefix("console\n")));
    let examples = scripts.map(|script| {
        if !script.starts_with("$ ") {
            return Example { commands: script.to_owned(), shown: Vec::new() };
        }
        let commands =
            script.lines().filter_map(|line| line.strip_prefix("$ ")).collect::<Vec<_>>().join("\n");
        let output = script.lines().filter(|line| !line.starts_with("$ "));
        Example {
            commands, shown: output.flat_map(|line| line.split('…')).map(str::to_lowercase).collect()
        }
    });
    examples.filter(|example| RUNNABLE.iter().any(|start| example.commands.starts_with(start))).collect()
}

/// The configuration that the page tells its reader to serve.
async fn gateway_for(page: &Path) -> Server {
    let config = match page.file_stem().unwrap().to_str().unwrap() {
        "contracts" => "samples/quote/scheduler.xml",
        "workflows" => "samples/renditions/scheduler.xml",
        _ => "scheduler.xml",
    };
    Setup::shipped().args(&["--config", config]).start().await
}

fn run(example: &Example, server: &Server) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_jobgate")).parent().unwrap().display();
    let strict = r#"set -eo pipefail; curl() { command curl --noproxy '*' --silent --show-error --fail-with-body "$@"; }"#;
    let script = format!(
        "{strict}; PATH='{binaries}':$PATH\n{}",
        example.commands.replace("localhost:4444", server.address())
    );
    let mut shell = Command::new("bash");
    let output = support::run(
        shell.args(["-c", &script]).env("JOBGATE_URL", &server.base_url).current_dir(server.path("")),
        "",
    );
    assert!(
        output.code == 0 && !output.stdout.contains("<ERROR"),
        "{}\n{}{}",
        example.commands,
        output.stdout,
        output.stderr
    );
    output.stdout
}

#[tokio::test]
async fn the_commands_shown_work_and_print_what_is_shown() {
    let mut count = 0;
    for page in pages() {
        let examples = examples(&fs::read_to_string(&page).unwrap());
        if examples.is_empty() {
            continue;
        }
        let server = gateway_for(&page).await;
        for example in &examples {
            let output = run(example, &server).to_lowercase();
            let rest =
                example.shown.iter().try_fold(output.as_str(), |rest, piece| Some(rest.split_once(piece)?.1));
            assert!(rest.is_some(), "{}: {}\nprinted {output}", page.display(), example.commands);
        }
        count += examples.len();
    }
    assert!(count >= 10, "only {count} examples were found");
}

#[test]
fn every_link_leads_to_a_file_and_every_page_is_in_the_readme() {
    let readme = fs::read_to_string(pages().last().unwrap()).unwrap();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String =
            text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.contains("://") || page.parent().unwrap().join(link).exists(),
                "{}: {link}",
                page.display()
            );
        }
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "{name} is not in the README"
        );
    }
}
