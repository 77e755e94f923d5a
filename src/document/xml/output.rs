//! What a stylesheet produced, as a tree or as bytes.

use std::sync::OnceLock;

use super::native::ResultTree;
use super::{Document, Error, ErrorKind, Limits, Node, NodeId, Writer, decode};
use crate::document::offload;

#[derive(Debug)]
pub struct Output {
    form: Form,
    is_text: bool,
    messages: Vec<String>,
}

#[derive(Debug)]
enum Form {
    Tree(ResultTree),
    /// From another process; parsed only if someone asks for the tree.
    Bytes(Serialized, OnceLock<Option<Document>>),
}

/// Written as the stylesheet's `xsl:output` asks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Serialized {
    pub bytes: Vec<u8>,
    pub media_type: String,
    pub charset: String,
}

impl Serialized {
    /// An empty string stands for what the stylesheet leaves unsaid.
    pub(super) fn new(bytes: Vec<u8>, method: &str, media_type: &str, charset: &str) -> Self {
        let media_type = match (media_type, method) {
            ("", "text") => "text/plain",
            ("", "html") => "text/html",
            ("", "xhtml") => "application/xhtml+xml",
            ("", "json") => "application/json",
            ("", _) => "text/xml",
            (named, _) => named.split(';').next().unwrap_or(named).trim(),
        };
        let charset = if charset.is_empty() { "UTF-8" } else { charset };
        Self { bytes, media_type: media_type.to_owned(), charset: charset.to_owned() }
    }

    pub fn content_type(&self) -> String {
        format!("{}; charset={}", self.media_type, self.charset)
    }

    fn parse(&self) -> Result<Document, Error> {
        Document::parse(&self.bytes, Some(&self.charset), &Limits::WIDEST)
    }
}

impl Output {
    pub(super) fn from_tree(tree: ResultTree, messages: Vec<String>) -> Self {
        Self { is_text: tree.format()[0] == "text", form: Form::Tree(tree), messages }
    }

    pub(super) fn from_bytes(serialized: Serialized, is_text: bool, messages: Vec<String>) -> Self {
        Self { form: Form::Bytes(serialized, OnceLock::new()), is_text, messages }
    }

    /// The first element of the result.
    pub fn root(&self) -> Option<Node<'_>> {
        match &self.form {
            Form::Tree(tree) => tree.root(),
            Form::Bytes(bytes, parsed) => {
                parsed.get_or_init(|| bytes.parse().ok()).as_ref().map(Document::root)
            }
        }
    }

    /// Fails unless the result is one element.
    pub fn into_document(self) -> Result<Document, Error> {
        let document = match self.form {
            Form::Tree(tree) => tree.into_document(),
            Form::Bytes(bytes, parsed) => parsed.into_inner().unwrap_or_else(|| bytes.parse().ok()),
        };
        document.ok_or_else(not_one_element)
    }

    /// What `xsl:message` said, and the processor's warnings.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    pub fn serialize(&self) -> Result<Serialized, Error> {
        match &self.form {
            Form::Tree(tree) => tree.serialize(),
            Form::Bytes(bytes, _) => Ok(bytes.clone()),
        }
    }

    /// One element of the result as a document, in the encoding that the stylesheet asks for.
    pub fn serialize_element(&self, id: NodeId) -> Result<Serialized, Error> {
        let element = self.root().ok_or_else(not_one_element)?.document().node(id);
        let [_, media_type, charset] = match &self.form {
            Form::Tree(tree) => tree.format(),
            Form::Bytes(bytes, _) => ["", &bytes.media_type, &bytes.charset],
        };
        let bytes = if charset.is_empty() || charset.eq_ignore_ascii_case("UTF-8") {
            offload(element.size_hint(), || Writer::with_declaration().node(element).finish().into_bytes())
        } else {
            element.to_document().into_encoded(charset)?
        };
        Ok(Serialized::new(bytes, "xml", media_type, charset))
    }

    /// Whether the stylesheet says `method="text"`.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// The serialised result, decoded.
    pub fn text(&self) -> Result<String, Error> {
        let Serialized { bytes, charset, .. } = self.serialize()?;
        Ok(decode(&bytes, Some(&charset))?.into_owned())
    }
}

fn not_one_element() -> Error {
    Error::new(ErrorKind::Failed, "the stylesheet's result is not one XML element")
}
