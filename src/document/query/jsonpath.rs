//! JSONPath, as RFC 9535 defines it.

use serde_json::Value;
use serde_json_path::JsonPath;

use super::matches::Collector;
use super::{Error, Match};

const DEEPEST: usize = 12;
/// The parser backtracks, and reads what stands in a selector or a function's arguments up to this many times.
const READINGS: usize = 3;
/// In characters: at most a few tenths of a second.
const MOST_READ: usize = 2 << 20;

pub struct Program {
    path: JsonPath,
    /// It visits each value at most once for each level above it.
    pub is_bounded: bool,
}

impl Program {
    pub fn compile(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        check_nesting(text)?;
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

fn check_nesting(text: &str) -> Result<(), Error> {
    // How often the parser may read a character inside each of the brackets that are open.
    let mut open = Vec::new();
    let (mut read, mut quote, mut previous) = (0, None, ' ');
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let readings = open.last().copied().unwrap_or(1);
        match (quote, character) {
            (Some(_), '\\') => _ = characters.next(),
            (Some(open), _) if character == open => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '(') if !previous.is_ascii_alphanumeric() => open.push(readings),
            (None, '[' | '(') => open.push(readings * READINGS),
            (None, ']' | ')') => _ = open.pop(),
            _ => {}
        }
        (read, previous) = (read + readings, character);
        if open.len() > DEEPEST {
            return Err(Error::new(format_args!("brackets are nested more than {DEEPEST} levels deep")));
        }
        if read > MOST_READ {
            return Err(Error::new(
                "filters and functions are nested too deeply for an expression this long",
            ));
        }
    }
    Ok(())
}
