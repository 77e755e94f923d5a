//! Where payloads and limits meet queries.

use super::contents::Payload;
use super::settings::Limits;
use crate::document::query::{Bounds, Document, Input};

impl Payload {
    pub fn to_input(&self) -> Input {
        Input::new(self.bytes.clone(), &self.media_type)
    }
}

impl From<Document> for Payload {
    fn from(document: Document) -> Self {
        Self::new(document.media_type, document.bytes)
    }
}

impl Limits {
    pub fn bounds(&self) -> Bounds {
        Bounds::new(self.depth, self.body_bytes)
    }
}
