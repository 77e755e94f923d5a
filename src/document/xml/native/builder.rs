//! Builds the tree of a plain document from quick-xml's events, in a third of the time that libxml2 takes.
//!
//! It only ever accepts. Whatever is unusual, malformed or past a limit it leaves to the guard and libxml2,
//! which have the last word and word the errors. A test checks that both ways give the same tree.

use std::borrow::Cow;
use std::ptr::{null, null_mut};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::ffi::{self, RawNamespace, RawNode, Text, borrow};
use super::nodes::link;
use super::{Document, is_name};
use crate::document::xml::Limits;
use crate::document::xml::guard::{MAX_DEPTH, MAX_NAMESPACE_BYTES};
use crate::document::xml::writer::legal;

/// Namespaces that only `xml` and `xmlns` may stand for.
const RESERVED: [&str; 2] = ["http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/"];
/// Past this many, looking for a repeated attribute is left to libxml2's better method.
const MOST_ATTRIBUTES: usize = 64;

/// The text has no declaration. For `sealed`, see `Document::parse_sealing`.
pub fn build(text: &str, limits: &Limits, sealed: Option<&str>) -> Option<Document> {
    // quick-xml would skip a byte order mark without counting it.
    if text.starts_with('\u{feff}') || matches!(legal(text), Cow::Owned(_)) {
        return None;
    }
    let document = Document::in_arena(text.len());
    let mut builder = Builder {
        parent: document.raw,
        document,
        source: text,
        limits,
        open: Vec::with_capacity(16),
        namespaces: Vec::new(),
        names: [None; 32],
        text: Cow::Borrowed(""),
        has_root: false,
        line: 1,
        counted: 0,
    };
    builder.read_all(sealed)?;
    Some(builder.document)
}

struct Builder<'a> {
    document: Document,
    source: &'a str,
    limits: &'a Limits,
    parent: *mut RawNode,
    /// For each open element, how many namespaces were in scope before it.
    open: Vec<usize>,
    /// Innermost last. The default namespace has the empty prefix.
    namespaces: Vec<(&'a str, *mut RawNamespace)>,
    /// Names met lately, which have been checked and copied already.
    names: [Option<(&'a str, Text)>; 32],
    /// Characters, references and CDATA that follow one another make one node.
    text: Cow<'a, str>,
    has_root: bool,
    /// The line at the offset `counted`.
    line: usize,
    counted: usize,
}

// Every `unsafe` below reads or links nodes that this builder has made for its document.
impl<'a> Builder<'a> {
    fn read_all(&mut self, sealed: Option<&str>) -> Option<()> {
        let mut reader = Reader::from_str(self.source);
        reader.config_mut().check_comments = true;
        loop {
            let start = reader.buffer_position() as usize;
            let event = reader.read_event().ok()?;
            if !matches!(event, Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)) {
                self.end_text(start)?;
            }
            match event {
                Event::Start(tag) if Some(&*tag) == sealed && self.namespaces.is_empty() => {
                    self.open(&tag, start)?;
                    let content = reader.read_to_end(tag.name()).ok()?;
                    let end = content.end as usize;
                    let markup = self.document.new_markup(&self.source[content.start as usize..end]);
                    self.append(markup, end);
                    self.close()?;
                }
                Event::Start(tag) => self.open(&tag, start)?,
                Event::Empty(tag) => self.open(&tag, start).and_then(|()| self.close())?,
                Event::End(_) => self.close()?,
                Event::Text(text) if !closes_cdata(&text) => self.add_text(text.xml10_content()),
                Event::CData(text) if !self.open.is_empty() && !text.is_empty() => {
                    self.add_text(text.xml10_content())
                }
                Event::GeneralRef(reference) if !self.open.is_empty() => self.add_text(resolve(&reference)?),
                Event::Comment(text) if !text.ends_with('-') => {
                    let content = self.document.arena.text(&text.xml10_content());
                    let comment = self.document.new_node(
                        ffi::COMMENT,
                        (&raw const ffi::xmlStringComment).cast(),
                        content,
                    );
                    self.append(comment, reader.buffer_position() as usize);
                }
                Event::Eof => return (self.has_root && self.open.is_empty()).then_some(()),
                _ => return None,
            }
        }
    }

    fn add_text(&mut self, text: Cow<'a, str>) {
        if self.text.is_empty() { self.text = text } else { self.text.to_mut().push_str(&text) }
    }

    fn end_text(&mut self, end: usize) -> Option<()> {
        if self.text.is_empty() {
            return Some(());
        }
        let text = std::mem::take(&mut self.text);
        if self.open.is_empty() {
            return text.trim_ascii().is_empty().then_some(());
        }
        let node = self.document.new_text(&text);
        self.append(node, end);
        Some(())
    }

    /// `end` is the offset at which the node, or its start tag, ends.
    fn append(&mut self, node: *mut RawNode, end: usize) {
        self.line += self.source.as_bytes()[self.counted..end].iter().filter(|byte| **byte == b'\n').count();
        self.counted = end;
        unsafe {
            (*node).line = self.line.try_into().unwrap_or(u16::MAX);
            // This is where libxml2 looks for a line that does not fit.
            if (*node).line == u16::MAX && (*node).kind == ffi::TEXT {
                (*node).psvi = std::ptr::without_provenance_mut(self.line);
            }
            link(self.parent, node);
        }
    }

    /// `start` is the offset of the tag's `<`.
    fn open(&mut self, tag: &BytesStart<'_>, start: usize) -> Option<()> {
        if self.open.len() >= self.limits.depth.min(MAX_DEPTH) || (self.open.is_empty() && self.has_root) {
            return None;
        }
        // The same text as the tag's, but borrowed for as long as the source.
        let content = self.source.get(start + 1..start + 1 + tag.len())?;
        let (prefix, name) = split(&content[..tag.name().0.len()])?;
        let name = self.name(name)?;
        let element = self.document.new_node(ffi::ELEMENT, name, null());
        self.append(element, start + 1 + content.len());
        self.open.push(self.namespaces.len());
        (self.parent, self.has_root) = (element, true);
        if content.len() > tag.name().0.len() {
            self.read_attributes(content, tag.name().0.len())?;
        }
        unsafe { (*element).ns = self.namespace(prefix)? };
        Some(())
    }

    fn close(&mut self) -> Option<()> {
        self.namespaces.truncate(self.open.pop()?);
        self.parent = unsafe { (*self.parent).parent };
        Some(())
    }

    fn read_attributes(&mut self, content: &'a str, after_name: usize) -> Option<()> {
        let mut attributes = quick_xml::events::attributes::Attributes::new(content, after_name);
        let (mut last, mut prefixed, mut count, mut seen) = (null_mut(), Vec::new(), 0, 0_u64);
        for attribute in attributes.with_checks(false) {
            let attribute = attribute.ok()?;
            let (key, value) = (attribute.key.0, value_of(&attribute)?);
            let before_key = key.as_ptr().addr() - content.as_ptr().addr() - 1;
            if !content.as_bytes()[before_key].is_ascii_whitespace() {
                return None;
            }
            match split(key)? {
                ("", "xmlns") => self.declare("", &value)?,
                ("xmlns", prefix) => self.declare(prefix, &value)?,
                (prefix, name) => {
                    // Two attributes with one local name are rare, whatever their namespaces.
                    let mark = 1 << (slot_of(name) % 64);
                    count += 1;
                    if count > self.limits.attributes.min(MOST_ATTRIBUTES)
                        || (seen & mark != 0 && self.has_attribute(name))
                    {
                        return None;
                    }
                    seen |= mark;
                    let name = self.name(name)?;
                    last = unsafe { self.document.add_attribute(self.parent, last, name, &value) };
                    prefixed.extend((!prefix.is_empty()).then_some((last, prefix)));
                }
            }
        }
        // A prefix may be declared after the attribute that has it.
        for (attribute, prefix) in prefixed {
            unsafe { (*attribute).ns = self.namespace(prefix)? };
        }
        Some(())
    }

    fn has_attribute(&self, name: &str) -> bool {
        let first = unsafe { (*self.parent).attributes.as_ref() };
        std::iter::successors(first, |attribute| unsafe { attribute.next.as_ref() })
            .any(|attribute| unsafe { borrow(attribute.name) } == name)
    }

    fn declare(&mut self, prefix: &'a str, uri: &str) -> Option<()> {
        let own = &self.namespaces[*self.open.last()?..];
        let is_unusual = matches!(prefix, "xml" | "xmlns")
            || RESERVED.contains(&uri)
            || prefix.len() + uri.len() > MAX_NAMESPACE_BYTES
            || (!prefix.is_empty() && (uri.is_empty() || !is_name(prefix)))
            || own.iter().any(|(declared, _)| *declared == prefix)
            || self.namespaces.len() >= self.limits.namespaces;
        if is_unusual {
            return None;
        }
        let namespace = self.document.new_namespace(Some(prefix).filter(|prefix| !prefix.is_empty()), uri);
        unsafe {
            *own.last().map_or(&raw mut (*self.parent).declared, |(_, last)| &raw mut (**last).next) =
                namespace
        };
        self.namespaces.push((prefix, namespace));
        Some(())
    }

    /// Null for no namespace, and `None` for a prefix that is not declared.
    fn namespace(&self, prefix: &str) -> Option<*mut RawNamespace> {
        match self.namespaces.iter().rfind(|(declared, _)| *declared == prefix) {
            Some(&(_, namespace)) if unsafe { *(*namespace).uri } != 0 => Some(namespace),
            _ => prefix.is_empty().then_some(null_mut()),
        }
    }

    fn name(&mut self, name: &'a str) -> Option<Text> {
        let slot = &mut self.names[slot_of(name) % 32];
        match *slot {
            Some((known, copy)) if known == name => Some(copy),
            _ if is_name(name) => Some(slot.insert((name, self.document.arena.text(name))).1),
            _ => None,
        }
    }
}

/// The prefix, which is empty if there is none, and the local name, which is not empty.
fn split(name: &str) -> Option<(&str, &str)> {
    match name.bytes().position(|byte| byte == b':') {
        None => (!name.is_empty()).then_some(("", name)),
        Some(at) => (at > 0 && at + 1 < name.len()).then(|| (&name[..at], &name[at + 1..])),
    }
}

fn slot_of(name: &str) -> usize {
    let bytes = name.as_bytes();
    bytes.len() * 7 + usize::from(bytes[0]) * 3 + usize::from(bytes[bytes.len() - 1])
}

fn closes_cdata(text: &str) -> bool {
    memchr::memchr(b'>', text.as_bytes()).is_some() && text.contains("]]>")
}

fn value_of<'a>(attribute: &Attribute<'a>) -> Option<Cow<'a, str>> {
    let is_special = |byte: u8| byte < b' ' || byte == b'&' || byte == b'<';
    if !attribute.value.bytes().fold(false, |found, byte| found | is_special(byte)) {
        return Some(attribute.value.clone());
    }
    let value = attribute.normalized_value_with(XmlVersion::Explicit1_0, 1, resolve_xml_entity).ok()?;
    (!attribute.value.contains('<') && legal(&value) == value).then_some(value)
}

fn resolve<'a>(reference: &BytesRef<'_>) -> Option<Cow<'a, str>> {
    match reference.resolve_char_ref().ok()? {
        Some(character) => Some(character.to_string()).filter(|text| legal(text) == *text).map(Cow::Owned),
        None => resolve_xml_entity(reference).map(Cow::Borrowed),
    }
}
