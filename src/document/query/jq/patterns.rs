//! Regular expressions that know all of Unicode, as jq's do. jaq's own know only ASCII letters.

use std::cell::RefCell;
use std::rc::Rc;

use jaq_json::{Error, Val, ValR};
use regex::{Captures, Match, Regex, RegexBuilder};

thread_local! {
    /// A filter uses one pattern on many values, and compiling takes far longer than matching.
    static LAST: RefCell<Option<(String, Rc<Regex>)>> = const { RefCell::new(None) };
}

/// `[text, match, text, …, text]`: jq's match objects, and what lies around them.
pub fn pieces(input: &Val, pattern: &Val, flags: &Val) -> ValR {
    let (input, flags) = (text_of(input)?, if *flags == Val::Null { "" } else { text_of(flags)? });
    let regex = compiled(text_of(pattern)?, flags)?;
    let matches = regex.captures_iter(input).filter(|groups| !(flags.contains('n') && groups[0].is_empty()));
    let (mut pieces, mut end, mut offset) = (Vec::new(), 0, 0);
    for groups in matches.take(if flags.contains('g') { usize::MAX } else { 1 }) {
        let before = &input[end..groups.get_match().start()];
        offset += before.chars().count();
        pieces.extend([string(before), match_object(&regex, &groups, offset)]);
        offset += groups[0].chars().count();
        end = groups.get_match().end();
    }
    pieces.push(string(&input[end..]));
    Ok(pieces.into_iter().collect())
}

fn compiled(pattern: &str, flags: &str) -> Result<Rc<Regex>, Error> {
    if let Some(flag) = flags.chars().find(|flag| !"gnixsp".contains(*flag)) {
        return Err(Error::str(format_args!("the flag `{flag}` is not supported")));
    }
    let key = format!("{flags}/{pattern}");
    LAST.with_borrow_mut(|last| {
        if let Some((_, regex)) = last.as_ref().filter(|(known, _)| *known == key) {
            return Ok(regex.clone());
        }
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(flags.contains('i')).ignore_whitespace(flags.contains('x'));
        let regex = builder.dot_matches_new_line(flags.contains('p')).build().map_err(Error::str)?;
        Ok(last.insert((key, regex.into())).1.clone())
    })
}

fn match_object(regex: &Regex, groups: &Captures<'_>, offset: usize) -> Val {
    let whole = groups.get_match();
    let describe = |group: Option<Match<'_>>, last: (&str, Val)| {
        let lead = |group: Match<'_>| whole.as_str()[..group.start() - whole.start()].chars().count();
        let members = [
            ("offset", group.map_or(Val::from(-1_isize), |group| Val::from(offset + lead(group)))),
            ("length", Val::from(group.map_or(0, |group| group.as_str().chars().count()))),
            ("string", group.map_or(Val::Null, |group| string(group.as_str()))),
            last,
        ];
        Val::obj(members.into_iter().map(|(key, value)| (string(key), value)).collect())
    };
    let inner = groups.iter().zip(regex.capture_names()).skip(1);
    let captures = inner.map(|(group, name)| describe(group, ("name", name.map_or(Val::Null, string))));
    describe(Some(whole), ("captures", captures.collect()))
}

fn text_of(value: &Val) -> Result<&str, Error> {
    match value {
        Val::TStr(bytes) => str::from_utf8(bytes).map_err(Error::str),
        other => Err(Error::typ(other.clone(), "string")),
    }
}

fn string(text: &str) -> Val {
    Val::from(text.to_owned())
}
