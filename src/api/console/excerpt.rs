//! As much of a document or a log as belongs on a page.

use askama::Template;
use askama::filters::HtmlSafe;

use super::text::size;
use crate::document::json;
use crate::document::xml::{Document, Limits};
use crate::model::media::first_character;

const MOST_BYTES: usize = 64 << 10;
/// A deeper document is shown as it is, since its indentation would outgrow it.
const DEEPEST_INDENTED: usize = 40;

#[derive(Default, Template)]
#[template(path = "excerpt.html")]
pub struct Excerpt {
    title: String,
    /// Its size, and what is left out.
    summary: String,
    text: String,
    if_empty: &'static str,
    is_log: bool,
    is_folded: bool,
    download: Option<String>,
}

impl Excerpt {
    /// Its beginning, as it is.
    pub fn plain(title: &str, bytes: &[u8]) -> Self {
        let start = &bytes[..bytes.len().min(MOST_BYTES)];
        if start.contains(&0) {
            return Self::unread(title, bytes.len(), "This is not text.");
        }
        let mut excerpt = Self::unread(title, bytes.len(), "Empty.");
        if start.len() < bytes.len() {
            excerpt.summary = format!("the first {} of {}", size(start.len()), excerpt.summary);
        }
        Self { text: String::from_utf8_lossy(start).into_owned(), ..excerpt }
    }

    /// Indented, if it is small and well-formed.
    pub fn document(title: &str, bytes: &[u8]) -> Self {
        let plain = Self::plain(title, bytes);
        let indented = (bytes.len() <= MOST_BYTES).then(|| indent(bytes)).flatten();
        Self { text: indented.unwrap_or(plain.text), ..plain }
    }

    /// Its end.
    pub fn log(title: &str, log: &str) -> Self {
        let mut end = &log[log.ceil_char_boundary(log.len().saturating_sub(MOST_BYTES))..];
        let mut excerpt = Self::unread(title, log.len(), "The step has written nothing.");
        if end.len() < log.len() {
            end =
                end.split_once('\n').map(|(_, lines)| lines).filter(|lines| !lines.is_empty()).unwrap_or(end);
            excerpt.summary = format!("the last {} of {}", size(end.len()), excerpt.summary);
        }
        Self { text: end.to_owned(), is_log: true, ..excerpt }
    }

    pub fn unread(title: &str, bytes: usize, why: &'static str) -> Self {
        Self { title: title.to_owned(), summary: size(bytes), if_empty: why, ..Self::default() }
    }

    pub fn noting(self, note: &str) -> Self {
        Self { summary: format!("{note} · {}", self.summary), ..self }
    }

    pub fn folded(self) -> Self {
        Self { is_folded: true, ..self }
    }

    pub fn with_download(self, href: String) -> Self {
        Self { download: Some(href), ..self }
    }
}

pub fn indent(bytes: &[u8]) -> Option<String> {
    if first_character(bytes) != Some(b'<') {
        return json::pretty(bytes, DEEPEST_INDENTED).ok();
    }
    let limits = Limits { depth: DEEPEST_INDENTED, ..Limits::default() };
    Document::parse(bytes, None, &limits).ok().map(|document| document.to_pretty_xml())
}

impl HtmlSafe for Excerpt {}
