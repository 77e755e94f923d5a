//! JobScheduler's replacement of `$NAME` and `${any name}`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The last alternative keeps everything after an unclosed `${` as it is written.
static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\\\$|\$\{\}|\$\{(?<braced>[^}]+)\}|\$(?<bare>[A-Za-z][A-Za-z0-9_]*)|(?<unclosed>\$\{.*)")
        .expect("the pattern is valid")
});

pub fn replace(text: &str, mut value_of: impl FnMut(&str) -> String) -> Cow<'_, str> {
    if !text.contains('$') {
        return Cow::Borrowed(text);
    }
    VARIABLE.replace_all(text, |found: &Captures<'_>| match found.name("braced").or(found.name("bare")) {
        Some(name) => value_of(name.as_str()),
        None => found.name("unclosed").map_or("$", |rest| rest.as_str()).to_owned(),
    })
}
