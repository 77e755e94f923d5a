//! `<convert>`: the payload as XML or as JSON.

use super::step::Step;
use crate::document::query::{Bounds, Error, Input};
use crate::document::{LARGE, detach};
use crate::model::contents::Payload;
use crate::model::outcome::Outcome;
use crate::model::task::Failure;
use crate::model::transform::Format;

pub async fn run(to: Format, step: &Step<'_>) -> Result<Outcome, Failure> {
    let (input, bounds) = (step.input()?, step.bounds());
    let converted = if input.size() < LARGE {
        convert(&input, to, bounds)
    } else {
        detach(move || convert(&input, to, bounds)).await
    };
    let payload = converted.map_err(|error| {
        Failure::new("JOBGATE-CONVERT", format_args!("The payload cannot be converted: {error}"))
    })?;
    Ok(Outcome { payload: Some(Some(payload)), ..Outcome::default() })
}

/// A payload that has the format already is only checked.
fn convert(input: &Input, to: Format, bounds: Bounds) -> Result<Payload, Error> {
    Ok(match to {
        Format::Xml if input.is_xml() => Payload::xml(input.xml(bounds)?.root().to_xml()),
        Format::Xml => Payload::xml(input.json(bounds)?.to_xml(bounds.bytes)?),
        Format::Json => Payload::json(input.json_text(bounds)?.into_owned()),
    })
}
