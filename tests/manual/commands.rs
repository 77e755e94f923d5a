//! Each page is followed from top to bottom.
//!
//! A `sh` block has commands that must succeed. In a `console` block each command follows `$ `, and the lines
//! after it are all of its output, with `…` for what is left out.

use regex::Regex;

use crate::page::{Block, Page};
use crate::reader::Reader;

/// These need root or a container engine, or they build, test or time the project itself.
const NOT_RUN_HERE: [&str; 8] =
    ["sudo ", "docker ", "cargo ", "packaging/", "benches/", "scripts/", "./test", "JOBGATE_FAULTS="];

struct Shown {
    command: String,
    output: String,
}

fn commands_of(block: &Block<'_>) -> Vec<Shown> {
    let text = block.text.replace("\\\n", "");
    let shown = |command: &str, output: &str| Shown {
        command: command.split(" # ").next().unwrap().trim().to_owned(),
        output: output.trim().to_owned(),
    };
    match block.language {
        "sh" => text.lines().map(|line| shown(line, "")).collect(),
        "console" => {
            let text = format!("\n{text}");
            let entries = text.split("\n$ ").skip(1);
            let entries = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "")));
            entries.map(|(command, output)| shown(command, output)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_as_shown(printed: &str, shown: &str) -> bool {
    let pattern = shown.split('…').map(regex::escape).collect::<Vec<_>>().join(".*");
    Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(printed.replace("\r\n", "\n").trim())
}

fn type_in(reader: &mut Reader, page: &Page, Shown { command, output }: &Shown) {
    if let Some(folder) = command.strip_prefix("cd ") {
        reader.enter(folder);
    } else if command.starts_with("jobgate serve") || command.ends_with("/run") {
        reader.serve(command);
    } else if output.is_empty() {
        let result = reader.run(&command.replace("curl ", "curl --fail-with-body "));
        assert_eq!(result.code, 0, "{}: {command}\n{}", page.name, result.stdout);
    } else {
        let printed = reader.run(command).stdout;
        assert!(is_as_shown(&printed, output), "{}: {command}\nprinted:\n{printed}", page.name);
    }
}

/// Returns the number of commands that were run.
fn follow(page: &Page) -> usize {
    let mut reader = None;
    let mut count = 0;
    for block in page.blocks() {
        if let Some(file) = block.save_as {
            reader.get_or_insert_with(Reader::new).save(file, block.text);
        }
        for shown in commands_of(&block) {
            if !NOT_RUN_HERE.iter().any(|start| shown.command.starts_with(start)) {
                type_in(reader.get_or_insert_with(Reader::new), page, &shown);
                count += 1;
            }
        }
    }
    count
}

#[test]
fn the_commands_shown_work_and_print_what_is_shown() {
    let count: usize = Page::all().iter().map(follow).sum();
    assert!(count >= 40, "only {count} commands were found");
}

#[test]
fn output_that_differs_from_what_is_shown_is_noticed() {
    assert!(is_as_shown("one\r\ntwo (2)\r\nthree\r\n", "one\n…(2)\n…"));
    for printed in ["one\ntwo (3)\nthree", "zero\none\ntwo (2)\nthree", "one\ntwo (2)"] {
        assert!(!is_as_shown(printed, "one\n…(2)\n…"), "{printed}");
    }
}
