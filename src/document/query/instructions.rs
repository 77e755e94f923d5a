//! JS7's instructions after a jq expression: `|| -r`, `|| --raw-output`, `|| > FILE` and `|| >> FILE`.

use jaq_core::load::Lexer;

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
    let mut separators = text.match_indices("||").map(|(at, _)| at);
    let Some(at) = separators.find(|at| ends_outside_strings_and_comments(&text[..*at])) else {
        return Ok((text, Instructions::default()));
    };
    let mut instructions = Instructions::default();
    for instruction in text[at + 2..].split("||") {
        instructions.add(instruction)?;
    }
    Ok((&text[..at], instructions))
}

/// Only a comment can swallow an opening bracket.
fn ends_outside_strings_and_comments(code: &str) -> bool {
    Lexer::new(code).lex().is_ok() && Lexer::new(&format!("{code}(")).lex().is_err()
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
