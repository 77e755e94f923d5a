//! A cursor that reads a tree.

use std::borrow::Cow;
use std::fmt;
use std::iter::successors;

use super::Document;
use super::ffi::{self, RawNamespace, RawNode, borrow};
use crate::document::offload::LARGE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Document,
    Element,
    Attribute,
    Text,
    Comment,
    Instruction,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) raw: *mut RawNode,
    pub(super) document: &'a Document,
    kind: Kind,
}

// SAFETY: it is a shared reference into a `Document`, which is `Sync`.
unsafe impl Send for Node<'_> {}
// SAFETY: as above.
unsafe impl Sync for Node<'_> {}

// Every `unsafe` below reads a field that nodes of that kind have, in a tree that is borrowed for `'a`.
impl<'a> Node<'a> {
    /// The first node from `raw` on that is of a kind we show, which a DTD is not.
    ///
    /// # Safety
    /// `raw` is null, or a node of `document` other than a namespace.
    pub(super) unsafe fn new(mut raw: *mut RawNode, document: &'a Document) -> Option<Self> {
        while !raw.is_null() {
            let kind = match unsafe { (*raw).kind } {
                ffi::ELEMENT => Kind::Element,
                ffi::ATTRIBUTE => Kind::Attribute,
                ffi::TEXT | ffi::CDATA => Kind::Text,
                ffi::COMMENT => Kind::Comment,
                ffi::INSTRUCTION => Kind::Instruction,
                ffi::DOCUMENT | ffi::HTML_DOCUMENT => Kind::Document,
                _ => {
                    raw = unsafe { (*raw).next };
                    continue;
                }
            };
            return Some(Self { raw, document, kind });
        }
        None
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    /// The local name of an element or attribute, or an instruction's target; otherwise empty.
    pub fn name(self) -> &'a str {
        match self.kind {
            Kind::Element | Kind::Attribute | Kind::Instruction => unsafe { borrow((*self.raw).name) },
            _ => "",
        }
    }

    pub fn namespace(self) -> Option<&'a str> {
        Some(unsafe { borrow(self.raw_namespace()?.uri) }).filter(|uri| !uri.is_empty())
    }

    pub fn prefix(self) -> Option<&'a str> {
        let namespace = self.raw_namespace()?;
        Some(unsafe { borrow(namespace.prefix) }).filter(|prefix| !prefix.is_empty())
    }

    /// The empty string stands for no namespace.
    pub fn is(self, namespace: &str, name: &str) -> bool {
        self.has_name(name) && self.namespace().unwrap_or("") == namespace
    }

    /// Most names differ in their first byte, which spares measuring them.
    fn has_name(self, name: &str) -> bool {
        let is_named = matches!(self.kind, Kind::Element | Kind::Attribute) && !name.is_empty();
        (!is_named || unsafe { *(*self.raw).name.cast::<u8>() } == name.as_bytes()[0]) && self.name() == name
    }

    /// The line on which an element's start tag ends, or 0 if it was not parsed from text.
    pub fn line(self) -> u32 {
        unsafe { ffi::xmlGetLineNo(self.raw) }.try_into().unwrap_or(0)
    }

    /// The value of an attribute that is in no namespace.
    pub fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        self.attribute_in("", name)
    }

    /// As `attribute`, for a document that was parsed: there a value is always in one piece.
    pub fn attribute_str(self, name: &str) -> Option<&'a str> {
        let attribute = self.attributes().find(|attribute| attribute.is("", name))?;
        Some(attribute.first().map_or("", Self::content))
    }

    pub fn attribute_in(self, namespace: &str, name: &str) -> Option<Cow<'a, str>> {
        self.attributes().find(|attribute| attribute.is(namespace, name)).map(Self::text)
    }

    /// Namespace declarations are not among them.
    pub fn attributes(self) -> impl Iterator<Item = Self> + Clone {
        let first = match self.kind {
            Kind::Element => unsafe { Self::new((*self.raw).attributes, self.document) },
            _ => None,
        };
        successors(first, |attribute| attribute.next())
    }

    /// The child elements.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.nodes().filter(|node| node.kind == Kind::Element)
    }

    /// The first child element with this local name, in any namespace.
    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.has_name(name))
    }

    /// The children of every kind.
    pub fn nodes(self) -> impl Iterator<Item = Self> + Clone {
        successors(self.first(), |node| node.next())
    }

    /// The elements below this node, in document order.
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        self.walk().map(|(node, _)| node).filter(|node| node.kind == Kind::Element)
    }

    /// The element that holds this node.
    pub fn parent(self) -> Option<Self> {
        self.above().filter(|parent| parent.kind == Kind::Element)
    }

    /// XPath's string value: all the text within.
    pub fn text(self) -> Cow<'a, str> {
        match self.kind {
            Kind::Text | Kind::Comment | Kind::Instruction => Cow::Borrowed(self.content()),
            Kind::Attribute => self.own_text(),
            _ => join_text(self.walk().map(|(node, _)| node)),
        }
    }

    /// The text that stands directly in this element.
    pub fn own_text(self) -> Cow<'a, str> {
        join_text(self.nodes())
    }

    /// Prefix and URI of each namespace in scope. The default namespace has the empty prefix.
    pub fn namespaces(self) -> Vec<(&'a str, &'a str)> {
        let mut in_scope: Vec<(&str, &str)> = Vec::new();
        for (prefix, uri) in self.and_ancestors().flat_map(Self::declared_namespaces) {
            if in_scope.iter().all(|(inner, _)| *inner != prefix) {
                in_scope.push((prefix, uri));
            }
        }
        in_scope.retain(|(_, uri)| !uri.is_empty());
        in_scope
    }

    /// Those of `namespaces` that this element declares itself, and `xmlns=""` if it says so.
    pub fn declared_namespaces(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let first = match self.kind {
            Kind::Element => unsafe { (*self.raw).declared.as_ref() },
            _ => None,
        };
        successors(first, |namespace| unsafe { namespace.next.as_ref() }).map(prefix_and_uri)
    }

    /// Whether a stylesheet wrote this text with `disable-output-escaping`.
    pub(in crate::document::xml) fn is_unescaped(self) -> bool {
        let name = unsafe { (*self.raw).name };
        self.kind == Kind::Text
            && name != &raw const ffi::xmlStringText
            && unsafe { borrow(name) } == "textnoenc"
    }

    /// A size for `offload`: the document's, unless this node is seen to be a small part of it.
    pub(in crate::document::xml) fn size_hint(self) -> usize {
        const MARKUP: usize = 32;
        if self.document.size < LARGE {
            return self.document.size;
        }
        let mut size = self.content().len();
        for (node, _) in self.walk() {
            size += MARKUP + node.content().len();
            if size >= LARGE {
                return self.document.size;
            }
        }
        size
    }

    pub(super) fn and_ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |node| node.parent())
    }

    /// Every node below this one in document order, with its depth from 1. It uses no recursion.
    pub(super) fn walk(self) -> impl Iterator<Item = (Self, usize)> + Clone {
        successors(self.first().map(|first| (first, 1)), |&(mut node, mut depth): &(Self, usize)| {
            if let Some(child) = node.first() {
                return Some((child, depth + 1));
            }
            while depth > 0 {
                if let Some(next) = node.next() {
                    return Some((next, depth));
                }
                (node, depth) = (node.above()?, depth - 1);
            }
            None
        })
    }

    fn first(self) -> Option<Self> {
        unsafe { Self::new((*self.raw).children, self.document) }
    }

    fn next(self) -> Option<Self> {
        unsafe { Self::new((*self.raw).next, self.document) }
    }

    fn above(self) -> Option<Self> {
        unsafe { Self::new((*self.raw).parent, self.document) }
    }

    fn content(self) -> &'a str {
        match self.kind {
            Kind::Text | Kind::Comment | Kind::Instruction => unsafe { borrow((*self.raw).content) },
            _ => "",
        }
    }

    fn raw_namespace(self) -> Option<&'a RawNamespace> {
        match self.kind {
            Kind::Element | Kind::Attribute => unsafe { (*self.raw).ns.as_ref() },
            _ => None,
        }
    }
}

fn prefix_and_uri(namespace: &RawNamespace) -> (&str, &str) {
    // SAFETY: a namespace owns its strings.
    unsafe { (borrow(namespace.prefix), borrow(namespace.uri)) }
}

fn join_text<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Cow<'a, str> {
    let pieces = nodes.filter(|node| node.kind == Kind::Text).map(Node::content);
    pieces.fold(Cow::Borrowed(""), |joined, piece| joined + piece)
}

impl PartialEq for Node<'_> {
    /// The same node, not merely an equal one.
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?} `{}` at line {}", self.kind, self.name(), self.line())
    }
}
