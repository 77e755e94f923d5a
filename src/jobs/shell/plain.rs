//! Recognises a script that runs only common tools, so that its text shows all variables that it uses.
//!
//! It does not parse the script. Whatever it is unsure of, such as a `;` in quotes, makes the script not plain.

use crate::model::process::Script;

/// Each is followed by a command, or by nothing.
const KEYWORDS: [&str; 12] =
    ["!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"];
/// None of them runs a program that it is given.
const TOOLS: [&str; 32] = [
    ":", "[", "basename", "cat", "cd", "cp", "curl", "cut", "date", "dirname", "echo", "exit", "false",
    "for", "grep", "head", "ls", "mkdir", "mv", "printf", "read", "rm", "set", "sleep", "tail", "tee",
    "test", "touch", "tr", "true", "uniq", "wc",
];

pub fn is_plain(script: &Script) -> bool {
    let mut commands = script.text.split(['\n', ';', '|', '&', '(', ')']);
    script.is_shell() && !script.text.contains('`') && commands.all(is_plain_command)
}

fn is_plain_command(command: &str) -> bool {
    let mut words = command.split_ascii_whitespace().skip_while(|word| KEYWORDS.contains(word));
    let Some(first) = words.next() else { return true };
    let is_assignment = first.split_once('=').is_some_and(|(name, _)| is_variable(name));
    first.starts_with('#') || TOOLS.contains(&first) || is_assignment && words.next().is_none()
}

fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
