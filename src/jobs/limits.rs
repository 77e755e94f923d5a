//! What a step leaves with its order is held to the limits that a caller's order is.

use super::step::Step;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;

pub fn check(step: &Step<'_>, outcome: &Outcome) -> Result<(), Failure> {
    let limits = &step.definitions.settings.limits;
    let kept = || {
        let before = step.order.params.iter().filter(|_| !outcome.clear_params);
        before.filter(|param| outcome.params.find(&param.name).is_none())
    };
    if !outcome.params.is_empty() {
        let count = outcome.params.len() + kept().count();
        if count > limits.params {
            return Err(exceeded(format!("The order would have {count} parameters"), limits.params));
        }
        let bytes = outcome.params.iter().chain(kept()).map(|param| param.value.len()).sum();
        check_size(step, "The order's parameters", bytes)?;
    }
    if let Some(Some(payload)) = &outcome.payload {
        check_size(step, "The payload", payload.bytes.len())?;
    }
    check_size(step, "The title", outcome.title.as_ref().map_or(0, String::len))?;
    check_size(step, "The reports", outcome.reports.iter().map(|report| report.content.bytes.len()).sum())
}

fn check_size(step: &Step<'_>, what: &str, bytes: usize) -> Result<(), Failure> {
    let limit = step.definitions.settings.limits.body_bytes;
    if bytes > limit { Err(exceeded(format!("{what} would take {bytes} bytes"), limit)) } else { Ok(()) }
}

fn exceeded(what: String, limit: usize) -> Failure {
    Failure::new("JOBGATE-LIMIT", format_args!("{what}; the limit is {limit}"))
}
