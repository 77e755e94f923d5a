//! The binding of libxml2, libxslt and libexslt, and the only place for their `unsafe`.
//!
//! What the rest relies on:
//! - Every string in a tree is UTF-8, and no tree is deeper than `MAX_DEPTH`, give or take a wrapper.
//! - A document shares nothing that changes with another, so it can move between threads.
//! - Through `&Document` the libraries only read. What writes to nodes takes `&mut`, or works on a copy.
//! - The libraries print nothing, and open no file or socket themselves.

mod access;
mod arena;
mod budget;
mod builder;
mod document;
mod edit;
mod ffi;
mod memory;
mod node;
mod nodes;
mod parse;
mod session;
mod shortcut;
mod tree_writer;
mod xpath;
mod xsd;
mod xslt;

pub(super) use access::Access;
pub use document::Document;
pub use edit::{NodeId, is_name};
pub use node::{Kind, Node};
pub use parse::is_well_formed;
pub(super) use parse::load;
pub use tree_writer::TreeWriter;
pub use xpath::{Value, XPath};
pub(super) use xsd::Xsd;
pub(super) use xslt::{ResultTree, Xslt};
