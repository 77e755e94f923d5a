//! A quick first reading that refuses what would cost libxml2 too much time, memory or stack.

use foldhash::HashSet;
use quick_xml::Reader;
use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};

use super::{Error, ErrorKind};

/// No tree is deeper than this, whatever the limits say, so that walking one recursively is safe.
pub(super) const MAX_DEPTH: usize = 1000;
/// Of a namespace's prefix and name together. They are compared at each use, and copied with each cutting.
pub(super) const MAX_NAMESPACE_BYTES: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Levels of elements.
    pub depth: usize,
    /// On one element.
    pub attributes: usize,
    /// Declarations in scope at one element.
    pub namespaces: usize,
    /// Each takes some 130 bytes in a tree, however short its text. An attribute is two.
    pub nodes: usize,
    /// Different ones, in which `xml:id` values are counted. Past some 100,000, libxml2's tables stop growing.
    pub names: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 200, attributes: 256, namespaces: 256, nodes: 4 << 20, names: 100_000 }
    }
}

impl Limits {
    /// For text that we, or the operator's stylesheets, have written.
    pub const WIDEST: Self = Self {
        depth: MAX_DEPTH,
        attributes: 10_000,
        namespaces: 10_000,
        nodes: usize::MAX,
        names: usize::MAX,
    };

    /// Whether a text of this length has room for too many nodes or names.
    pub(super) fn need_counting(&self, length: usize) -> bool {
        length / 2 > self.nodes || length / "<a/>".len() > self.names
    }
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
    // libxml2 would report each `--` in a comment, with a copy of all that came before it.
    reader.config_mut().check_comments = true;
    let Err(error) = Tally::new(text, limits).read_all(&mut reader) else { return Ok(Checked::Sound) };
    let offset = |position: u64| usize::try_from(position).unwrap_or(usize::MAX).min(text.len());
    let error = error.after(&bytes[..offset(reader.buffer_position())]);
    match (error.kind, reader.error_position()) {
        (ErrorKind::Syntax, position) if position > 0 || text.len() < PAST_THE_ERROR => Ok(
            Checked::Malformed(&text[..text.floor_char_boundary(offset(position) + PAST_THE_ERROR)], error),
        ),
        _ => Err(error),
    }
}

/// What has been read so far.
struct Tally<'a> {
    source: &'a str,
    limits: Limits,
    /// For each open element, the number of namespaces in scope.
    open: Vec<usize>,
    nodes: usize,
    names: HashSet<&'a str>,
}

impl<'a> Tally<'a> {
    fn new(source: &'a str, limits: Limits) -> Self {
        Self { source, limits, open: Vec::new(), nodes: 0, names: HashSet::default() }
    }

    fn read_all(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), Error> {
        let mut is_in_text = false;
        loop {
            let event =
                reader.read_event().map_err(|error| Error::new(ErrorKind::Syntax, error.to_string()))?;
            let is_text = matches!(event, Event::Text(_) | Event::CData(_) | Event::GeneralRef(_));
            let is_new_node = !(matches!(event, Event::End(_) | Event::Eof) || is_text && is_in_text);
            is_in_text = is_text;
            self.count_nodes(usize::from(is_new_node))?;
            match &event {
                Event::Start(tag) => self.element(tag).map(|namespaces| self.open.push(namespaces))?,
                Event::Empty(tag) => _ = self.element(tag)?,
                Event::End(_) => _ = self.open.pop(),
                Event::PI(instruction) => self.count_name(instruction.target())?,
                Event::DocType(_) => {
                    return Err(Error::new(ErrorKind::Refused, "a DOCTYPE is not allowed; remove it"));
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// Returns the number of namespaces in scope.
    fn element(&mut self, tag: &BytesStart) -> Result<usize, Error> {
        let limits = self.limits;
        if self.open.len() >= limits.depth {
            return over(format!("elements are nested more than {} levels deep", limits.depth));
        }
        self.count_name(tag.name().0)?;
        let mut namespaces = self.open.last().copied().unwrap_or(0);
        let mut attributes = 0;
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| {
                Error::new(ErrorKind::Syntax, format!("bad attribute in `{:.80}`: {error}", tag.name().0))
            })?;
            match attribute.key.as_namespace_binding() {
                Some(_) => namespaces += 1,
                None => attributes += 1,
            }
            if attributes > limits.attributes {
                return over(format!("an element has more than {} attributes", limits.attributes));
            }
            if namespaces > limits.namespaces {
                return over(format!(
                    "more than {} namespaces are declared at one element",
                    limits.namespaces
                ));
            }
            self.attribute(&attribute)?;
        }
        Ok(namespaces)
    }

    fn attribute(&mut self, attribute: &Attribute) -> Result<(), Error> {
        let (name, value) = (attribute.key.0, &*attribute.value);
        let is_namespace = attribute.key.as_namespace_binding().is_some();
        if is_namespace && name.len().saturating_sub("xmlns:".len()) + value.len() > MAX_NAMESPACE_BYTES {
            return over(format!("a namespace and its prefix take more than {MAX_NAMESPACE_BYTES} bytes"));
        }
        if is_namespace || name == "xml:id" {
            self.count_name(value)?;
        }
        self.count_name(name)?;
        self.count_nodes(2)
    }

    fn count_nodes(&mut self, more: usize) -> Result<(), Error> {
        self.nodes += more;
        if self.nodes > self.limits.nodes {
            return over(format!("the document has more than {} nodes", self.limits.nodes));
        }
        Ok(())
    }

    /// `name` is a part of the source, though its event lends it for less long.
    fn count_name(&mut self, name: &str) -> Result<(), Error> {
        let start = name.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if self.limits.need_counting(self.source.len()) {
            self.names.extend(self.source.get(start..).and_then(|rest| rest.get(..name.len())));
        }
        if self.names.len() > self.limits.names {
            return over(format!("the document has more than {} different names", self.limits.names));
        }
        Ok(())
    }
}

fn over<T>(cause: String) -> Result<T, Error> {
    Err(Error::new(ErrorKind::Limit, cause))
}
