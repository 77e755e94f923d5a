//! One face for all expression languages: compiled at load, and bounded when it runs.
//!
//! An expression runs in this process only if its work is known to be bounded. Any other runs in a child
//! process, whose death is only that query's failure.

mod child;
mod evaluator;
mod groovy;
mod input;
mod instructions;
mod javascript;
mod jq;
mod jsonpath;
mod matches;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::evaluator::serve_parent;
pub use self::input::Input;
pub use self::instructions::{Instructions, Redirect};
use self::matches::Collector;
pub use self::matches::{Document, Match};
use super::{Sandbox, json, offload, xml};

const LONGEST_EXPRESSION: usize = 16 << 10;
/// The parsers recurse for each bracket and pipe. Only what they touch of the stack takes memory.
const STACK_PER_BYTE: usize = 16 << 10;
const LEAST_STACK: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    Jq,
    JsonPath,
    XPath,
    XQuery,
    JavaScript,
    Groovy,
}

impl Language {
    pub const ALL: [Self; 6] =
        [Self::Jq, Self::JsonPath, Self::XPath, Self::XQuery, Self::JavaScript, Self::Groovy];

    /// As an attribute or an option is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Jq => "jq",
            Self::JsonPath => "jsonpath",
            Self::XPath => "xpath",
            Self::XQuery => "xquery",
            Self::JavaScript => "javascript",
            Self::Groovy => "groovy",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bounds {
    pub depth: usize,
    /// Of all matches together.
    pub bytes: usize,
    /// Of an expression in a child process.
    pub time: Duration,
}

impl Bounds {
    pub fn new(depth: usize, bytes: usize) -> Self {
        Self { depth, bytes, time: Duration::from_secs(10) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

impl From<json::Error> for Error {
    fn from(error: json::Error) -> Self {
        Self::new(error)
    }
}

impl From<xml::Error> for Error {
    fn from(error: xml::Error) -> Self {
        Self::new(error)
    }
}

#[derive(Clone)]
pub struct Query(Arc<Compiled>);

struct Compiled {
    language: Language,
    /// Without its instructions.
    expression: String,
    instructions: Instructions,
    program: Program,
}

enum Program {
    Jq(jq::Program),
    JsonPath(jsonpath::Program),
    XPath(xml::XPath),
    XQuery(xml::XQuery),
    JavaScript,
    Groovy,
}

impl Query {
    pub fn compile(language: Language, text: &str) -> Result<Self, Error> {
        Self::compile_in(language, text, &[], &Sandbox::default())
    }

    /// XPath and XQuery can use the prefixes, and XQuery can read what the sandbox allows.
    pub fn compile_in(
        language: Language,
        text: &str,
        namespaces: &[(&str, &str)],
        sandbox: &Sandbox,
    ) -> Result<Self, Error> {
        let (mut expression, mut instructions) = (text, Instructions::default());
        let program = match language {
            Language::Jq => Program::Jq(on_large_stack(text, || {
                (expression, instructions) = instructions::split(text)?;
                jq::Program::compile(expression)
            })?),
            Language::JsonPath => {
                Program::JsonPath(on_large_stack(text, || jsonpath::Program::compile(text))?)
            }
            Language::XPath => Program::XPath(xml::XPath::compile(text, namespaces)?),
            Language::XQuery => Program::XQuery(xml::XQuery::compile(text, namespaces, sandbox)?),
            Language::JavaScript => {
                on_large_stack(text, || javascript::check(text).map(|()| Program::JavaScript))?
            }
            Language::Groovy => Program::Groovy,
        };
        Ok(Self(Arc::new(Compiled { language, expression: expression.to_owned(), instructions, program })))
    }

    pub fn language(&self) -> Language {
        self.0.language
    }

    pub fn instructions(&self) -> &Instructions {
        &self.0.instructions
    }

    /// Its work is in proportion to its input, and needs no other process.
    pub fn is_cheap(&self) -> bool {
        self.growth().is_some()
    }

    pub async fn matches(&self, input: &Input, bounds: Bounds) -> Result<Vec<Match>, Error> {
        let work = self.growth().map(|growth| growth.saturating_mul(input.size()));
        let is_affordable = work.is_some_and(|work| work <= bounds.bytes.saturating_mul(2));
        match self.0.program {
            Program::XPath(_) | Program::XQuery(_) => offload(input.size(), || self.run_here(input, bounds)),
            Program::Groovy => groovy::run(&self.0.expression, input, bounds).await,
            _ if is_affordable => offload(work.unwrap_or_default(), || self.run_here(input, bounds)),
            _ => evaluator::ask(self.language(), &self.0.expression, input, bounds).await,
        }
    }

    /// Strings have no quotes.
    pub async fn texts(&self, input: &Input, bounds: Bounds) -> Result<Vec<String>, Error> {
        Ok(self.matches(input, bounds).await?.into_iter().map(Match::into_text).collect())
    }

    pub async fn documents(&self, input: &Input, bounds: Bounds) -> Result<Vec<Document>, Error> {
        let matches = self.matches(input, bounds).await?;
        Ok(matches.into_iter().map(|found| self.quoted(found).into_document()).collect())
    }

    /// The match as this query prints it: jq keeps the quotes of a string, unless told otherwise.
    pub fn quoted(&self, found: Match) -> Match {
        match found {
            Match::Text(text) if self.language() == Language::Jq && !self.instructions().raw => {
                Match::Json(serde_json::Value::from(text).to_string())
            }
            found => found,
        }
    }

    /// At most how many times its input's size the work can be, if that is known.
    fn growth(&self) -> Option<usize> {
        match &self.0.program {
            Program::Jq(program) => program.growth,
            Program::JsonPath(program) => program.is_bounded.then_some(1),
            _ => None,
        }
    }

    fn run_here(&self, input: &Input, bounds: Bounds) -> Result<Vec<Match>, Error> {
        let mut found = Collector::new(bounds.bytes);
        match &self.0.program {
            Program::Jq(program) => program.run(input.json(bounds)?, &mut found)?,
            Program::JsonPath(program) => program.run(input.value(bounds)?, &mut found)?,
            Program::XPath(path) => match path.evaluate(input.xml(bounds)?.top())? {
                xml::Value::Nodes(nodes) => nodes.into_iter().try_for_each(|node| found.push(node.into()))?,
                value => found.push(Match::Text(value.into_string()))?,
            },
            Program::XQuery(query) => {
                query
                    .run(input.xml(bounds)?, &[])?
                    .into_iter()
                    .try_for_each(|item| found.push(item.into()))?;
            }
            Program::JavaScript => javascript::run(&self.0.expression, input, bounds, &mut found)?,
            Program::Groovy => return Err(Error::new("Groovy runs only in its own process")),
        }
        Ok(found.finish())
    }
}

impl fmt::Debug for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={:?}", self.language().name(), self.0.expression)
    }
}

fn on_large_stack<T: Send>(
    text: &str,
    compile: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    if text.len() > LONGEST_EXPRESSION {
        return Err(Error::new(format_args!("the expression is longer than {LONGEST_EXPRESSION} bytes")));
    }
    let stack = LEAST_STACK + text.len() * STACK_PER_BYTE;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, compile);
        thread.map_err(Error::new)?.join().map_err(|_| Error::new("the expression cannot be compiled"))?
    })
}
