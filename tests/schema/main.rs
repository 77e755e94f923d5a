//! The XML Schema in `schema/` agrees with the samples, the manual and the readers.

mod examples;
mod names;

use std::fs;
use std::path::{Path, PathBuf};

use jobgate::document::xml::{Document, Limits};

/// The files with this extension in a folder of the project, and below it.
fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|found| found == extension)).collect()
}

fn in_project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn parse(xml: &str) -> Document {
    Document::parse_str(xml, &Limits::default()).unwrap_or_else(|error| panic!("{error}:\n{xml}"))
}

fn parse_file(file: &Path) -> Document {
    parse(&fs::read_to_string(file).unwrap())
}
