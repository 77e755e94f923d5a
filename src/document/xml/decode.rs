//! From a document's bytes to its text. The parsers only ever see UTF-8.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::events::{BytesDecl, BytesStart};

use super::{Error, ErrorKind};

/// As RFC 7303 has it, a byte order mark decides, then the media type's `charset`, then the declaration.
pub fn decode<'a>(bytes: &'a [u8], charset: Option<&str>) -> Result<Cow<'a, str>, Error> {
    let (encoding, mark) = match (Encoding::for_bom(bytes), bytes) {
        (Some(marked), _) => marked,
        (None, [1..=255, 0, ..]) => (UTF_16LE, 0),
        (None, [0, 1..=255, ..]) => (UTF_16BE, 0),
        (None, _) => (charset.map_or_else(|| declared_encoding(bytes), by_label)?, 0),
    };
    let bytes = &bytes[mark..];
    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
        let cause = format!(
            "the text is not valid {0}; save it as {0}, or name its encoding in the XML declaration and in \
             any `charset`",
            encoding.name()
        );
        let error = Error::new(ErrorKind::Syntax, cause);
        if encoding == UTF_8 { error.after(&bytes[..Encoding::utf8_valid_up_to(bytes)]) } else { error }
    })
}

/// UTF-8, if the document declares none.
pub fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding, Error> {
    let content = declaration(bytes).and_then(|at| str::from_utf8(&bytes[at.start + 2..at.end - 2]).ok());
    let Some(content) = content else { return Ok(UTF_8) };
    match BytesDecl::from_start(BytesStart::from_content(content, 3)).encoding() {
        None => Ok(UTF_8),
        Some(Ok(label)) => by_label(&label),
        Some(Err(error)) => Err(Error::new(ErrorKind::Syntax, format!("bad XML declaration: {error}"))),
    }
}

/// The bytes are known not to be UTF-16 by now. .NET declares it all the same for text that it sends as UTF-8.
fn by_label(label: &str) -> Result<&'static Encoding, Error> {
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding).ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, format!("the encoding `{label}` is not known; use UTF-8"))
    })
}

/// Where the XML declaration stands. Blank lines may precede it.
fn declaration(bytes: &[u8]) -> Option<Range<usize>> {
    let rest = bytes.trim_ascii_start();
    if !rest.strip_prefix(b"<?xml")?.first()?.is_ascii_whitespace() {
        return None;
    }
    let start = bytes.len() - rest.len();
    let close = memchr::memchr(b'>', rest).filter(|&close| rest[close - 1] == b'?')?;
    Some(start..start + close + 1)
}

/// Drops the declaration, whose encoding no longer holds. Every line keeps its number.
pub(super) fn without_declaration(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    let Some(declaration) = declaration(text.as_bytes()) else { return Cow::Borrowed(text) };
    let (head, rest) = text.split_at(declaration.end);
    match memchr::memchr_iter(b'\n', head.as_bytes()).count() {
        0 => Cow::Borrowed(rest),
        breaks => Cow::Owned("\n".repeat(breaks) + rest),
    }
}
