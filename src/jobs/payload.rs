//! Makes a payload of what a program or script has returned.

use serde::de::IgnoredAny;

use crate::document::xml::Document;
use crate::model::contents::Payload;
use crate::model::settings::Limits;

const BOM: &str = "\u{feff}";

/// A program names no media type, so the content decides. Nothing at all is no payload.
pub fn payload_of(bytes: Vec<u8>, limits: &Limits) -> Option<Payload> {
    let unmarked = bytes.strip_prefix(BOM.as_bytes()).unwrap_or(&bytes);
    let first = unmarked.trim_ascii_start().first();
    let text = str::from_utf8(unmarked).ok();
    if let Some(b'{' | b'[') = first
        && text.is_some_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
    {
        return Some(Payload::json(unmarked.to_vec()));
    }
    // The two high bytes start a byte-order mark of UTF-16.
    if let Some(b'<' | 0xfe | 0xff) = first
        && let Ok(document) = Document::parse(&bytes, None, &limits.xml())
    {
        return Some(Payload::xml(document.root().to_xml()));
    }
    let is_text = text.is_some_and(|text| !text.contains('\0'));
    let media_type = if is_text { "text/plain; charset=utf-8" } else { "application/octet-stream" };
    (!bytes.is_empty()).then(|| Payload::new(media_type, bytes))
}
