//! JSON as XML: a member is an element, and an array repeats that element.

use std::borrow::Cow;

use jaq_json::Val;

use super::{Error, Json, NAMESPACE};
use crate::document::xml;

const ROOT: &str = "json";

impl Json {
    /// A long key is repeated for each item of its array, so the size needs a `limit`.
    pub fn to_xml(&self, limit: usize) -> Result<String, Error> {
        let mut output = Output { xml: String::new(), limit, has_marks: false };
        output.element(&Name::of(ROOT), &self.0, false)?;
        if output.has_marks {
            output.xml.insert_str("<".len() + ROOT.len(), &format!(" xmlns:json=\"{NAMESPACE}\""));
        }
        Ok(output.xml)
    }
}

struct Name<'a> {
    element: Cow<'a, str>,
    /// The member's name, where an element cannot have it.
    odd_key: Option<String>,
}

impl<'a> Name<'a> {
    fn of(key: &'a str) -> Self {
        if xml::is_name(key) {
            return Self { element: key.into(), odd_key: None };
        }
        let mut element = key.replace(|next: char| !next.is_ascii_alphanumeric() && next != '-', "_");
        if !xml::is_name(&element) {
            element.insert(0, '_');
        }
        Self { element: element.into(), odd_key: Some(backslashed(key)) }
    }
}

struct Output {
    xml: String,
    limit: usize,
    has_marks: bool,
}

impl Output {
    fn element(&mut self, name: &Name<'_>, value: &Val, is_only_item: bool) -> Result<(), Error> {
        self.xml.extend(["<", &name.element]);
        if let Some(key) = &name.odd_key {
            self.mark("key", key);
        }
        if is_only_item {
            self.mark("array", "true");
        }
        let text = text_of(value);
        let is_escaped = text.contains(xml_forbids);
        if let Some(kind) = if is_escaped { Some("escaped") } else { type_mark(value) } {
            self.mark("type", kind);
        }
        self.xml.push('>');
        match value {
            Val::Arr(items) => {
                items.iter().try_for_each(|item| self.element(&Name::of("item"), item, false))?
            }
            Val::Obj(members) => {
                members.iter().try_for_each(|(key, value)| self.member(&text_of(key), value))?
            }
            _ if is_escaped => self.xml.push_str(&xml::escape(&backslashed(&text))),
            _ => self.xml.push_str(&xml::escape(&text)),
        }
        self.xml.extend(["</", &name.element, ">"]);
        if self.xml.len() > self.limit { Err(Error::Size(self.limit)) } else { Ok(()) }
    }

    fn member(&mut self, key: &str, value: &Val) -> Result<(), Error> {
        let name = Name::of(key);
        match value {
            // Under its own name it would be found as if it were an item.
            Val::Arr(items) if items.is_empty() => {
                self.xml.push_str("<json:empty");
                self.mark("key", &backslashed(key));
                self.xml.push_str("/>");
                Ok(())
            }
            Val::Arr(items) => items.iter().try_for_each(|item| self.element(&name, item, items.len() == 1)),
            _ => self.element(&name, value, false),
        }
    }

    fn mark(&mut self, name: &str, value: &str) {
        self.has_marks = true;
        self.xml.extend([" json:", name, "=\"", &xml::escape(value), "\""]);
    }
}

/// What the element's content would not tell.
fn type_mark(value: &Val) -> Option<&'static str> {
    match value {
        Val::Null => Some("null"),
        Val::Bool(_) => Some("boolean"),
        Val::Num(_) => Some("number"),
        Val::Arr(_) => Some("array"),
        Val::Obj(members) if members.is_empty() => Some("object"),
        Val::Obj(_) | Val::TStr(_) | Val::BStr(_) => None,
    }
}

fn text_of(value: &Val) -> Cow<'_, str> {
    match value {
        Val::TStr(text) | Val::BStr(text) => String::from_utf8_lossy(text),
        Val::Bool(_) | Val::Num(_) => value.to_string().into(),
        Val::Null | Val::Arr(_) | Val::Obj(_) => "".into(),
    }
}

/// No XML document can hold this character, not even as a reference.
pub fn xml_forbids(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

/// As it stands between the quotes of a JSON string.
pub fn backslashed(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].replace('\u{fffe}', "\\ufffe").replace('\u{ffff}', "\\uffff")
}
