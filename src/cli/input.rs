//! Arguments that several subcommands take.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// For `NAME=VALUE`.
pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("put `=` between the two")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// For an option that does harm if a script's unset variable makes it count as absent.
pub fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("it is empty; give a value, or leave the option out")
    } else {
        Ok(text.to_owned())
    }
}

/// No more than `most_bytes` of a file, or with `-` of stdin.
pub fn read(file: &Path, most_bytes: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = match file == Path::new("-") {
        true => io::stdin().take(most_bytes).read_to_end(&mut bytes),
        false => File::open(file).and_then(|opened| opened.take(most_bytes).read_to_end(&mut bytes)),
    };
    read.map(|_| bytes).map_err(|error| format!("{}: {error}", file.display()))
}
