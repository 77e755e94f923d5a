//! Puts an extract's matches where they are wanted.

use super::file;
use crate::document::offload;
use crate::document::query::Match;
use crate::jobs::step::Step;
use crate::model::contents::{Payload, Report};
use crate::model::extract::{Destination, Extract, Origin};
use crate::model::outcome::Outcome;
use crate::model::params::Param;
use crate::model::task::Failure;

pub fn deliver(
    extract: &Extract,
    name: String,
    matches: Vec<Match>,
    step: &Step<'_>,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    let size = matches.iter().map(Match::size).sum();
    let delivery = Delivery { extract, name, step, outcome };
    offload(size, || delivery.make(matches))
}

struct Delivery<'a> {
    extract: &'a Extract,
    name: String,
    step: &'a Step<'a>,
    outcome: &'a mut Outcome,
}

impl Delivery<'_> {
    fn make(mut self, matches: Vec<Match>) -> Result<(), Failure> {
        match &self.extract.to {
            Destination::Param => {
                let value = self.lines(matches, Match::into_text);
                self.set(self.name.clone(), value);
            }
            Destination::Array => self.set_array(matches)?,
            Destination::Log => {
                self.step.log.info(format_args!("{} = {}", self.name, self.lines(matches, Match::into_text)));
            }
            Destination::Report => {
                let media_type = match &matches[..] {
                    [only @ (Match::Json(_) | Match::Element { text: None, .. })] => only.media_type(),
                    _ => Match::Text(String::new()).media_type(),
                };
                let content = Payload::new(media_type, self.pretty(matches));
                self.outcome.reports.push(Report { name: self.name, content });
            }
            Destination::File(target) => {
                let path = file::write(target, &self.pretty(matches), self.step, &self.outcome.params)?;
                if target.sets_param {
                    self.outcome.params.set(self.name, path.to_string_lossy());
                }
            }
        }
        Ok(())
    }

    fn set(&mut self, name: String, value: String) {
        if self.extract.secret {
            self.step.log.hide(&value);
        }
        self.outcome.params.insert(Param { name, value, secret: self.extract.secret });
    }

    /// One match that is a JSON array counts as its items.
    fn set_array(&mut self, matches: Vec<Match>) -> Result<(), Failure> {
        let limits = &self.step.definitions.settings.limits;
        let spread = if let [only] = &matches[..] { only.items(limits.depth) } else { None };
        let items = spread.unwrap_or(matches);
        if items.len() > limits.params {
            let text =
                format!("`{}` would have {} items; the limit is {}", self.name, items.len(), limits.params);
            return Err(Failure::new("JOBGATE-LIMIT", text));
        }
        self.drop_items_after(items.len());
        self.outcome.params.set(format!("{}.count", self.name), items.len().to_string());
        let all: Vec<_> = items.iter().map(Match::to_json).collect();
        self.set(self.name.clone(), format!("[{}]", all.join(",")));
        for (number, item) in (1..).zip(items) {
            let value = self.printed(item).into_text();
            self.set(format!("{}[{number}]", self.name), value);
        }
        Ok(())
    }

    /// An earlier, longer array of this name must not show through.
    fn drop_items_after(&mut self, count: usize) {
        let prefix = format!("{}[", self.name.to_lowercase());
        let number =
            |param: &Param| param.name.to_lowercase().strip_prefix(&prefix)?.strip_suffix(']')?.parse().ok();
        let is_stale = |param: &Param| number(param).is_some_and(|number: usize| number > count);
        let outcome = &mut *self.outcome;
        if !outcome.clear_params && self.step.order.params.iter().any(is_stale) {
            let newer = std::mem::replace(&mut outcome.params, self.step.order.params.clone());
            outcome.params.merge(&newer);
            outcome.clear_params = true;
        }
        outcome.params.retain(|param| !is_stale(param));
    }

    fn pretty(&self, matches: Vec<Match>) -> String {
        let end = if matches.is_empty() { "" } else { "\n" };
        self.lines(matches, |found| found.into_pretty_text(self.step.bounds().depth)) + end
    }

    fn lines(&self, matches: Vec<Match>, text_of: impl Fn(Match) -> String) -> String {
        matches.into_iter().map(|found| text_of(self.printed(found))).collect::<Vec<_>>().join("\n")
    }

    fn printed(&self, found: Match) -> Match {
        if let Match::Text(text) = &found
            && self.extract.secret
        {
            self.step.log.hide(text);
        }
        match &self.extract.origin {
            Origin::Body(query) => query.quoted(found),
            Origin::Header(_) => found,
        }
    }
}
