//! A JavaScript job or monitor.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use crate::document::Sandbox;

/// JobScheduler's three script engines, which spell its objects and read a result differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `javascript`: `order.state`.
    SpiderMonkey,
    /// `java:javascript`: `order.state` or `order.getState()`.
    Beans,
    /// `javax.script:javascript`: `order.state()`.
    Methods,
}

#[derive(Debug, PartialEq)]
pub struct JavaScript {
    pub dialect: Dialect,
    pub listing: Listing,
    /// Where the files that it names are looked for.
    pub folders: Vec<PathBuf>,
    /// What its stylesheets may read.
    pub sandbox: Sandbox,
    /// For times that name none.
    pub time_zone: TimeZone,
}

/// Text that is put together from several files, and knows where each of its lines is written.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// It may be edited as long as no line is added or removed.
    pub text: String,
    pieces: Vec<Piece>,
}

#[derive(Debug, PartialEq, Eq)]
struct Piece {
    lines_before: u32,
    file: PathBuf,
    first_line: u32,
}

impl Listing {
    /// Each piece starts on a line of its own, so that a comment at the end of a file ends there.
    pub fn push(&mut self, text: &str, file: &Path, first_line: u32) {
        self.pieces.push(Piece { lines_before: line_breaks(&self.text), file: file.to_owned(), first_line });
        self.text.push_str(text);
        self.text.push('\n');
    }

    /// The file and line of a line of the text. Lines count from 1.
    pub fn locate(&self, line: u32) -> Option<(&Path, u32)> {
        let line = line.min(line_breaks(&self.text));
        let piece = self.pieces.iter().rfind(|piece| piece.lines_before < line)?;
        Some((&piece.file, piece.first_line + (line - piece.lines_before - 1)))
    }
}

pub fn line_breaks(text: &str) -> u32 {
    u32::try_from(text.matches('\n').count()).unwrap_or(u32::MAX)
}
