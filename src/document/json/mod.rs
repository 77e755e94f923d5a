//! JSON, with every digit of its numbers.

mod from_xml;
mod to_xml;
mod write;
mod zero;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use jaq_json::Val;
use serde::de::IgnoredAny;

pub use self::from_xml::from_xml;
pub use self::to_xml::{backslashed, xml_forbids};
pub(super) use self::write::Written;
pub(super) use self::zero::negative_zero;

/// Marks in XML what only JSON can say.
const NAMESPACE: &str = "urn:jobgate:json";
/// Whatever the configuration allows: each level takes a frame of the stack.
const DEEPEST: usize = 1_000;
/// The time to read an integer grows with the square of its length.
const MOST_DIGITS: usize = 4_096;
/// Indentation multiplies the size of a deep document.
const PRETTY_GROWTH: usize = 16;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the text is not UTF-8, nor UTF-16 with a byte-order mark")]
    Encoding,
    #[error("not valid JSON: {0}")]
    Syntax(String),
    #[error("the JSON is nested more than {0} levels deep")]
    Depth(usize),
    #[error("the JSON has a number of more than {MOST_DIGITS} digits")]
    Digits,
    #[error("the result is larger than {0} bytes")]
    Size(usize),
    #[error("line {line}: `{text}` is not of the JSON type `{kind}`")]
    Type { line: u32, text: String, kind: String },
}

/// A parsed document. Clones share it.
#[derive(Clone, Debug)]
pub struct Json(pub(super) Val);

impl Json {
    pub fn parse(text: &str, depth: usize) -> Result<Self, Error> {
        check(text, depth)?;
        let marked = zero::marked(text);
        let mut value = jaq_json::read::parse_single(marked.as_bytes()).map_err(syntax)?;
        if marked.len() != text.len() {
            zero::unmark(&mut value);
        }
        Ok(Self(value))
    }

    pub fn to_value(&self) -> Result<serde_json::Value, Error> {
        serde_json::to_value(Written(&self.0)).map_err(syntax)
    }
}

/// The text without its byte-order mark.
pub fn to_utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).ok_or(Error::Encoding)
}

pub fn parse(bytes: &[u8], depth: usize) -> Result<serde_json::Value, Error> {
    Json::parse(&to_utf8(bytes)?, depth)?.to_value()
}

/// Indented as jq does it.
pub fn pretty(bytes: &[u8], depth: usize) -> Result<String, Error> {
    let json = Json::parse(&to_utf8(bytes)?, depth)?;
    Written(&json.0).pretty(bytes.len().max(1 << 20) * PRETTY_GROWTH)
}

/// Says whether the text is strict JSON within the limits, and builds nothing.
pub fn check(text: &str, depth: usize) -> Result<(), Error> {
    check_limits(text.as_bytes(), depth.min(DEEPEST))?;
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(syntax)
}

fn check_limits(mut rest: &[u8], deepest: usize) -> Result<(), Error> {
    let (mut depth, mut digits) = (0_usize, 0);
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        digits = if byte.is_ascii_digit() { digits + 1 } else { 0 };
        match byte {
            b'"' => rest = after_string(rest),
            b'[' | b'{' if depth == deepest => return Err(Error::Depth(deepest)),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ if digits > MOST_DIGITS => return Err(Error::Digits),
            _ => {}
        }
    }
    Ok(())
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

fn syntax(error: impl ToString) -> Error {
    Error::Syntax(error.to_string())
}
