//! `<when param is value>`: the one condition of retries, routes and notifications.

use std::borrow::Cow;
use std::cmp::Ordering;

use wildmatch::WildMatch;

use super::decimal::Decimal;
use super::template::{Landing, Template, Value};

const SEPARATORS: [char; 3] = [',', ';', '\n'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equals,
    OneOf,
    NotEquals,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Contains,
    NotContains,
    StartsWith,
    EndsWith,
    Empty,
    NotEmpty,
    Like,
    Unlike,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub param: String,
    pub is: Comparison,
    pub value: Template,
}

impl Comparison {
    fn holds(self, actual: &str, value: &str) -> bool {
        match self {
            Self::Equals => actual == value,
            Self::OneOf => items(value).contains(&actual),
            Self::NotEquals => actual != value,
            Self::Greater => compare(actual, value).is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => compare(actual, value).is_some_and(Ordering::is_ge),
            Self::Less => compare(actual, value).is_some_and(Ordering::is_lt),
            Self::LessOrEqual => compare(actual, value).is_some_and(Ordering::is_le),
            Self::Contains => actual.contains(value),
            Self::NotContains => !actual.contains(value),
            Self::StartsWith => actual.starts_with(value),
            Self::EndsWith => actual.ends_with(value),
            Self::Empty => actual.is_empty(),
            Self::NotEmpty => !actual.is_empty(),
            Self::Like => WildMatch::new(value).matches(actual),
            Self::Unlike => !WildMatch::new(value).matches(actual),
        }
    }
}

/// Numbers go by value and other text, such as dates, by its characters. A number and text have no order.
fn compare(left: &str, right: &str) -> Option<Ordering> {
    let (left, right) = (left.trim(), right.trim());
    match (Decimal::parse(left), Decimal::parse(right)) {
        (Some(left), Some(right)) => Some(left.compare(&right)),
        (None, None) if !left.is_empty() && !right.is_empty() => Some(left.cmp(right)),
        _ => None,
    }
}

/// `a, b`, `a; b`, `[1, 2]`, `("a, b", 'c')` or `200 204`.
fn items(list: &str) -> Vec<&str> {
    let list = list.trim();
    let inside = |open, close| list.strip_prefix(open)?.strip_suffix(close);
    let mut rest = inside('[', ']').or_else(|| inside('(', ')')).unwrap_or(list).trim();
    if rest.split_whitespace().all(|word| Decimal::parse(word).is_some()) {
        return rest.split_whitespace().collect();
    }
    let mut items = Vec::new();
    while !rest.is_empty() {
        let quoted = ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote));
        let (item, after) = quoted.unwrap_or_else(|| {
            let (item, after) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
            (item.trim_end(), after)
        });
        items.push(item);
        rest = after.trim_start_matches(|next: char| next.is_whitespace() || SEPARATORS.contains(&next));
    }
    items
}

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub list: Vec<Condition>,
    /// `match="any"`.
    pub any: bool,
}

impl Conditions {
    /// An empty list holds. A name with no value counts as empty, but as `${name}` in a condition's `value`
    /// it keeps that condition from holding.
    pub fn hold<'a>(&self, value_of: impl Fn(&str) -> Option<Cow<'a, str>>) -> bool {
        let holds = |condition: &Condition| {
            let actual = value_of(&condition.param).unwrap_or_default();
            let value = condition.value.fill(Landing::Text, |name| value_of(name).map(Value::of_order));
            value.is_ok_and(|value| condition.is.holds(&actual, &value.text))
        };
        if self.any && !self.list.is_empty() {
            self.list.iter().any(holds)
        } else {
            self.list.iter().all(holds)
        }
    }
}
