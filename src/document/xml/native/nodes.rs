//! Makes and links libxml2's nodes in a document's arena, which is several times faster than asking libxml2.

use std::ptr::null;

use super::Document;
use super::ffi::{self, RawNamespace, RawNode, Text};

// Every `unsafe` below writes to fresh blocks of the arena, or to nodes that the caller vouches for.
impl Document {
    /// An element, attribute, text or comment that is not in the tree yet. Its strings are the arena's, or static.
    #[inline]
    pub(super) fn new_node(&mut self, kind: i32, name: Text, content: Text) -> *mut RawNode {
        let node: *mut RawNode = self.arena.zeroed();
        unsafe {
            ((*node).kind, (*node).name, (*node).content, (*node).doc) = (kind, name, content, self.raw)
        };
        node
    }

    #[inline]
    pub(super) fn new_text(&mut self, text: &str) -> *mut RawNode {
        let content = self.arena.text(text);
        self.new_node(ffi::TEXT, (&raw const ffi::xmlStringText).cast(), content)
    }

    /// A text node that is written with no escapes.
    pub(super) fn new_markup(&mut self, xml: &str) -> *mut RawNode {
        let content = self.arena.text(xml.trim_ascii());
        self.new_node(ffi::TEXT, (&raw const ffi::xmlStringTextNoenc).cast(), content)
    }

    /// With no prefix, it is the default namespace.
    pub(super) fn new_namespace(&mut self, prefix: Option<&str>, uri: &str) -> *mut RawNamespace {
        let namespace: *mut RawNamespace = self.arena.zeroed();
        let (prefix, uri) = (prefix.map_or(null(), |prefix| self.arena.text(prefix)), self.arena.text(uri));
        unsafe { ((*namespace).kind, (*namespace).prefix, (*namespace).uri) = (ffi::NAMESPACE, prefix, uri) };
        namespace
    }

    /// Returns the new attribute.
    ///
    /// # Safety
    /// `element` is of this document, and `last` is its last attribute, or null if it has none.
    #[inline]
    pub(super) unsafe fn add_attribute(
        &mut self,
        element: *mut RawNode,
        last: *mut RawNode,
        name: Text,
        value: &str,
    ) -> *mut RawNode {
        let (attribute, value) = (self.new_node(ffi::ATTRIBUTE, name, null()), self.new_text(value));
        unsafe {
            link(attribute, value);
            ((*attribute).parent, (*attribute).previous) = (element, last);
            *last.as_mut().map_or(&raw mut (*element).attributes, |last| &raw mut last.next) = attribute;
        }
        attribute
    }
}

/// Makes `child` the last child.
///
/// # Safety
/// Both are of one document, and `child` is not in the tree.
#[inline]
pub(super) unsafe fn link(parent: *mut RawNode, child: *mut RawNode) {
    // SAFETY: promised by the caller. Documents and attributes have these fields as well.
    unsafe {
        let last = (*parent).last;
        ((*child).parent, (*child).previous, (*parent).last) = (parent, last, child);
        *if last.is_null() { &raw mut (*parent).children } else { &raw mut (*last).next } = child;
    }
}
