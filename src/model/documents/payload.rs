//! A payload inside an XML document.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::document::xml::{self, Sink};
use crate::model::contents::Payload;

impl Payload {
    /// As text if XML can hold it, and else in base64.
    pub fn write_as_data(&self, out: &mut impl Sink, element: &str) {
        let is_binary = |character: char| character < ' ' && !matches!(character, '\t' | '\n' | '\r');
        out.open(element).attribute("type", &self.media_type);
        match str::from_utf8(&self.bytes) {
            Ok(text) if !text.contains(is_binary) => out.text(text),
            _ => out.attribute("encoding", "base64").text(&BASE64_STANDARD.encode(&self.bytes)),
        };
        out.close();
    }

    /// Its text, if that can stand in another document as it is.
    pub fn xml_text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| self.is_xml() && xml::is_well_formed(text))
    }
}
