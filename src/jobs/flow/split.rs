//! `<split>`: a child order for each match, and their results as the payload.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::IgnoredAny;

use super::check_children;
use crate::document::json::xml_forbids;
use crate::document::query::Match;
use crate::document::xml::{self, Writer};
use crate::document::{leave_reactor, offload};
use crate::jobs::step::Step;
use crate::model::contents::Payload;
use crate::model::flow::{Mode, Splitter};
use crate::model::order::Target;
use crate::model::outcome::{ChildResult, Item, Outcome, Split, Verdict};
use crate::model::task::Failure;
use crate::model::template::Landing;

/// The memo says in which form the results are wanted.
const AS_XML: &str = "xml";
const AS_JSON: &str = "json";

pub async fn run(splitter: &Splitter, step: &Step<'_>) -> Result<Outcome, Failure> {
    let Some(form) = step.memo() else { return divide(splitter, step).await };
    check_children(step.children)?;
    let gather = if form == AS_XML { results_as_xml } else { results_as_json };
    let payload = (!splitter.keep_payload).then(|| Some(leave_reactor(|| gather(step.children))));
    Ok(Outcome { payload, ..Outcome::default() })
}

async fn divide(splitter: &Splitter, step: &Step<'_>) -> Result<Outcome, Failure> {
    let chain = splitter.chain.as_ref().or(step.order.chain());
    let chain = chain.ok_or_else(|| failed("the job runs outside a chain, so <split> needs `job_chain`"))?;
    let input = Arc::new(step.input()?);
    let matches = step.matches(&splitter.query, &input).await.map_err(failed)?;
    let title = title(splitter, step, matches.len())?;
    let item = |found: Match| {
        let payload = Some(splitter.query.quoted(found).into_document().into());
        Item { title: title.clone(), payload, ..Item::default() }
    };
    let items: Vec<_> = offload(input.size(), || matches.into_iter().map(item).collect());
    step.log.info(format_args!("Making {} child orders in {chain}", items.len()));

    let form = if input.is_xml() { AS_XML } else { AS_JSON };
    let split = Split {
        target: Target::Chain(chain.clone()),
        state: splitter.state.clone(),
        end_state: splitter.end_state.clone(),
        params: step.order.params.clone(),
        items,
        limit: match splitter.mode {
            Mode::Sequential => Some(1),
            Mode::Concurrent { limit } => limit,
        },
        // With no parent waiting, nobody would learn that the rest had been left out.
        stop_at_failure: splitter.wait && splitter.mode == Mode::Sequential,
        wait: splitter.wait,
        wants_payloads: !splitter.keep_payload,
        memo: if splitter.wait { form.to_owned() } else { String::new() },
    };
    Ok(Outcome { verdict: Verdict::Split(Box::new(split)), ..Outcome::default() })
}

fn title(splitter: &Splitter, step: &Step<'_>, copies: usize) -> Result<String, Failure> {
    let Some(template) = &splitter.title else { return Ok(String::new()) };
    let mut title = step.fill(template, Landing::Text)?.text;
    step.log.secrets().mask(&mut title);
    let limit = step.definitions.settings.limits.body_bytes;
    if title.len().saturating_mul(copies) > limit {
        let text = format_args!("The children's titles together are past the limit of {limit} bytes");
        return Err(Failure::new("JOBGATE-LIMIT", text));
    }
    Ok(title)
}

fn results_as_xml(children: &[ChildResult]) -> Payload {
    let mut out = Writer::new();
    out.open("results");
    for child in children {
        out.open("result").attribute("order", &child.id);
        child.payload.iter().for_each(|payload| write_result(&mut out, payload));
        out.close();
    }
    Payload::xml(out.finish())
}

fn write_result(out: &mut Writer, payload: &Payload) {
    match str::from_utf8(&payload.bytes) {
        Ok(text) if payload.is_xml() && xml::is_well_formed(text) => out.raw(text),
        Ok(text) if !text.contains(xml_forbids) => out.text(text),
        _ => out.attribute("encoding", "base64").text(&BASE64_STANDARD.encode(&payload.bytes)),
    };
}

fn results_as_json(children: &[ChildResult]) -> Payload {
    let results = children.iter().map(|child| child.payload.as_ref().map_or("null".into(), json_result));
    Payload::json(format!("[{}]", results.collect::<Vec<_>>().join(",")))
}

fn json_result(payload: &Payload) -> Cow<'_, str> {
    match str::from_utf8(&payload.bytes) {
        Ok(text) if payload.is_json() && serde_json::from_str::<IgnoredAny>(text).is_ok() => {
            text.trim().into()
        }
        Ok(text) => serde_json::Value::from(text).to_string().into(),
        Err(_) => serde_json::json!({ "base64": BASE64_STANDARD.encode(&payload.bytes) }).to_string().into(),
    }
}

fn failed(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-SPLIT", format_args!("The payload cannot be split: {cause}"))
}
