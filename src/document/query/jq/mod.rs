//! jq, on jaq.

mod dialect;
mod growth;
mod indexing;
mod library;
mod patterns;

use jaq_core::compile::Undefined;
use jaq_core::data::JustLut;
use jaq_core::load::parse::{Def, Term};
use jaq_core::load::{Arena, File, Lexer, Loader, Parser};
use jaq_core::{Compiler, Ctx, Exn, Filter, Vars};
use jaq_json::Val;

use super::matches::Collector;
use super::{Error, Match};
use crate::document::json::Json;

/// A longer expression may need more stack than a thread of ours has.
pub const LONGEST_IN_PROCESS: usize = 400;
const MAIN: &str = "_main";
const LONGEST_QUOTE: usize = 20;
const LONGEST_MESSAGE: usize = 300;

type Data = JustLut<Val>;

pub struct Program {
    filter: Filter<Data>,
    /// At most how many times its input's size the work can be, if that is known.
    pub growth: Option<usize>,
}

impl Program {
    pub fn compile(code: &str) -> Result<Self, Error> {
        let mut body = parse(code)?;
        let growth = growth::of(&body).filter(|_| code.len() <= LONGEST_IN_PROCESS);
        dialect::adapt(&mut body);
        // Only a definition can be handed to the compiler as a tree.
        let mut definitions = library::definitions_for(&mut body);
        definitions.push(Def { name: MAIN, args: Vec::new(), body });
        let arena = Arena::default();
        let modules = Loader::new(definitions).load(&arena, File { code: MAIN, path: () });
        let modules = modules.map_err(|errors| Error::new(format_args!("{errors:?}")))?;
        let filter =
            Compiler::default().with_funs(library::natives()).compile(modules).map_err(|errors| {
                let names = errors.into_iter().flat_map(|(_, errors)| errors).map(undefined);
                Error::new(names.collect::<Vec<_>>().join("; "))
            })?;
        Ok(Self { filter, growth })
    }

    pub fn run(&self, input: &Json, found: &mut Collector) -> Result<(), Error> {
        let context = Ctx::<Data>::new(&self.filter.lut, Vars::new([]));
        for result in self.filter.id.run((context, input.0.clone())) {
            match result.map_err(Exn::get_err) {
                Ok(value) => found.push(Match::of_json(&value, found.limit)?)?,
                Err(Ok(error)) => return Err(failure(&error.into_val())),
                Err(Err(halt)) => {
                    let is_error = halt.get_halt().ok() != Some(0);
                    return if is_error {
                        Err(Error::new("the expression halted with an error"))
                    } else {
                        Ok(())
                    };
                }
            }
        }
        Ok(())
    }
}

fn parse(code: &str) -> Result<Term<&str>, Error> {
    let tokens = Lexer::new(code)
        .lex()
        .map_err(|errors| expected(errors.first().map(|(wanted, rest)| (wanted.as_str(), *rest))))?;
    Parser::new(&tokens).parse(Parser::term).map_err(|errors| {
        expected(errors.first().map(|(wanted, token)| (wanted.as_str(), token.map_or("", |token| token.0))))
    })
}

fn expected(first_error: Option<(&str, &str)>) -> Error {
    let (wanted, found) = first_error.unwrap_or(("term", ""));
    match found.chars().take(LONGEST_QUOTE).collect::<String>() {
        found if found.is_empty() => Error::new(format_args!("expected {wanted} at the end")),
        found => Error::new(format_args!("expected {wanted} at `{found}`")),
    }
}

fn undefined((name, what): (&str, Undefined)) -> String {
    match what {
        _ if matches!(name, "env" | "$ENV" | "input" | "inputs" | "input_filename") => {
            format!("`{name}` is not available: an expression sees only its document")
        }
        Undefined::Filter(arity) => format!("`{name}/{arity}` is not defined"),
        _ => format!("`{name}` is not defined"),
    }
}

/// jaq quotes the whole value that it stumbled over, and names the cause last.
fn failure(error: &Val) -> Error {
    let text = Match::of_json(error, usize::MAX).map_or_else(|error| error.to_string(), Match::into_text);
    if text.len() <= LONGEST_MESSAGE {
        return Error::new(text);
    }
    let head = &text[..text.floor_char_boundary(LONGEST_MESSAGE / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - LONGEST_MESSAGE / 2)..];
    Error::new(format_args!("{head} … {tail}"))
}
