//! The request and response jobs as monitors: one runs before a job's own work, and the other after it.

use crate::jobs::runner::Runner;
use crate::jobs::step::Step;
use crate::model::action::Action;
use crate::model::contents::Contents;
use crate::model::order::Order;
use crate::model::outcome::{Jump, Outcome, Verdict};

/// Each part sees the order as the parts before it have left it, and all of it is one step.
pub async fn run(runner: &Runner, step: &Step<'_>) -> Outcome {
    let monitors = || step.job.monitors.iter().map(|monitor| &monitor.action);
    let before = monitors().filter(|action| matches!(action, Action::ReadRequest(_)));
    let after: Vec<_> = monitors().filter(|action| matches!(action, Action::SendResponse(_))).collect();
    let mut outcome = Outcome::default();
    for action in before.chain([&step.job.action]).collect::<Vec<_>>() {
        outcome = perform_after(outcome, action, runner, step).await;
        if !matches!(outcome.verdict, Verdict::Succeeded) {
            // As in JobScheduler, the response monitor has a failed step tried again.
            if outcome.failure().is_some() && !after.is_empty() {
                outcome.jump.get_or_insert(Jump::Setback);
            }
            return outcome;
        }
    }
    for action in after {
        let sent = perform_after(outcome.clone(), action, runner, step).await;
        outcome = Outcome { verdict: sent.verdict, response: sent.response, ..outcome };
    }
    outcome
}

/// The action's outcome, with the parameters and payload of the earlier one beneath its own.
async fn perform_after(earlier: Outcome, action: &Action, runner: &Runner, step: &Step<'_>) -> Outcome {
    let (order, contents) = &amended(step, &earlier);
    let step = Step { order, contents, signals: step.signals.clone(), ..*step };
    let later = runner.perform(action, &step).await;
    let mut params = if later.clear_params { Default::default() } else { earlier.params };
    params.merge(&later.params);
    let clear_params = earlier.clear_params || later.clear_params;
    Outcome { params, clear_params, payload: later.payload.clone().or(earlier.payload), ..later }
}

fn amended(step: &Step<'_>, outcome: &Outcome) -> (Order, Contents) {
    let (mut order, mut contents) = (step.order.clone(), step.contents.clone());
    if outcome.clear_params {
        order.params.retain(|_| false);
    }
    order.params.merge(&outcome.params);
    if let Some(payload) = &outcome.payload {
        contents.payload.clone_from(payload);
    }
    (order, contents)
}
