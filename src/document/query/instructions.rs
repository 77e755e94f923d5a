//! JS7's instructions after a jq expression: `|| -r`, `|| --raw-output`, `|| > FILE` and `|| >> FILE`.

use jaq_core::load::Lexer;
use jaq_core::load::lex::Expect;

use super::Error;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instructions {
    /// Strings have no quotes.
    pub raw: bool,
    pub redirect: Option<Redirect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirect {
    pub file: String,
    pub append: bool,
}

/// The expression, and what follows it.
pub(super) fn split(text: &str) -> Result<(&str, Instructions), Error> {
    let Some(at) = first_separator(text) else { return Ok((text, Instructions::default())) };
    let mut instructions = Instructions::default();
    for instruction in text[at + 2..].split("||") {
        instructions.add(instruction)?;
    }
    Ok((&text[..at], instructions))
}

/// The first `||` outside strings, comments and brackets. The lexer stops there once it is made of no token.
fn first_separator(text: &str) -> Option<usize> {
    let marked = text.replace("||", "``");
    let errors = Lexer::new(&marked).lex().err()?;
    let (Expect::Token, rest) = errors.first()? else { return None };
    Some(text.len() - rest.len()).filter(|at| text[*at..].starts_with("||"))
}

impl Instructions {
    fn add(&mut self, instruction: &str) -> Result<(), Error> {
        let (options, target) =
            instruction.split_once('>').map_or((instruction, None), |(a, b)| (a, Some(b)));
        match options.trim() {
            "-r" | "--raw-output" => self.raw = true,
            "" if target.is_some() => {}
            other => {
                return Err(Error::new(format_args!(
                    "`{other}` is no instruction; after `||` use `-r`, `--raw-output`, `> FILE` or `>> FILE`, \
                     and for a choice use `or` or `//`"
                )));
            }
        }
        let Some(target) = target else { return Ok(()) };
        let file = target.strip_prefix('>').unwrap_or(target).trim();
        let unquoted =
            ['"', '\''].into_iter().find_map(|quote| file.strip_prefix(quote)?.strip_suffix(quote));
        let file = unquoted.unwrap_or(file).to_owned();
        if file.is_empty() || self.redirect.is_some() {
            return Err(Error::new("name one file after `>` or `>>`"));
        }
        self.redirect = Some(Redirect { file, append: target.starts_with('>') });
        Ok(())
    }
}
