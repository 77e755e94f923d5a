//! The `<when>` children and the `match` attribute of a retry, a route or a notification.

use super::element::Element;
use super::problem::Code;
use crate::model::condition::{Comparison, Condition, Conditions};

const COMPARISONS: [(&str, Comparison); 15] = [
    ("equals", Comparison::Equals),
    ("one_of", Comparison::OneOf),
    ("not_equals", Comparison::NotEquals),
    ("greater", Comparison::Greater),
    ("greater_or_equal", Comparison::GreaterOrEqual),
    ("less", Comparison::Less),
    ("less_or_equal", Comparison::LessOrEqual),
    ("contains", Comparison::Contains),
    ("not_contains", Comparison::NotContains),
    ("starts_with", Comparison::StartsWith),
    ("ends_with", Comparison::EndsWith),
    ("empty", Comparison::Empty),
    ("not_empty", Comparison::NotEmpty),
    ("like", Comparison::Like),
    ("unlike", Comparison::Unlike),
];

pub fn read(parent: &Element<'_>) -> Conditions {
    let any = parent.choice("match", &[("all", false), ("any", true)]).unwrap_or(false);
    Conditions { list: parent.children("when").filter_map(|when| condition(&when)).collect(), any }
}

fn condition(when: &Element<'_>) -> Option<Condition> {
    let param = when.required("param");
    let is = when.choice("is", &COMPARISONS).or((!when.has("is")).then_some(Comparison::Equals));
    let value = when.template("value");
    match is? {
        Comparison::Empty | Comparison::NotEmpty if when.has("value") => {
            when.bad_value("value", "`empty` and `not_empty` take no value; remove it");
        }
        Comparison::Empty | Comparison::NotEmpty => {}
        _ if when.raw("value").is_none() => {
            when.error(Code::Syntax, "<when> needs the attribute `value`; add it")
        }
        _ => {}
    }
    Some(Condition { param: param?.trim().to_owned(), is: is?, value: value.unwrap_or_default() })
}
