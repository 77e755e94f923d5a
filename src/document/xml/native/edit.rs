//! Changes a tree.

use std::ptr::{null, null_mut};

use super::ffi::{self, RawNode, c_string};
use super::{Document, Kind, Node, session};
use crate::document::offload;
use crate::document::xml::writer::legal;
use crate::document::xml::{Error, Limits};

/// Names an element without borrowing its document. Using it with another document is a bug, and panics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId {
    serial: u64,
    address: usize,
}

/// Whether this can be the local name of an element or attribute.
pub fn is_name(name: &str) -> bool {
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'));
    if is_plain {
        return true;
    }
    session::prepare();
    let text = c_string(name);
    // SAFETY: it is a C string.
    text.as_bytes() == name.as_bytes() && unsafe { ffi::xmlValidateNCName(text.as_ptr(), 0) } == 0
}

impl Node<'_> {
    /// The id of this element. Any other node gives that of the element that holds it, or of the root.
    pub fn id(self) -> NodeId {
        NodeId { serial: self.document.serial, address: self.element().raw.expose_provenance() }
    }

    /// A copy of the element that stands alone. It keeps its line numbers, and the namespaces in scope.
    pub fn to_document(self) -> Document {
        let size = self.size_hint();
        // SAFETY: the new document is ours, and the copy is made for it.
        offload(size, || unsafe {
            let document = Document::adopt(ffi::xmlNewDoc(null()), size).expect("memory for a document");
            ffi::xmlAddChild(document.raw, document.copy_of(self.element()));
            document
        })
    }

    fn element(self) -> Self {
        self.and_ancestors().find(|node| node.kind() == Kind::Element).unwrap_or_else(|| self.document.root())
    }
}

// Every `unsafe` below passes nodes of this document, which is borrowed mutably, and C strings that are copied.
impl Document {
    pub fn node(&self, id: NodeId) -> Node<'_> {
        assert_eq!(id.serial, self.serial, "the node belongs to another document");
        // SAFETY: no element of this document is freed before the document is.
        unsafe { Node::new(std::ptr::with_exposed_provenance_mut(id.address), self) }.expect("an element")
    }

    /// Puts the root element into a new one, which is in no namespace.
    pub fn wrap(&mut self, name: &str, attributes: &[(&str, &str)]) {
        let (root, wrapper) = (self.root().raw, self.new_element(name, attributes));
        unsafe {
            ffi::xmlAddPrevSibling(root, wrapper);
            ffi::xmlUnlinkNode(root);
            ffi::xmlAddChild(wrapper, root);
        }
    }

    /// Gives the root element an empty first child.
    pub fn prepend(&mut self, name: &str, attributes: &[(&str, &str)]) {
        let element = self.new_element(name, attributes);
        match self.root().nodes().next() {
            Some(first) => unsafe { ffi::xmlAddPrevSibling(first.raw, element) },
            None => unsafe { ffi::xmlAddChild(self.root().raw, element) },
        };
    }

    /// Replaces all that the element holds.
    pub fn set_text(&mut self, id: NodeId, text: &str) {
        let old: Vec<_> = self.node(id).nodes().map(|node| node.raw).collect();
        old.into_iter().for_each(|node| self.unlink(node));
        if !text.is_empty() {
            self.size += text.len();
            self.is_all_in_arena = false;
            unsafe {
                ffi::xmlAddChild(self.node(id).raw, ffi::xmlNewDocText(self.raw, c_string(text).as_ptr()))
            };
        }
    }

    pub fn set_attribute(&mut self, id: NodeId, name: &str, value: &str) {
        self.size += value.len();
        self.is_all_in_arena = false;
        unsafe { ffi::xmlSetProp(self.node(id).raw, c_string(name).as_ptr(), c_string(value).as_ptr()) };
    }

    /// Adds a copy of an element as the last child. Its names keep their namespaces.
    pub fn append(&mut self, parent: NodeId, element: Node) -> NodeId {
        let (parent, element) = (self.node(parent), element.element());
        let has_default = |node: Node| node.namespaces().iter().any(|(prefix, _)| prefix.is_empty());
        let copy = self.copy_of(element);
        unsafe {
            if has_default(parent) && !has_default(element) {
                ffi::xmlNewNs(copy, c"".as_ptr(), null());
            }
            ffi::xmlAddChild(parent.raw, copy);
        }
        self.size += element.size_hint();
        self.is_all_in_arena = false;
        NodeId { serial: self.serial, address: copy.expose_provenance() }
    }

    /// Adds the element that `xml` spells as the last child.
    pub fn append_xml(&mut self, parent: NodeId, xml: &str) -> Result<NodeId, Error> {
        Ok(self.append(parent, Self::parse_str(xml, &Limits::default())?.root()))
    }

    /// Takes an element out of the tree. The root stays.
    pub fn remove(&mut self, id: NodeId) {
        let element = self.node(id);
        if element.parent().is_some() {
            self.unlink(element.raw);
        }
    }

    fn unlink(&mut self, node: *mut RawNode) {
        unsafe { ffi::xmlUnlinkNode(node) };
        self.removed.push(node);
    }

    fn new_element(&mut self, name: &str, attributes: &[(&str, &str)]) -> *mut RawNode {
        let name = self.arena.text(&legal(name));
        let (element, mut last) = (self.new_node(ffi::ELEMENT, name, null()), null_mut());
        for (name, value) in attributes {
            self.size += value.len();
            let name = self.arena.text(&legal(name));
            last = unsafe { self.add_attribute(element, last, name, &legal(value)) };
        }
        element
    }

    /// libxml2 declares only the namespaces of names, but values such as `xsi:type` use prefixes too.
    fn copy_of(&self, element: Node) -> *mut RawNode {
        session::prepare();
        let copy = unsafe { ffi::xmlDocCopyNode(element.raw, self.raw, 1) };
        assert!(!copy.is_null(), "no memory for a copy");
        for (prefix, uri) in element.namespaces() {
            let prefix = (!prefix.is_empty()).then(|| c_string(prefix));
            let prefix = prefix.as_ref().map_or(null(), |prefix| prefix.as_ptr());
            // A prefix that is declared already is left as it is.
            unsafe { ffi::xmlNewNs(copy, c_string(uri).as_ptr(), prefix) };
        }
        copy
    }
}
