//! `<retry>`: turns a failed try into a stored wait.

use std::time::Duration;

use super::error::Error;
use super::prepare::fill;
use crate::config::parse_duration;
use crate::jobs::step::Step;
use crate::model::http::Retry;
use crate::model::outcome::{Outcome, Verdict};
use crate::model::params::Params;
use crate::model::task::Failure;
use crate::model::template::{Landing, Template};

/// The try under way.
pub struct Attempt {
    number: u32,
    count: u32,
    interval: Duration,
    /// How many earlier tries were answered with success, though not as wanted.
    pub round: u32,
    /// From `Retry-After`.
    pub asked_wait: Option<Duration>,
    /// What the order gets even if the try fails.
    pub outcome: Outcome,
}

impl Attempt {
    pub fn begin(retry: Option<&Retry>, step: &Step<'_>) -> Result<Self, Failure> {
        let (done, round) = step.memo().and_then(|memo| serde_json::from_str(memo).ok()).unwrap_or((0u32, 0));
        let (count, interval) = match retry {
            Some(Retry { count, interval, .. }) => (
                setting(step, "count", count, Retry::parse_count)?,
                setting(step, "interval", interval, parse_duration)?,
            ),
            None => (1, Duration::ZERO),
        };
        let number = done + 1;
        if retry.is_some() {
            step.log.info(format_args!("Try {number} of {count}"));
        }
        Ok(Self { number, count, interval, round, asked_wait: None, outcome: Outcome::default() })
    }

    pub fn is_last(&self) -> bool {
        self.number >= self.count
    }

    pub fn end(self, result: Result<(), Error>, step: &Step<'_>) -> Outcome {
        let Err(error) = result else { return self.outcome };
        if error.may_pass() && !self.is_last() {
            return self.again(&error, step);
        }
        let mut failure = error.into_failure();
        if self.number > 1 {
            failure.text = format!("after {} tries, {}", self.number, failure.text);
        }
        Outcome { verdict: Verdict::Failed(failure), ..self.outcome }
    }

    /// Of what the try has found only the status is kept, so that the next one sends the same request.
    fn again(self, error: &Error, step: &Step<'_>) -> Outcome {
        let after = self.interval.max(self.asked_wait.unwrap_or_default());
        step.log.info(format_args!("Trying again in {} s: {error}", after.as_secs_f64()));
        let round = self.round + u32::from(matches!(error, Error::Unmet(_)));
        let memo = format!("[{},{round}]", self.number);
        Outcome {
            verdict: Verdict::Again { after, memo, leaves_entry: true },
            params: self.outcome.params.find(super::STATUS).cloned().into_iter().collect::<Params>(),
            reports: self.outcome.reports,
            ..Outcome::default()
        }
    }
}

/// Whether the tries may stop, given the parameters that this one has found.
pub fn check(retry: &Retry, found: &Params, step: &Step<'_>) -> Result<(), Error> {
    let value_of =
        |name: &str| found.get(name).map(Into::into).or_else(|| step.value(name).map(|value| value.text));
    if retry.until.hold(value_of) {
        return Ok(());
    }
    for name in retry.until.list.iter().map(|condition| &condition.param) {
        step.log.info(format_args!("`{name}` is `{}`", value_of(name).unwrap_or_default()));
    }
    Err(Error::Unmet("its <when> does not hold".to_owned()))
}

fn setting<T>(
    step: &Step<'_>,
    name: &str,
    template: &Template,
    parse: fn(&str) -> Result<T, &'static str>,
) -> Result<T, Failure> {
    let text = fill(step, template, Landing::Text)?.text;
    let refused = |remedy| format!("<retry> cannot take {name}=\"{text:.80}\"; {remedy}");
    parse(&text).map_err(|remedy| Error::Request(refused(remedy)).into_failure())
}
