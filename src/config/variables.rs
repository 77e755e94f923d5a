//! JobScheduler's replacement of `$NAME` and `${any name}`.

use std::borrow::Cow;
use std::env;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Code, Element};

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

impl<'a> Element<'a> {
    /// With `$NAME` replaced from the environment, unless a caller wrote it.
    pub fn expanded(&self, name: &'static str) -> Option<Cow<'a, str>> {
        let text = self.text(name)?;
        if self.is_from_caller() {
            return Some(Cow::Borrowed(text));
        }
        // The name is left out, since it may be a part of a password that has a `$` in it.
        Some(replace(text, |variable| {
            env::var(variable).unwrap_or_else(|_| {
                let cause =
                    format!("`{name}` on <{}> uses an environment variable that is not set", self.name());
                self.warning(Code::Missing, format!("{cause}; set it, or write `\\$` for a plain `$`"));
                String::new()
            })
        }))
    }

    /// For a path, which would lead somewhere else with a part left out. The error says what is missing.
    pub fn expanded_path(&self, name: &'static str) -> Option<Result<String, String>> {
        let mut unset = None;
        let path = replace(self.text(name)?, |variable| {
            env::var(variable).unwrap_or_else(|_| {
                unset =
                    Some(format!("`{name}` uses the environment variable `{variable}`, which is not set"));
                String::new()
            })
        });
        Some(match (unset, path.trim()) {
            (Some(cause), _) => Err(format!("{cause}; set it, or write `\\$` for a plain `$`")),
            (None, "") => Err(format!("`{name}` is empty once its variables are replaced; give them values")),
            (None, path) => Ok(path.to_owned()),
        })
    }

    /// The path of a folder, before it is looked up.
    pub fn folder_path(&self, name: &'static str) -> Option<String> {
        self.expanded_path(name)?.map_err(|text| self.error(Code::Missing, text)).ok()
    }
}
