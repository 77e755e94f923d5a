//! Writes a document straight into a tree, which spares a stylesheet's input being written and read as text.

use std::fmt::{Display, Write};
use std::ptr::{null, null_mut};

use super::Document;
use super::ffi::{self, RawNode, borrow};
use super::nodes::link;
use crate::document::xml::writer::legal;
use crate::document::xml::{Error, Limits, Sink};

/// What the markup around a name or a value adds to its length.
const MARKUP: usize = 4;

pub struct TreeWriter {
    document: Document,
    /// The innermost open element, or else the document.
    parent: *mut RawNode,
    last_attribute: *mut RawNode,
    /// The elements that were given raw XML, which is one unescaped text node until it is needed as a tree.
    holders: Vec<*mut RawNode>,
    scratch: String,
}

// SAFETY: the pointers lead into the document, which it owns.
unsafe impl Send for TreeWriter {}

impl Default for TreeWriter {
    fn default() -> Self {
        let document = Document::in_arena(0);
        let (holders, scratch) = Default::default();
        Self { parent: document.raw, document, last_attribute: null_mut(), holders, scratch }
    }
}

// Every `unsafe` below reads or links nodes that this writer has made for its document.
impl TreeWriter {
    /// For `sealed`, see `Document::parse_sealing`. One element must have been written.
    pub fn finish(self, sealed: Option<&str>) -> Result<Document, Error> {
        if self.holders.iter().all(|&holder| Some(unsafe { borrow((*holder).name) }) == sealed) {
            return Ok(self.document);
        }
        let text = self.document.to_xml();
        drop(self);
        Document::parse_sealing(&text, &Limits::WIDEST, sealed)
    }

    fn append(&mut self, node: *mut RawNode, length: usize) -> &mut Self {
        unsafe { link(self.parent, node) };
        self.document.size += length;
        self
    }
}

impl Sink for TreeWriter {
    fn open(&mut self, name: &str) -> &mut Self {
        let copy = self.document.arena.text(name);
        let element = self.document.new_node(ffi::ELEMENT, copy, null());
        self.append(element, 2 * name.len() + MARKUP);
        (self.parent, self.last_attribute) = (element, null_mut());
        self
    }

    fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        assert!(unsafe { (*self.parent).kind } == ffi::ELEMENT, "the attribute `{name}` has no element");
        let (document, last) = (&mut self.document, self.last_attribute);
        document.size += name.len() + value.len() + MARKUP;
        let name = document.arena.text(name);
        self.last_attribute = unsafe { document.add_attribute(self.parent, last, name, &legal(value)) };
        self
    }

    fn shown(&mut self, name: &str, value: impl Display) -> &mut Self {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        write!(text, "{value}").expect("a string takes any text");
        self.attribute(name, &text);
        self.scratch = text;
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        if text.is_empty() {
            return self;
        }
        let node = self.document.new_text(&legal(text));
        self.append(node, text.len())
    }

    fn raw(&mut self, xml: &str) -> &mut Self {
        assert!(unsafe { (*self.parent).kind } == ffi::ELEMENT, "raw XML has no element");
        self.holders.push(self.parent);
        let node = self.document.new_markup(xml);
        self.append(node, xml.len())
    }

    fn close(&mut self) -> &mut Self {
        if self.parent != self.document.raw {
            (self.parent, self.last_attribute) = (unsafe { (*self.parent).parent }, null_mut());
        }
        self
    }

    fn size(&self) -> usize {
        self.document.size
    }
}
