//! All text from a caller or a job goes through here, so that none can steer the terminal.

use std::io::{self, Write};

pub struct Terminal {
    /// `--json`.
    pub json: bool,
}

impl Terminal {
    pub fn print(&self, text: &str) -> io::Result<()> {
        write_out(&escaped(&text.replace("\r\n", "\n"), &['\n', '\t']))
    }

    /// On one line, and with the same value: JSON has line breaks and tabs only between its tokens, and other
    /// such characters only in strings.
    pub fn print_json(&self, json: &str) -> io::Result<()> {
        write_out(&(escaped(&json.replace(['\n', '\r', '\t'], " "), &[]) + "\n"))
    }
}

fn write_out(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}

/// Text that cannot pass for another row or line.
pub fn line(text: &str) -> String {
    escaped(text, &[])
}

/// Control characters, line separators, and those that reorder the text around them.
fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// As JSON would write them.
fn escaped(text: &str, kept: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match steers(character) && !kept.contains(&character) {
            true => shown.push_str(&format!("\\u{:04x}", u32::from(character))),
            false => shown.push(character),
        }
    }
    shown
}
