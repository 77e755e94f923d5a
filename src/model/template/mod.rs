//! Text with `${name}` in it: parsed at load, and filled once when a step runs.

mod landing;

use std::borrow::Cow;
use std::fmt;

pub use self::landing::Landing;
use self::landing::{Surroundings, Writer};
use super::params::Param;
use super::task::Failure;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    holes: Vec<Hole>,
    /// The text after the last hole.
    tail: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Hole {
    before: String,
    name: String,
    surroundings: Surroundings,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SyntaxError {
    #[error("a `${{` is not closed; add `}}`, or write `$${{` for the characters themselves")]
    Unclosed,
    #[error("`${{}}` names nothing; put a name inside, or write `$${{` for the characters themselves")]
    Nameless,
}

/// What a name stands for.
#[derive(Clone)]
pub struct Value<'a> {
    pub text: Cow<'a, str>,
    pub secret: bool,
    /// A caller or another service may have chosen it, so it is escaped wherever it lands.
    pub from_order: bool,
}

impl<'a> Value<'a> {
    pub fn configured(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), secret: false, from_order: false }
    }

    pub fn of_order(text: impl Into<Cow<'a, str>>) -> Self {
        Self { from_order: true, ..Self::configured(text) }
    }

    pub fn of_param(param: &'a Param, from_order: bool) -> Self {
        Self { text: Cow::Borrowed(&param.value), secret: param.secret, from_order }
    }
}

#[derive(Clone, Default)]
pub struct Filled {
    pub text: String,
    /// The secrets that went into it, as they are spelt there.
    pub secrets: Vec<String>,
    /// In a URL, the order had a say in the scheme, host or port.
    pub host_from_order: bool,
}

impl Filled {
    pub fn is_secret(&self) -> bool {
        !self.secrets.is_empty()
    }
}

impl Template {
    /// `$${` stands for `${`. Any other `$` stands for itself.
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut template = Self::default();
        let mut surroundings = Surroundings::default();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            template.tail.push_str(before);
            if before.ends_with('$') {
                template.tail.push('{');
                rest = after;
                continue;
            }
            let (name, after) = after.split_once('}').ok_or(SyntaxError::Unclosed)?;
            let name = checked_name(name)?;
            let before = std::mem::take(&mut template.tail);
            surroundings.pass(&before);
            template.holes.push(Hole { before, name, surroundings });
            rest = after;
        }
        template.tail.push_str(rest);
        Ok(template)
    }

    /// Text in which nothing is filled.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { holes: Vec::new(), tail: text.into() }
    }

    /// The text, if it has no `${name}` and so can be checked at load.
    pub fn as_literal(&self) -> Option<&str> {
        self.holes.is_empty().then_some(&self.tail)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.holes.iter().map(|hole| hole.name.as_str())
    }

    /// A value is never searched for `${` again.
    pub fn fill<'v>(
        &self,
        landing: Landing,
        value_of: impl Fn(&str) -> Option<Value<'v>>,
    ) -> Result<Filled, Failure> {
        let mut writer = Writer::new(landing);
        for hole in &self.holes {
            let value = value_of(&hole.name).ok_or_else(|| unknown(&hole.name))?;
            writer.text(&hole.before);
            writer.value(&hole.name, &value, hole.surroundings)?;
        }
        writer.text(&self.tail);
        writer.finish()
    }
}

/// As it was written.
impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hole in &self.holes {
            write!(formatter, "{}${{{}}}", hole.before.replace("${", "$${"), hole.name)?;
        }
        formatter.write_str(&self.tail.replace("${", "$${"))
    }
}

fn checked_name(name: &str) -> Result<String, SyntaxError> {
    match name.trim() {
        "" => Err(SyntaxError::Nameless),
        // The brace that was found belongs to something else, such as a JSON object.
        name if name.contains(['{', '"', '<', '\n']) => Err(SyntaxError::Unclosed),
        name => Ok(name.to_owned()),
    }
}

fn unknown(name: &str) -> Failure {
    let cause = match name.split_once('.') {
        Some(("env", _)) => "the gateway's environment has no such variable",
        Some(("order", _)) => "an order has id, parent, job_chain, state, status, error, title and dir",
        _ => "no parameter has that name",
    };
    Failure::new("JOBGATE-TEMPLATE", format_args!("${{{name}}} has no value: {cause}"))
}
