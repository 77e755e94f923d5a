//! A document that queries read. Each of its forms is made once, when the first query needs it.

use std::borrow::Cow;
use std::sync::OnceLock;

use bytes::Bytes;

use super::{Bounds, Error};
use crate::document::json::{self, Json};
use crate::document::xml;

/// JSON is several times as large as XML, and that form is only a means to query it.
const XML_GROWTH: usize = 8;

type Form<T> = OnceLock<Result<T, Error>>;

#[derive(Default)]
pub struct Input {
    bytes: Bytes,
    media_type: String,
    /// Set unless the bytes are the text.
    decoded: Form<String>,
    json: Form<Json>,
    value: Form<serde_json::Value>,
    xml: Form<xml::Document>,
}

impl Input {
    /// The content says whether it is XML or JSON, since labels are often wrong.
    pub fn new(bytes: impl Into<Bytes>, media_type: &str) -> Self {
        Self { bytes: bytes.into(), media_type: media_type.to_owned(), ..Self::default() }
    }

    pub fn is_xml(&self) -> bool {
        self.text().is_ok_and(|text| text.trim_start().starts_with('<'))
    }

    pub fn xml(&self, bounds: Bounds) -> Result<&xml::Document, Error> {
        form(&self.xml, || self.parse_xml(bounds))
    }

    pub fn into_xml(mut self, bounds: Bounds) -> Result<xml::Document, Error> {
        self.xml.take().unwrap_or_else(|| self.parse_xml(bounds))
    }

    pub fn json(&self, bounds: Bounds) -> Result<&Json, Error> {
        form(&self.json, || Ok(Json::parse(&self.unchecked_json(bounds)?, self.json_depth(bounds))?))
    }

    pub fn json_text(&self, bounds: Bounds) -> Result<Cow<'_, str>, Error> {
        let text = self.unchecked_json(bounds)?;
        json::check(&text, self.json_depth(bounds))?;
        Ok(text)
    }

    fn parse_xml(&self, bounds: Bounds) -> Result<xml::Document, Error> {
        let limits = |depth| xml::Limits { depth, ..xml::Limits::default() };
        if self.is_xml() {
            return Ok(xml::Document::parse_str(self.text()?.trim_start(), &limits(bounds.depth))?);
        }
        let text = self.json(bounds)?.to_xml(bounds.bytes.saturating_mul(XML_GROWTH))?;
        // The innermost value is an element too.
        Ok(xml::Document::parse_str(&text, &limits(bounds.depth + 1))?)
    }

    fn unchecked_json(&self, bounds: Bounds) -> Result<Cow<'_, str>, Error> {
        if self.is_xml() {
            return Ok(json::from_xml(self.xml(bounds)?.root())?.into());
        }
        match self.text()? {
            text if text.trim_start().is_empty() => Err(Error::new("the document is empty")),
            text => Ok(text.into()),
        }
    }

    /// A repeated element is two levels of JSON.
    pub(super) fn json_depth(&self, bounds: Bounds) -> usize {
        if self.is_xml() { bounds.depth * 2 + 1 } else { bounds.depth }
    }

    /// What a script gets as `payload`, in JSON: the document, or its text if it is neither XML nor JSON.
    pub(super) fn for_script(&self, bounds: Bounds) -> Result<Cow<'_, str>, Error> {
        let text = self.text()?;
        if self.is_xml() {
            return self.unchecked_json(bounds);
        }
        match json::check(text, bounds.depth) {
            Ok(()) => Ok(text.into()),
            Err(json::Error::Syntax(_)) if !self.media_type.contains("json") => {
                Ok(serde_json::Value::from(text).to_string().into())
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn value(&self, bounds: Bounds) -> Result<&serde_json::Value, Error> {
        form(&self.value, || Ok(self.json(bounds)?.to_value()?))
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn media_type(&self) -> &str {
        &self.media_type
    }

    pub(super) fn text(&self) -> Result<&str, Error> {
        if let Ok(text) = str::from_utf8(&self.bytes) {
            return Ok(text.trim_start_matches('\u{feff}'));
        }
        let decode = || {
            let media_type = self.media_type.parse::<mime::Mime>().ok();
            let charset = media_type.as_ref().and_then(|media_type| media_type.get_param(mime::CHARSET));
            Ok(xml::decode(&self.bytes, charset.map(|charset| charset.as_str()))?.into_owned())
        };
        form(&self.decoded, decode).map(String::as_str)
    }
}

fn form<T>(form: &Form<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    form.get_or_init(make).as_ref().map_err(Clone::clone)
}
