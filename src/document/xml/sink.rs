//! What a document is written to, so that one piece of code can give it as text or as a tree.

use std::fmt::Display;

/// Names are taken as they are given; values stay text. Names have no namespace.
pub trait Sink {
    fn open(&mut self, name: &str) -> &mut Self;

    /// Belongs right after `open`.
    fn attribute(&mut self, name: &str, value: &str) -> &mut Self;

    /// As `attribute`, for a value that is not text yet.
    fn shown(&mut self, name: &str, value: impl Display) -> &mut Self;

    fn text(&mut self, text: &str) -> &mut Self;

    /// Text that is well-formed XML already.
    fn raw(&mut self, xml: &str) -> &mut Self;

    fn close(&mut self) -> &mut Self;

    /// About how long the document is as text so far.
    fn size(&self) -> usize;
}
