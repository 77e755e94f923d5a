use std::fs;
use std::process::Command;

use crate::fixtures::order_command;
use crate::support::{Folder, Setup, cli, jobgate, run};

#[tokio::test]
async fn the_starter_has_no_problem_and_the_commands_that_init_prints_work() {
    let setup = Setup::new("");
    fs::remove_file(setup.folder.path("scheduler.xml")).unwrap();
    let printed = setup.folder.cli(&["init", "."]).stdout;
    let checked = setup.folder.cli(&["check"]);
    assert!(checked.code == 0 && !checked.stdout.contains("warning["), "{checked:?}");
    let server = setup.start().await;

    let calls =
        printed.lines().map(str::trim).filter(|line| line.starts_with("curl") || line.starts_with("jobgate"));
    let outputs = calls.map(|line| {
        let line = line.replace("http://localhost:4444", &server.base_url);
        let words: Vec<&str> = line.split(' ').collect();
        match words[0] {
            "curl" => run(Command::new("curl").args(&words[1..]).current_dir(server.path("")), ""),
            _ => run(&mut order_command(&server, &words[2..]), ""),
        }
    });
    let outputs: Vec<_> = outputs.collect();
    assert_eq!(outputs.len(), 4);
    for (output, part) in outputs.iter().zip(["Hello, Ada!", "orderId", "Greeted Ada", "succeeded"]) {
        assert!(output.code == 0 && output.stdout.contains(part), "{output:?}");
    }
}

#[test]
fn init_writes_nothing_if_one_of_its_files_exists() {
    let folder = Folder::default();
    folder.write("my site/live/hello.job.xml", "mine");
    let output = folder.cli(&["init", "my site"]);

    assert!(output.code == 1 && output.stderr.contains("hello.job.xml exists"), "{output:?}");
    assert_eq!(folder.read("my site/live/hello.job.xml"), "mine");
    assert!(!folder.path("my site/scheduler.xml").exists());
    assert!(folder.cli(&["init", "new site/a"]).stdout.contains("cd 'new site/a' &&"));
}

#[test]
fn bash_completes_the_commands_that_are_meant_for_people() {
    let script = cli(&["completions", "bash"]).stdout;
    let ask = "COMP_WORDS=(jobgate order ca); COMP_CWORD=2; _jobgate jobgate ca order; echo ${COMPREPLY[@]}";
    assert_eq!(run(&mut Command::new("bash"), format!("{script}\n{ask}")).stdout, "cancel\n");
    assert!(!script.contains("watchdog"));
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        assert!(cli(&["completions", shell]).stdout.contains("follow"), "{shell}");
    }
}

#[test]
fn a_closed_output_ends_a_command_without_a_word() {
    let folder = Setup::new("").file("a.json", "1").folder;
    for args in [&["check"][..], &["completions", "bash"], &["query", "--jq", ".", "a.json"]] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = jobgate().args(args).current_dir(folder.path("")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(141), &[][..]), "{args:?}");
    }
}
