//! What can go wrong with a document, stylesheet, schema or expression.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Not well-formed, or not a stylesheet, schema or expression.
    Syntax,
    /// Too deep, too large or too long-running.
    Limit,
    /// A file that it refers to does not exist.
    Missing,
    /// A DOCTYPE, or a file that may not be read.
    Refused,
    /// An unknown encoding, or a language whose processor is not installed.
    Unsupported,
    /// Well-formed, but not what the schema asks for.
    Invalid,
    /// It failed while running.
    Failed,
}

/// Its text holds no path, so a remote caller may see it; `file` is for the operator.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub kind: ErrorKind,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
    pub cause: String,
}

impl Error {
    pub(in crate::document) fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, file: None, line: None, cause: cause.into() }
    }

    pub(super) fn exceeded(resource: &str) -> Self {
        let cause =
            format!("stopped at the limit on {resource}; look for recursion or a loop that does not end");
        Self::new(ErrorKind::Limit, cause)
    }

    /// From a processor's own words, which name files by URL.
    pub(super) fn reported(kind: ErrorKind, text: &str, url: &str, line: u32) -> Self {
        static FOLDERS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"file:/\S*/").expect("a valid pattern"));
        let file = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
        Self { file, ..Self::new(kind, FOLDERS.replace_all(text.trim(), "")) }.at_line(line)
    }

    /// Line 0 stands for an unknown one.
    pub(super) fn at_line(self, line: u32) -> Self {
        Self { line: (line > 0).then_some(line), ..self }
    }

    /// At the line that follows the text `before`.
    pub(super) fn after(self, before: &[u8]) -> Self {
        let breaks = memchr::memchr_iter(b'\n', before).count();
        self.at_line(u32::try_from(breaks + 1).unwrap_or(0))
    }

    /// A file that cannot be read is the mistake of the line that refers to it.
    pub(super) fn referred_from(self, url: &Url, line: u32) -> Self {
        if self.file.is_some() {
            return self;
        }
        Self { file: url.to_file_path().ok(), ..self }.at_line(line)
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "line {line}: {}", self.cause),
            None => out.write_str(&self.cause),
        }
    }
}
