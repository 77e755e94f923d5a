//! An XML tree, and who frees it.

use std::fmt;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};

use super::arena::Arena;
use super::ffi::{self, RawNode};
use super::{Node, session};
use crate::document::offload;

/// A tree with one root element.
pub struct Document {
    pub(super) raw: *mut RawNode,
    pub(super) size: usize,
    /// Tells this document's `NodeId`s from those of others.
    pub(super) serial: u64,
    /// Nodes taken out of the tree. They live as long as it does, so that no `NodeId` dangles.
    pub(super) removed: Vec<*mut RawNode>,
    /// Dropped after the tree, which may have nodes in it.
    pub(super) arena: Arena,
    /// No node or text in the tree is libxml2's own, so none needs to be freed.
    pub(super) is_all_in_arena: bool,
}

// SAFETY: the tree is owned, and is only read through a shared reference (see the module's invariants).
unsafe impl Send for Document {}
// SAFETY: as above.
unsafe impl Sync for Document {}

impl Document {
    /// # Safety
    /// `raw` is null, or an `xmlDoc` that nothing else uses.
    pub(super) unsafe fn adopt(raw: *mut RawNode, size: usize) -> Option<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        (!raw.is_null()).then(|| Self {
            raw,
            size,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            removed: Vec::new(),
            arena: Arena::expecting(0),
            is_all_in_arena: false,
        })
    }

    /// With no root yet, for nodes that we make ourselves from text of this length.
    pub(super) fn in_arena(size: usize) -> Self {
        /// About what a tree takes for each byte of its text.
        const TREE_BYTES: usize = 8;

        session::prepare();
        // SAFETY: the new document is ours.
        let mut document =
            unsafe { Self::adopt(ffi::xmlNewDoc(null()), size) }.expect("memory for a document");
        (document.arena, document.is_all_in_arena) = (Arena::expecting(size * TREE_BYTES), true);
        document
    }

    /// The node above the root element, which XPath calls `/`.
    pub fn top(&self) -> Node<'_> {
        // SAFETY: an `xmlDoc` is a node of itself.
        unsafe { Node::new(self.raw, self) }.expect("a document is not null")
    }

    pub fn root(&self) -> Node<'_> {
        self.top().children().next().expect("a document has a root element")
    }

    /// Roughly the length of its text, for `offload`.
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Clone for Document {
    fn clone(&self) -> Self {
        // SAFETY: copying only reads, and the copy is ours.
        let copy = offload(self.size, || unsafe { Self::adopt(ffi::xmlCopyDoc(self.raw, 1), self.size) });
        copy.expect("memory for a copy")
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        if self.is_all_in_arena {
            // SAFETY: the document is ours, and is left with no children for libxml2 to walk.
            unsafe { ((*self.raw).children, (*self.raw).last) = (null_mut(), null_mut()) };
            self.size = 0;
        }
        // Freeing is several times faster than parsing.
        // SAFETY: all are ours. The removed nodes go first, because freeing one looks at its document.
        offload(self.size / 8, || unsafe {
            self.removed.iter().for_each(|&node| ffi::xmlFreeNode(node));
            ffi::xmlFreeDoc(self.raw);
        });
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Document").field(&self.top().children().next()).finish()
    }
}
