//! XML Schema on libxml2.

use std::path::PathBuf;

use super::budget::on_deep_stack;
use super::ffi::{self, Owned, c_string};
use super::session::Session;
use super::{Access, Node};
use crate::document::offload;
use crate::document::xml::{Error, ErrorKind};

#[derive(Debug)]
pub struct Xsd(Owned);

// SAFETY: validating keeps its state in a context of its own, and only reads the schema.
unsafe impl Send for Xsd {}
// SAFETY: as above.
unsafe impl Sync for Xsd {}

impl Xsd {
    pub fn compile(url: &str, access: &Access, files: &mut Vec<PathBuf>) -> Result<Self, Error> {
        on_deep_stack(|| {
            // SAFETY: both are ours, and the schema does not depend on its parser.
            let (schema, mut session) = Session::run(Some(access), || unsafe {
                let parser = ffi::xmlSchemaNewParserCtxt(c_string(url).as_ptr());
                let parser = Owned::new(parser, ffi::xmlSchemaFreeParserCtxt)?;
                Owned::new(ffi::xmlSchemaParse(parser.raw), ffi::xmlSchemaFree)
            });
            session.list_files(files);
            match schema {
                // libxml2 would go on without an import that it cannot read.
                Some(schema) if session.unread.is_none() => Ok(Self(schema)),
                _ => Err(session.failure(ErrorKind::Syntax)),
            }
        })
    }

    pub fn validate(&self, element: Node) -> Result<(), Error> {
        offload(element.size_hint(), || {
            // Validating marks ID attributes in the tree.
            let copy = element.to_document();
            // SAFETY: the validator and the copy are ours.
            let (status, session) = Session::run(None, || unsafe {
                let validator =
                    Owned::new(ffi::xmlSchemaNewValidCtxt(self.0.raw), ffi::xmlSchemaFreeValidCtxt)?;
                Some(ffi::xmlSchemaValidateDoc(validator.raw, copy.raw))
            });
            if status == Some(0) { Ok(()) } else { Err(session.failure(ErrorKind::Invalid)) }
        })
    }
}
