//! Builds XML text in which every value stays text.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::ops::Range;

use super::{Document, Kind, Node, Sink};
use crate::document::offload;

/// Names are written as they are given; values are escaped.
#[derive(Debug, Default)]
pub struct Writer {
    out: String,
    /// Where in `out` the names of the open elements stand.
    open: Vec<Range<usize>>,
    in_start_tag: bool,
}

impl Writer {
    pub fn new() -> Self {
        Self::with_capacity(512)
    }

    pub fn with_capacity(bytes: usize) -> Self {
        Self { out: String::with_capacity(bytes), ..Self::default() }
    }

    /// The bytes written so far.
    pub fn len(&self) -> usize {
        self.out.len()
    }

    pub fn is_empty(&self) -> bool {
        self.out.is_empty()
    }

    pub fn with_declaration() -> Self {
        let mut writer = Self::with_capacity(2048);
        writer.raw("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        writer
    }

    pub fn open(&mut self, name: &str) -> &mut Self {
        self.open_prefixed(None, name)
    }

    /// Belongs right after `open`.
    pub fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        self.prefixed_attribute(None, name, value)
    }

    /// As `attribute`, for a value that is not text yet.
    pub fn shown(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.out.extend([" ", name, "=\""]);
        let start = self.out.len();
        write!(self.out, "{value}").expect("a string takes any text");
        if !is_plain(&self.out[start..], Place::Attribute) {
            let written = self.out.split_off(start);
            push_escaped(&mut self.out, &written, Place::Attribute);
        }
        self.out.push('"');
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.end_start_tag();
        push_escaped(&mut self.out, text, Place::Text);
        self
    }

    /// An element that holds only text.
    pub fn element(&mut self, name: &str, text: &str) -> &mut Self {
        self.open(name).text(text).close()
    }

    /// Text that is well-formed XML already.
    pub fn raw(&mut self, xml: &str) -> &mut Self {
        self.end_start_tag();
        self.out.push_str(xml);
        self
    }

    /// A copy of a node, declaring every namespace that is in scope there.
    pub fn node(&mut self, node: Node) -> &mut Self {
        self.copy(node, true, None);
        self
    }

    pub fn close(&mut self) -> &mut Self {
        let Some(name) = self.open.pop() else { return self };
        if std::mem::take(&mut self.in_start_tag) {
            self.out.push_str("/>");
        } else {
            self.out.push_str("</");
            self.out.extend_from_within(name);
            self.out.push('>');
        }
        self
    }

    /// Closes what is still open, and takes the text.
    pub fn finish(&mut self) -> String {
        while !self.open.is_empty() {
            self.close();
        }
        std::mem::take(&mut self.out)
    }

    fn open_prefixed(&mut self, prefix: Option<&str>, name: &str) -> &mut Self {
        self.raw("<");
        let start = self.out.len();
        self.push_name(prefix, name);
        self.open.push(start..self.out.len());
        self.in_start_tag = true;
        self
    }

    fn prefixed_attribute(&mut self, prefix: Option<&str>, name: &str, value: &str) -> &mut Self {
        debug_assert!(self.in_start_tag, "the attribute `{name}` follows content");
        self.out.push(' ');
        self.push_name(prefix, name);
        self.out.push_str("=\"");
        push_escaped(&mut self.out, value, Place::Attribute);
        self.out.push('"');
        self
    }

    fn push_name(&mut self, prefix: Option<&str>, name: &str) {
        if let Some(prefix) = prefix {
            self.out.extend([prefix, ":"]);
        }
        self.out.push_str(name);
    }

    fn end_start_tag(&mut self) {
        if std::mem::take(&mut self.in_start_tag) {
            self.out.push('>');
        }
    }

    /// `indent` is the node's level, if the output is to be indented.
    fn copy(&mut self, node: Node, is_outermost: bool, indent: Option<usize>) {
        match node.kind() {
            Kind::Document => node.nodes().for_each(|child| self.copy(child, true, None)),
            Kind::Element => self.copy_element(node, is_outermost, indent),
            Kind::Text if node.is_unescaped() => _ = self.raw(&node.text()),
            Kind::Text | Kind::Attribute => _ = self.text(&node.text()),
            Kind::Comment => _ = self.raw("<!--").raw(&node.text()).raw("-->"),
            Kind::Instruction => _ = self.raw("<?").raw(node.name()).raw(" ").raw(&node.text()).raw("?>"),
        }
    }

    fn copy_element(&mut self, element: Node, is_outermost: bool, indent: Option<usize>) {
        self.open_prefixed(element.prefix(), element.name());
        if is_outermost {
            self.declare(element.namespaces());
        } else {
            self.declare(element.declared_namespaces());
        }
        for attribute in element.attributes() {
            self.prefixed_attribute(attribute.prefix(), attribute.name(), &attribute.text());
        }
        match indent.filter(|_| may_indent(element)) {
            Some(level) => {
                for child in element.nodes().filter(|child| child.kind() != Kind::Text) {
                    self.new_line(level + 1).copy(child, false, Some(level + 1));
                }
                self.new_line(level);
            }
            None => element.nodes().for_each(|child| self.copy(child, false, None)),
        }
        self.close();
    }

    fn declare<'a>(&mut self, namespaces: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (prefix, uri) in namespaces {
            match prefix {
                "" => self.attribute("xmlns", uri),
                _ => self.prefixed_attribute(Some("xmlns"), prefix, uri),
            };
        }
    }

    fn new_line(&mut self, level: usize) -> &mut Self {
        self.raw("\n").out.extend(std::iter::repeat_n("  ", level));
        self
    }
}

impl Sink for Writer {
    fn open(&mut self, name: &str) -> &mut Self {
        self.open(name)
    }

    fn attribute(&mut self, name: &str, value: &str) -> &mut Self {
        self.attribute(name, value)
    }

    fn shown(&mut self, name: &str, value: impl Display) -> &mut Self {
        self.shown(name, value)
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.text(text)
    }

    fn raw(&mut self, xml: &str) -> &mut Self {
        self.raw(xml)
    }

    fn close(&mut self) -> &mut Self {
        self.close()
    }

    fn size(&self) -> usize {
        self.len()
    }
}

/// Indenting must not change text that means something.
fn may_indent(element: Node) -> bool {
    element.children().next().is_some()
        && element.own_text().trim_ascii().is_empty()
        && element.attribute_in("http://www.w3.org/XML/1998/namespace", "space").as_deref()
            != Some("preserve")
}

impl Node<'_> {
    /// The node as XML that stands alone, with no declaration.
    pub fn to_xml(self) -> String {
        offload(self.size_hint(), || Writer::new().node(self).finish())
    }

    /// What the element holds, without its own tags.
    pub fn inner_xml(self) -> String {
        offload(self.size_hint(), || self.nodes().fold(&mut Writer::new(), Writer::node).finish())
    }
}

impl Document {
    pub fn to_xml(&self) -> String {
        self.top().to_xml()
    }

    /// Indented by two spaces, and ending in a line break.
    pub fn to_pretty_xml(&self) -> String {
        offload(self.size(), || {
            let mut writer = Writer::new();
            for node in self.top().nodes() {
                writer.copy(node, true, Some(0));
                writer.new_line(0);
            }
            writer.finish()
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Text,
    Attribute,
    /// A tree, which holds characters rather than markup.
    Tree,
}

/// Makes a value fit for text, or for an attribute in either kind of quotes.
pub fn escape(text: &str) -> Cow<'_, str> {
    let escaped = escape_for(text, Place::Attribute);
    if escaped.contains('\'') { escaped.replace('\'', "&apos;").into() } else { escaped }
}

/// Replaces the characters that XML cannot hold, even escaped.
pub(super) fn legal(text: &str) -> Cow<'_, str> {
    escape_for(text, Place::Tree)
}

#[inline]
fn escape_for(text: &str, place: Place) -> Cow<'_, str> {
    if is_plain(text, place) { Cow::Borrowed(text) } else { escape_suspect(text, place) }
}

#[cold]
fn escape_suspect(text: &str, place: Place) -> Cow<'_, str> {
    if text.chars().all(|character| replacement(character, place).is_none()) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len());
    push_escaped(&mut out, text, place);
    Cow::Owned(out)
}

/// Clears most text at many bytes a step. `0xef` begins the two characters above `U+FFFD` that XML lacks.
#[inline(always)]
fn is_plain(text: &str, place: Place) -> bool {
    const BLOCK: usize = 16;

    let (is_markup, is_attribute) = (place != Place::Tree, place == Place::Attribute);
    let is_suspect = |byte: u8| {
        let is_blank = (byte == b'\n') | (byte == b'\t') | ((byte == b'\r') & !is_markup);
        let is_special = (byte == b'&') | (byte == b'<') | (byte == b'>') | ((byte == b'"') & is_attribute);
        ((byte < b' ') & (is_attribute | !is_blank)) | (is_special & is_markup) | (byte == 0xef)
    };
    let is_clear = |bytes: &[u8]| !bytes.iter().fold(false, |found, &byte| found | is_suspect(byte));
    // Blocks of a fixed length become vector instructions. The last may overlap the one before it.
    match text.as_bytes().last_chunk::<BLOCK>() {
        Some(last) => {
            text.as_bytes().as_chunks::<BLOCK>().0.iter().all(|block| is_clear(block)) && is_clear(last)
        }
        None => is_clear(text.as_bytes()),
    }
}

#[inline]
fn push_escaped(out: &mut String, text: &str, place: Place) {
    let mut copied = 0;
    if !is_plain(text, place) {
        for (at, character) in text.char_indices() {
            if let Some(replacement) = replacement(character, place) {
                out.extend([&text[copied..at], replacement]);
                copied = at + character.len_utf8();
            }
        }
    }
    out.push_str(&text[copied..]);
}

fn replacement(character: char, place: Place) -> Option<&'static str> {
    Some(match (character, place) {
        ('?'..='\u{fffd}', _) => return None,
        ('\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}', _) => "\u{fffd}",
        (_, Place::Tree) => return None,
        ('&', _) => "&amp;",
        ('<', _) => "&lt;",
        ('>', _) => "&gt;",
        ('\r', _) => "&#13;",
        ('"', Place::Attribute) => "&quot;",
        ('\n', Place::Attribute) => "&#10;",
        ('\t', Place::Attribute) => "&#9;",
        _ => return None,
    })
}
