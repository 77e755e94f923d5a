//! JSONPath, as RFC 9535 defines it.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::matches::Collector;
use super::{Error, Match};

/// The parser's time doubles with each level.
const DEEPEST: usize = 12;

pub struct Program {
    path: JsonPath,
    /// It visits each value at most once for each level above it.
    pub is_bounded: bool,
}

impl Program {
    pub fn compile(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        if nesting(text) > DEEPEST {
            return Err(Error::new(format_args!("brackets are nested more than {DEEPEST} levels deep")));
        }
        let path = JsonPath::parse(text).map_err(|error| {
            let hint = if text.starts_with('$') { "" } else { "; a JSONPath begins with `$`" };
            Error::new(format_args!("{error}{hint}"))
        })?;
        // Unions, second descents, ways back to the root and patterns multiply the work. One of these signs
        // inside a string only costs a child process.
        let multiplies = text.matches("..").count() > 1
            || text.matches('$').count() > 1
            || [",", "match", "search"].iter().any(|sign| text.contains(sign));
        Ok(Self { path, is_bounded: !multiplies && text.len() <= super::jq::LONGEST_IN_PROCESS })
    }

    pub fn run(&self, input: &Value, found: &mut Collector) -> Result<(), Error> {
        self.path.query(input).into_iter().try_for_each(|value| {
            found.push(match value {
                Value::String(text) => Match::Text(text.clone()),
                other => Match::Json(other.to_string()),
            })
        })
    }
}

fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest, mut quote) = (0_usize, 0, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(_), '\\') => _ = characters.next(),
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '[' | '(') => depth += 1,
            (None, ']' | ')') => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
