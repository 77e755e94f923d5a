//! Keeps the sign of `-0`, which jaq's reader takes for the integer 0.

use std::borrow::Cow;
use std::sync::LazyLock;

use jaq_json::{Num, Rc, Val};
use regex::{Captures, Regex};

/// A spelling that the reader keeps as it is.
const MARK: &str = "-0.0e-000";

static CANDIDATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"-0(?:[ \t\r\n,\]}]|$)").expect("the pattern is valid"));
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-[-+.0-9eE]+|[eE]-"#).expect("the pattern is valid"));

pub fn negative_zero() -> Val {
    Val::Num(Num::Dec(Rc::new("-0".into())))
}

/// The text must be valid JSON.
pub(super) fn marked(text: &str) -> Cow<'_, str> {
    if !text.contains("-0") || !CANDIDATE.is_match(text) {
        return Cow::Borrowed(text);
    }
    TOKEN
        .replace_all(text, |token: &Captures<'_>| if &token[0] == "-0" { MARK } else { &token[0] }.to_owned())
}

pub(super) fn unmark(value: &mut Val) {
    match value {
        Val::Num(Num::Dec(digits)) if digits.as_str() == MARK => *value = negative_zero(),
        Val::Arr(items) => Rc::make_mut(items).iter_mut().for_each(unmark),
        Val::Obj(members) => Rc::make_mut(members).values_mut().for_each(unmark),
        _ => {}
    }
}
