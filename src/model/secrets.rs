//! Takes secret values out of text that is about to be shown or kept.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use bytes::Bytes;
use foldhash::HashSet;
use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::params::MASK;

/// For up to this many spellings, a pass for each is quicker than building an automaton.
const FEW: usize = 24;
/// An automaton takes many times the memory of its patterns, so a longer one has a pass of its own.
const LONGEST_PATTERN: usize = 4 << 10;

/// Secret values, each also in the spellings that it has inside JSON, XML and a URL. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Option<Arc<Known>>);

#[derive(Clone, Default)]
struct Known {
    values: HashSet<String>,
    /// Made for the first search after a change.
    finder: OnceLock<Finder>,
}

#[derive(Clone)]
struct Finder {
    together: Option<AhoCorasick>,
    singly: Vec<String>,
}

impl Finder {
    fn new(values: &HashSet<String>) -> Self {
        let spellings: HashSet<String> = values.iter().flat_map(|value| spellings(value)).collect();
        let (short, mut singly): (Vec<_>, Vec<_>) =
            spellings.into_iter().partition(|spelling| spelling.len() <= LONGEST_PATTERN);
        let together = if short.len() > FEW { AhoCorasick::new(&short).ok() } else { None };
        if together.is_none() {
            singly.extend(short);
        }
        Self { together, singly }
    }

    /// In no order, and with those that overlap.
    fn places<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let together = self.together.iter().flat_map(move |automaton| automaton.find_overlapping_iter(text));
        let fitting = self.singly.iter().filter(move |spelling| spelling.len() <= text.len());
        let singly = fitting.flat_map(move |spelling| {
            memmem::find_iter(text, spelling).map(move |at| at..at + spelling.len())
        });
        together.map(|found| found.range()).chain(singly)
    }
}

/// JSON comes twice, for a document that is quoted in another: an echoed request, or an extracted value.
fn spellings(secret: &str) -> Vec<String> {
    let mut spellings = vec![secret.to_owned()];
    if secret.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return spellings;
    }
    for json in json_spellings(secret) {
        spellings.extend(json_spellings(&json));
        spellings.push(json);
    }
    spellings.extend([
        quick_xml::escape::escape(secret).into_owned(),
        quick_xml::escape::partial_escape(secret).into_owned(),
        utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
        form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
    ]);
    spellings
}

/// With the fewest escapes; in ASCII, as Python writes it; and with `\/` too, as PHP does.
fn json_spellings(text: &str) -> [String; 3] {
    let quoted = serde_json::Value::from(text).to_string();
    let plain = quoted[1..quoted.len() - 1].to_owned();
    let mut ascii = String::new();
    for unit in plain.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    [plain, ascii.replace('/', "\\/"), ascii]
}

/// Makes one of neighbours that overlap, so that no secret leaves a part of another readable.
fn joined(places: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined = Vec::<Range<usize>>::new();
    for place in places {
        match joined.last_mut() {
            Some(last) if place.start < last.end && last.start < place.end => {
                *last = last.start.min(place.start)..last.end.max(place.end);
            }
            _ => joined.push(place),
        }
    }
    joined
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        if secret.is_empty() || self.0.as_ref().is_some_and(|known| known.values.contains(secret)) {
            return;
        }
        let known = Arc::make_mut(self.0.get_or_insert_default());
        known.values.insert(secret.to_owned());
        known.finder.take();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|known| &known.values).map(String::as_str)
    }

    fn finder(&self) -> Option<&Finder> {
        self.0.as_ref().map(|known| known.finder.get_or_init(|| Finder::new(&known.values)))
    }

    pub fn occur_in(&self, text: &[u8]) -> bool {
        self.finder().is_some_and(|finder| finder.places(text).next().is_some())
    }

    pub fn is_in(secret: &str, text: &[u8]) -> bool {
        Self::from_iter([secret]).occur_in(text)
    }

    pub fn mask(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.masked(text.as_bytes()) {
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    pub fn mask_bytes(&self, bytes: &mut Bytes) {
        if let Cow::Owned(masked) = self.masked(bytes) {
            *bytes = masked.into();
        }
    }

    pub fn masked<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut places = self.finder().map(|finder| joined(finder.places(text))).unwrap_or_default();
        if places.is_empty() {
            return Cow::Borrowed(text);
        }
        places.sort_by_key(|place| place.start);
        let (mut masked, mut copied) = (Vec::with_capacity(text.len()), 0);
        for place in joined(places) {
            masked.extend_from_slice(&text[copied..place.start]);
            masked.extend_from_slice(MASK.as_bytes());
            copied = place.end;
        }
        masked.extend_from_slice(&text[copied..]);
        Cow::Owned(masked)
    }
}

impl<'a> FromIterator<&'a str> for Secrets {
    fn from_iter<I: IntoIterator<Item = &'a str>>(values: I) -> Self {
        let mut secrets = Self::default();
        values.into_iter().for_each(|value| secrets.add(value));
        secrets
    }
}
