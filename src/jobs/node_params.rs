//! Gives a step the parameters of `CHAIN.config.xml` as JobScheduler's monitor does: they beat the order's, and
//! `${name}` in them is filled.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::step::Step;
use crate::model::order::Order;
use crate::model::params::{Param, Params};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?<basename>basename:)?(?<name>[^{}]+)\}").expect("the pattern is valid")
});

/// The order as the step is to see it, if that differs. A filled value may hold a caller's text, so it stands
/// among the order's parameters, which every job treats with care.
pub fn applied(step: &Step<'_>) -> Option<Box<Order>> {
    let node = &step.definitions.node_at(&step.order.place)?.params;
    let matters =
        |param: &&Param| param.value.contains("${") || step.order.params.find(&param.name).is_some();
    node.iter().find(matters)?;
    let mut order = Box::new(step.order.clone());
    order.params.extend(node.iter().filter(matters).map(|param| filled(param, node, step, &[])));
    order.params.secrets().for_each(|secret| step.log.hide(secret));
    Some(order)
}

/// `waiting` has the names of those that are being filled with this one. An unknown name stays as it is written.
fn filled(param: &Param, node: &Params, step: &Step<'_>, waiting: &[&str]) -> Param {
    let (waiting, mut secret) = ([waiting, &[param.name.as_str()]].concat(), param.secret);
    let value = PLACEHOLDER.replace_all(&param.value, |found: &Captures<'_>| {
        let Some(source) = look_up(&found["name"], node, step, &waiting) else { return found[0].to_owned() };
        secret |= source.secret;
        match source.value.trim_end_matches('/').rsplit('/').next() {
            Some(file_name) if found.name("basename").is_some() => file_name.to_owned(),
            _ => source.value.clone(),
        }
    });
    Param { name: param.name.clone(), value: value.into_owned(), secret }
}

/// An order's text is never filled in turn, and never stands in for a variable of the environment.
fn look_up(name: &str, node: &Params, step: &Step<'_>, waiting: &[&str]) -> Option<Param> {
    let configured = || step.job.params.find(name).or_else(|| step.definitions.params.find(name)).cloned();
    let for_state = step.order.params.find(&format!("{}/{name}", step.order.place.state));
    let own = node.find(name).filter(|param| !waiting.contains(&param.name.as_str()));
    match (own, std::env::var(name)) {
        (Some(own), _) => Some(for_state.cloned().unwrap_or_else(|| filled(own, node, step, waiting))),
        (None, Ok(value)) => configured().or(Some(Param { name: name.to_owned(), value, secret: false })),
        (None, Err(_)) => for_state.or(step.order.params.find(name)).cloned().or_else(configured),
    }
}
