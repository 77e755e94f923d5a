//! `<when param is value>`: the one condition of retries, routes and notifications.

use std::borrow::Cow;
use std::cmp::Ordering;

use wildmatch::WildMatch;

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
    pub value: String,
}

impl Condition {
    fn holds(&self, actual: &str) -> bool {
        let value = self.value.as_str();
        match self.is {
            Comparison::Equals => actual == value,
            Comparison::OneOf => value.trim_matches(['[', ']']).split(',').any(|item| item.trim() == actual),
            Comparison::NotEquals => actual != value,
            Comparison::Greater => compare(actual, value).is_gt(),
            Comparison::GreaterOrEqual => compare(actual, value).is_ge(),
            Comparison::Less => compare(actual, value).is_lt(),
            Comparison::LessOrEqual => compare(actual, value).is_le(),
            Comparison::Contains => actual.contains(value),
            Comparison::NotContains => !actual.contains(value),
            Comparison::StartsWith => actual.starts_with(value),
            Comparison::EndsWith => actual.ends_with(value),
            Comparison::Empty => actual.is_empty(),
            Comparison::NotEmpty => !actual.is_empty(),
            Comparison::Like => WildMatch::new(value).matches(actual),
            Comparison::Unlike => !WildMatch::new(value).matches(actual),
        }
    }
}

fn compare(left: &str, right: &str) -> Ordering {
    match (left.trim().parse::<f64>(), right.trim().parse::<f64>()) {
        (Ok(left), Ok(right)) => left.total_cmp(&right),
        _ => left.cmp(right),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Conditions {
    pub list: Vec<Condition>,
    /// `match="any"`.
    pub any: bool,
}

impl Conditions {
    /// An empty list holds. A name with no value counts as empty.
    pub fn hold<'a>(&self, value_of: impl Fn(&str) -> Option<Cow<'a, str>>) -> bool {
        let holds = |condition: &Condition| condition.holds(&value_of(&condition.param).unwrap_or_default());
        if self.any && !self.list.is_empty() {
            self.list.iter().any(holds)
        } else {
            self.list.iter().all(holds)
        }
    }
}
