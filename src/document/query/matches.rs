//! What a query finds.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::document::json::{self, Json, Written};
use crate::document::xml::{Item, Kind, Node};

/// Counted for each match besides its text, so that empty ones are bounded too.
const MATCH_OVERHEAD: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Match {
    Text(String),
    /// On one line.
    Json(String),
    /// `text` is set if the element holds no elements.
    Element {
        xml: String,
        text: Option<String>,
    },
}

/// A match, ready to be a payload.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Match {
    pub fn into_text(self) -> String {
        match self {
            Self::Text(text) | Self::Json(text) => text,
            Self::Element { xml, text } => text.unwrap_or(xml),
        }
    }

    /// As text, with JSON indented where that does not make it unreasonably large.
    pub fn into_pretty_text(self, depth: usize) -> String {
        match self {
            Self::Json(text) if text.starts_with(['[', '{']) => {
                json::pretty(text.as_bytes(), depth).unwrap_or(text)
            }
            other => other.into_text(),
        }
    }

    pub fn media_type(&self) -> &'static str {
        match self {
            Self::Text(_) => "text/plain; charset=utf-8",
            Self::Json(_) => "application/json",
            Self::Element { .. } => "application/xml",
        }
    }

    pub fn into_document(self) -> Document {
        let media_type = self.media_type();
        let (Self::Text(text) | Self::Json(text) | Self::Element { xml: text, .. }) = self;
        Document { media_type, bytes: text.into_bytes() }
    }

    pub fn to_json(&self) -> String {
        match self {
            Self::Json(json) => json.clone(),
            other => serde_json::Value::from(other.clone().into_text()).to_string(),
        }
    }

    /// The items, if it is a JSON array.
    pub fn items(&self, depth: usize) -> Option<Vec<Self>> {
        let Self::Json(text) = self else { return None };
        let Json(jaq_json::Val::Arr(items)) = Json::parse(text, depth).ok()? else { return None };
        items.iter().map(|item| Self::of_json(item, usize::MAX).ok()).collect()
    }

    pub(super) fn of_json(value: &jaq_json::Val, limit: usize) -> Result<Self, json::Error> {
        match value {
            jaq_json::Val::TStr(text) => Ok(Self::Text(String::from_utf8_lossy(text).into_owned())),
            _ => Written(value).compact(limit).map(Self::Json),
        }
    }

    pub fn size(&self) -> usize {
        let (Self::Text(text) | Self::Json(text) | Self::Element { xml: text, .. }) = self;
        text.len()
    }
}

impl From<Node<'_>> for Match {
    fn from(node: Node<'_>) -> Self {
        match (node.kind(), node.children().next()) {
            (Kind::Document, Some(root)) => Self::Element { xml: root.to_xml(), text: None },
            (Kind::Element, child) => {
                Self::Element { xml: node.to_xml(), text: child.is_none().then(|| node.text().into_owned()) }
            }
            _ => Self::Text(node.text().into_owned()),
        }
    }
}

impl From<Item> for Match {
    fn from(item: Item) -> Self {
        if item.is_element { Self::Element { xml: item.text, text: None } } else { Self::Text(item.text) }
    }
}

/// Gathers matches up to a size.
pub(super) struct Collector {
    matches: Vec<Match>,
    bytes: usize,
    pub limit: usize,
}

impl Collector {
    pub fn new(limit: usize) -> Self {
        Self { matches: Vec::new(), bytes: 0, limit }
    }

    pub fn push(&mut self, found: Match) -> Result<(), Error> {
        self.bytes += found.size();
        if self.bytes > self.limit {
            return Err(json::Error::Size(self.limit).into());
        }
        self.bytes += MATCH_OVERHEAD;
        self.matches.push(found);
        Ok(())
    }

    /// A script's result as JSON. Nothing and `null` are no match.
    pub fn push_result(&mut self, result: &str, depth: usize) -> Result<(), Error> {
        if matches!(result.trim(), "" | "null") {
            return Ok(());
        }
        self.push(Match::of_json(&Json::parse(result, depth)?.0, self.limit)?)
    }

    pub fn finish(self) -> Vec<Match> {
        self.matches
    }
}
