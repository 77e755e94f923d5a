//! Where an object is defined, and its text as listings may show it.

use super::element::Element;
use crate::document::xml::{Kind, Node, Writer};
use crate::model::definitions::Source;
use crate::model::params::MASK;

/// Attributes and elements that hold credentials, even where no reader takes them as secrets.
const CREDENTIALS: &[&str] = &["password", "password_md5", "password_hash", "password.plain", "token"];

impl Element<'_> {
    /// Keeps a value out of problems, and out of the source text that listings show.
    pub fn conceal(&self, secret: &str) {
        self.reading.findings.secrets.borrow_mut().push(secret.to_owned());
    }

    pub(super) fn is_concealed(&self, value: &str) -> bool {
        self.reading.findings.secrets.borrow().iter().any(|secret| secret == value)
    }

    /// Ask for it last: it masks the secrets that have been read.
    pub fn source(&self) -> Source {
        let mut writer = Writer::new();
        write_masked(self.node(), self, &mut writer);
        let modified =
            self.reading.file.and_then(|file| file.metadata().ok()?.modified().ok()?.try_into().ok());
        let file = self.reading.file.map(Into::into).unwrap_or_default();
        Source { file, line: self.line(), modified, xml: writer.finish().into() }
    }
}

fn write_masked(node: Node<'_>, owner: &Element<'_>, writer: &mut Writer) {
    let is_secret = |name: &str, value: &str| CREDENTIALS.contains(&name) || owner.is_concealed(value);
    writer.open(node.name());
    for attribute in node.attributes().filter(|attribute| attribute.namespace().is_none()) {
        let (name, value) = (attribute.name(), attribute.text());
        writer.attribute(name, if is_secret(name, &value) { MASK } else { &value });
    }
    for child in node.nodes() {
        match child.kind() {
            Kind::Element => write_masked(child, owner, writer),
            Kind::Text => {
                let text = child.text();
                writer.text(if is_secret(node.name(), &text) { MASK } else { &text });
            }
            _ => {}
        }
    }
    writer.close();
}
