//! `<on_return_codes>` in a node, with the `<add_order>` of JobScheduler's NodeOrderPlugin.

use std::ops::RangeInclusive;

use super::States;
use crate::config::{Element, Kind};
use crate::model::chain::ReturnCodeRule;
use crate::model::command::NewOrder;
use crate::model::order::Target;

pub fn read(node: &Element<'_>, states: &States<'_>) -> Vec<ReturnCodeRule> {
    let Some(list) = node.child("on_return_codes") else {
        return Vec::new();
    };
    list.children("on_return_code").map(|rule| read_rule(&rule, states)).collect()
}

fn read_rule(element: &Element<'_>, states: &States<'_>) -> ReturnCodeRule {
    let codes = element.need_parsed("return_code", ranges);
    let to_state = element.child("to_state");
    ReturnCodeRule {
        codes: codes.unwrap_or_default(),
        to_state: to_state.and_then(|to| to.need("state", |to, name| states.named_by(to, name))),
        add_orders: element.children("add_order").filter_map(|order| added_order(&order)).collect(),
    }
}

fn added_order(element: &Element<'_>) -> Option<NewOrder> {
    let (id, params) = (element.text("id").map(str::to_owned), element.params());
    let chain = element.need_reference("job_chain", Kind::Chain)?;
    Some(NewOrder { id, params, ..NewOrder::new(Target::Chain(chain)) })
}

fn ranges(text: &str) -> Result<Vec<RangeInclusive<i32>>, &'static str> {
    let range = |word: &str| {
        let (first, last) = word.split_once("..").unwrap_or((word, word));
        Some(first.parse().ok()?..=last.parse().ok()?).filter(|range| !range.is_empty())
    };
    let ranges: Option<_> = text.split_whitespace().map(range).collect();
    ranges.ok_or("use numbers and rising ranges with spaces between, such as `2 5..9`")
}
