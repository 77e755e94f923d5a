//! `<set>`: parameters and the title.

use super::step::Step;
use crate::model::outcome::Outcome;
use crate::model::params::Param;
use crate::model::set::Set;
use crate::model::task::Failure;
use crate::model::template::Landing;

/// Each value sees those set before it, and the title sees them all.
pub fn run(set: &Set, step: &Step<'_>) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::default();
    for assignment in &set.params {
        let value = step.fill_after(&outcome.params, &assignment.value, Landing::Text)?;
        let secret = assignment.secret || value.is_secret();
        if secret {
            step.log.hide(&value.text);
        }
        outcome.params.insert(Param { name: assignment.name.clone(), value: value.text, secret });
    }
    if let Some(title) = &set.title {
        let mut title = step.fill_after(&outcome.params, title, Landing::Text)?;
        if title.is_secret() {
            step.log.secrets().mask(&mut title.text);
        }
        outcome.title = Some(title.text);
    }
    Ok(outcome)
}
