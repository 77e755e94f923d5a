//! Keeps a value from changing the structure of the text that it lands in.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::IgnoredAny;

use super::{Filled, Value};
use crate::document::json::{backslashed, xml_forbids};
use crate::document::xml;
use crate::model::task::Failure;

const URL_PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const URL_HOST: &AsciiSet = &URL_PART.remove(b':').remove(b'[').remove(b']');

/// What the filled text is. Configured values stay as written, except where that is said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    Text,
    /// An order's value is percent-encoded, unless the URL begins with it.
    Url,
    /// An `application/x-www-form-urlencoded` body.
    Form,
    /// Line breaks and other control characters become spaces.
    Header,
    /// Inside a string, every value is escaped. Elsewhere an order's value is one JSON value: itself if it
    /// is one, else a string.
    Json,
    /// Text, an attribute's value or a CDATA section. Configured secrets are escaped too.
    Xml,
    /// An order's value stays within one file name.
    Path,
}

/// What the template's own text has left open at a hole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Surroundings {
    json_string: bool,
    cdata: bool,
}

impl Surroundings {
    pub fn pass(&mut self, text: &str) {
        let mut bytes = text.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => self.json_string = !self.json_string,
                b'\\' => _ = bytes.next(),
                _ => {}
            }
        }
        let (opened, closed) = (text.rfind("<![CDATA["), text.rfind("]]>"));
        if opened != closed {
            self.cdata = opened > closed;
        }
    }
}

pub(super) struct Writer<'t> {
    landing: Landing,
    filled: Filled,
    /// The order's values in a path, each with its place.
    in_path: Vec<(&'t str, usize)>,
}

impl<'t> Writer<'t> {
    pub fn new(landing: Landing) -> Self {
        Self { landing, filled: Filled::default(), in_path: Vec::new() }
    }

    pub fn text(&mut self, text: &str) {
        self.filled.text.push_str(text);
    }

    pub fn value(&mut self, name: &'t str, value: &Value<'_>, around: Surroundings) -> Result<(), Failure> {
        let text = &*value.text;
        let spelling = match self.landing {
            Landing::Json if around.json_string => backslashed(text).into(),
            Landing::Xml if value.from_order || value.secret => xml_text(name, text, around.cdata)?.into(),
            _ if !value.from_order => text.into(),
            Landing::Text | Landing::Xml => text.into(),
            Landing::Url => self.url_part(name, text),
            Landing::Form => utf8_percent_encode(text, URL_PART).into(),
            Landing::Header => text.replace(char::is_control, " ").into(),
            Landing::Json => json_value(text),
            Landing::Path => {
                self.in_path.push((name, self.filled.text.len()));
                file_name(text).into()
            }
        };
        self.filled.text.push_str(&spelling);
        if value.secret && !text.is_empty() {
            self.filled.secrets.push(spelling.into_owned());
        }
        Ok(())
    }

    fn url_part<'v>(&mut self, name: &'t str, text: &'v str) -> Cow<'v, str> {
        let so_far = self.filled.text.trim_start();
        // URL parsers accept any number of slashes, of either kind, before the host.
        let after_scheme =
            so_far.split_once(':').map_or("", |(_, rest)| rest.trim_start_matches(['/', '\\']));
        if after_scheme.contains(['?', '#']) {
            return utf8_percent_encode(text, URL_PART).into();
        }
        if after_scheme.contains('/') || so_far.starts_with('/') {
            self.in_path.push((name, self.filled.text.len()));
            return utf8_percent_encode(text, URL_PART).into();
        }
        self.filled.host_from_order = true;
        if so_far.is_empty() { text.into() } else { utf8_percent_encode(text, URL_HOST).into() }
    }

    /// No spelling of `..` is safe, since URL parsers decode it first.
    pub fn finish(self) -> Result<Filled, Failure> {
        let is_url = self.landing == Landing::Url;
        let is_boundary = |character| character == '/' || is_url && matches!(character, '?' | '#');
        for (name, at) in self.in_path {
            let (before, after) = self.filled.text.split_at(at);
            let start = before.rfind(is_boundary).map_or(0, |boundary| boundary + 1);
            let segment = &self.filled.text[start..at + after.find(is_boundary).unwrap_or(after.len())];
            if matches!(segment, "." | "..") || segment.is_empty() && !is_url {
                return Err(refused(name, format_args!("`{segment}` cannot be a name in a path")));
            }
        }
        Ok(self.filled)
    }
}

fn json_value(text: &str) -> Cow<'_, str> {
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => text.into(),
        Err(_) => serde_json::Value::from(text).to_string().into(),
    }
}

fn xml_text(name: &str, text: &str, in_cdata: bool) -> Result<String, Failure> {
    if let Some(character) = text.chars().find(|character| xml_forbids(*character)) {
        return Err(refused(name, format_args!("XML cannot hold U+{:04X}", u32::from(character))));
    }
    let escaped = xml::escape(text).into_owned();
    // Inside a section, the value could join its neighbours to end that.
    Ok(if in_cdata { format!("]]>{escaped}<![CDATA[") } else { escaped })
}

fn file_name(text: &str) -> String {
    let mut name = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '/' | '\\' | '\0'..='\x1f' | '\x7f' => {
                name.push_str(percent_encoding::percent_encode_byte(character as u8))
            }
            _ => name.push(character),
        }
    }
    name
}

fn refused(name: &str, cause: std::fmt::Arguments<'_>) -> Failure {
    Failure::new("JOBGATE-TEMPLATE", format_args!("The value of ${{{name}}} is refused: {cause}"))
}
