//! A quick first reading that refuses what would cost libxml2 too much time or stack.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Error, ErrorKind};

/// No tree is deeper than this, whatever the limits say, so that walking one recursively is safe.
pub(super) const MAX_DEPTH: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Levels of elements.
    pub depth: usize,
    /// On one element.
    pub attributes: usize,
    /// Declarations in scope at one element.
    pub namespaces: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 200, attributes: 256, namespaces: 256 }
    }
}

impl Limits {
    /// For text that we, or the operator's stylesheets, have written.
    pub const WIDEST: Self = Self { depth: MAX_DEPTH, attributes: 10_000, namespaces: 10_000 };
}

/// Of a malformed text, libxml2 gets what has been checked and this much more, since it words errors better.
const PAST_THE_ERROR: usize = 256;

pub(super) enum Checked<'a> {
    Sound,
    /// The part that libxml2 may read, and quick-xml's own error.
    Malformed(&'a str, Error),
}

pub(super) fn check<'a>(text: &'a str, limits: &Limits) -> Result<Checked<'a>, Error> {
    let limits = Limits { depth: limits.depth.min(MAX_DEPTH), ..*limits };
    let bytes = text.as_bytes();
    // libxml2 would take it for the end of the text, or for a sign of UTF-16.
    if let Some(at) = memchr::memchr(0, bytes) {
        return Err(Error::new(ErrorKind::Syntax, "XML cannot hold a NUL character").after(&bytes[..at]));
    }
    let mut reader = Reader::from_str(text);
    let Err(error) = read_all(&mut reader, &limits) else { return Ok(Checked::Sound) };
    let offset = |position: u64| usize::try_from(position).unwrap_or(usize::MAX).min(text.len());
    let error = error.after(&bytes[..offset(reader.buffer_position())]);
    match (error.kind, reader.error_position()) {
        (ErrorKind::Syntax, position) if position > 0 || text.len() < PAST_THE_ERROR => Ok(
            Checked::Malformed(&text[..text.floor_char_boundary(offset(position) + PAST_THE_ERROR)], error),
        ),
        _ => Err(error),
    }
}

fn read_all(reader: &mut Reader<&[u8]>, limits: &Limits) -> Result<(), Error> {
    // For each open element, the number of namespaces in scope.
    let mut open = Vec::new();
    loop {
        match reader.read_event().map_err(|error| Error::new(ErrorKind::Syntax, error.to_string()))? {
            Event::Start(tag) => open.push(check_element(&tag, &open, limits)?),
            Event::Empty(tag) => _ = check_element(&tag, &open, limits)?,
            Event::End(_) => _ = open.pop(),
            Event::DocType(_) => {
                return Err(Error::new(ErrorKind::Refused, "a DOCTYPE is not allowed; remove it"));
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

fn check_element(tag: &BytesStart, open: &[usize], limits: &Limits) -> Result<usize, Error> {
    let over = |cause| Err(Error::new(ErrorKind::Limit, cause));
    if open.len() >= limits.depth {
        return over(format!("elements are nested more than {} levels deep", limits.depth));
    }
    let mut namespaces = open.last().copied().unwrap_or(0);
    let mut attributes = 0;
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| {
            Error::new(ErrorKind::Syntax, format!("bad attribute in `{}`: {error}", tag.name().0))
        })?;
        match attribute.key.as_namespace_binding() {
            Some(_) => namespaces += 1,
            None => attributes += 1,
        }
        if attributes > limits.attributes {
            return over(format!("an element has more than {} attributes", limits.attributes));
        }
        if namespaces > limits.namespaces {
            return over(format!("more than {} namespaces are declared at one element", limits.namespaces));
        }
    }
    Ok(namespaces)
}
