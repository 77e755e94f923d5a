//! `<extract>`: reads values from the payload, or from a response.

mod deliver;
mod file;

use std::sync::Arc;

use foldhash::HashMap;
use http::HeaderMap;

use super::limits;
use super::step::Step;
use crate::document::query::{Input, Match};
use crate::model::contents::Payload;
use crate::model::extract::{Extract, Origin};
use crate::model::outcome::Outcome;
use crate::model::params::Params;
use crate::model::task::Failure;
use crate::model::template::{Landing, Template};

/// What extracts read.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub payload: Option<&'a Payload>,
    pub headers: Option<&'a HeaderMap>,
    pub parts: &'a [Part],
}

/// One part of a multipart response.
#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub headers: HeaderMap,
    pub payload: Payload,
}

pub async fn run(extracts: &[Extract], step: &Step<'_>) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::default();
    let source = Source { payload: step.contents.payload.as_ref(), ..Source::default() };
    apply(extracts, &source, step, &mut outcome).await?;
    Ok(outcome)
}

/// Each document is parsed once for all extracts. After a failure the outcome is as it was.
pub async fn apply(
    extracts: &[Extract],
    source: &Source<'_>,
    step: &Step<'_>,
    outcome: &mut Outcome,
) -> Result<(), Failure> {
    if extracts.is_empty() {
        return Ok(());
    }
    let mut inputs = HashMap::<Option<usize>, Arc<Input>>::default();
    let mut draft = outcome.clone();
    for extract in extracts {
        let name = fill(step, &draft.params, &extract.name)?;
        let failed =
            |cause| Failure::new("JOBGATE-EXTRACT", format_args!("`{name}` cannot be extracted: {cause}"));
        let part = extract.part.as_ref().map(|part| fill(step, &draft.params, part)).transpose()?;
        let part = part.map(|part| source.index_of(&part)).transpose().map_err(failed)?;
        let matches = match &extract.origin {
            Origin::Header(header) => source.header(part, &fill(step, &draft.params, header)?),
            Origin::Body(query) => {
                let payload = source.body(part).map_err(failed)?;
                let input = inputs.entry(part).or_insert_with(|| Arc::new(payload.to_input()));
                let matches = step.matches(query, input).await;
                // The cause may quote the very value that is to be kept secret.
                let cause =
                    |error| if extract.secret { "its expression failed".into() } else { format!("{error}") };
                matches.map_err(|error| failed(cause(error)))?
            }
        };
        deliver::deliver(extract, name, matches, step, &mut draft)?;
        limits::check(step, &draft)?;
    }
    *outcome = draft;
    Ok(())
}

fn fill(step: &Step<'_>, newer: &Params, template: &Template) -> Result<String, Failure> {
    Ok(step.fill_after(newer, template, Landing::Text)?.text)
}

impl Source<'_> {
    fn index_of(&self, part: &str) -> Result<usize, String> {
        let by_name = self.parts.iter().position(|known| known.name.eq_ignore_ascii_case(part));
        let by_number =
            || part.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < self.parts.len());
        by_name.or_else(by_number).ok_or_else(|| {
            let names: Vec<_> = self.parts.iter().take(10).map(|known| known.name.as_str()).collect();
            format!("the response has no part `{part}`; its parts are [{}]", names.join(", "))
        })
    }

    fn body(&self, part: Option<usize>) -> Result<&Payload, String> {
        let payload = part.map_or(self.payload, |index| Some(&self.parts[index].payload));
        payload.ok_or_else(|| "there is no payload to read".into())
    }

    fn header(&self, part: Option<usize>, name: &str) -> Vec<Match> {
        let headers = part.map_or(self.headers, |index| Some(&self.parts[index].headers));
        let values = headers.into_iter().flat_map(|headers| headers.get_all(name.trim()));
        values.map(|value| Match::Text(String::from_utf8_lossy(value.as_bytes()).into_owned())).collect()
    }
}
