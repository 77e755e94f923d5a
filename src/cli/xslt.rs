//! `jobgate xslt`: transforms a file as the server would.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Exit;
use super::input::{pair, read};
use crate::document::Sandbox;
use crate::document::xml::{Document, Error, Limits, Stylesheet};

#[derive(clap::Args)]
pub struct Args {
    /// It may read files in its own folder and in the current one
    stylesheet: PathBuf,
    /// An XML file, or `-` for stdin
    input: PathBuf,
    /// A string for the `xsl:param` of that name
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
}

pub fn run(args: &Args) -> Exit {
    let in_stylesheet = |error| located(&error, &args.stylesheet);
    let folders = args.stylesheet.parent().into_iter().chain([Path::new(".")]);
    let sandbox = Sandbox::new(folders.map(Path::to_owned));
    let stylesheet = Stylesheet::from_file(&args.stylesheet, &sandbox).map_err(in_stylesheet)?;

    let bytes = read(&args.input, u64::MAX)?;
    let mut input =
        Document::parse(&bytes, None, &Limits::default()).map_err(|error| located(&error, &args.input))?;

    // Of a name given twice, the last counts.
    let params: BTreeMap<_, _> = args.params.iter().map(|(name, value)| (&**name, &**value)).collect();
    let output = stylesheet.transform(&mut input, &Vec::from_iter(params)).map_err(in_stylesheet)?;
    for message in output.messages() {
        eprintln!("{message}");
    }
    io::stdout().write_all(&output.serialize().map_err(in_stylesheet)?.bytes)?;
    Ok(ExitCode::SUCCESS)
}

/// `FILE:LINE: cause`, where `file` serves unless the error names another.
fn located(error: &Error, file: &Path) -> String {
    let file = error.file.as_deref().unwrap_or(file).display();
    match error.line {
        Some(line) => format!("{file}:{line}: {}", error.cause),
        None => format!("{file}: {}", error.cause),
    }
}
