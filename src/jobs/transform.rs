//! `<transform>`: a stylesheet turns the payload into a new payload, or into parameters.

use super::log::StepLog;
use super::step::Step;
use crate::document::{detach, xml};
use crate::model::contents::Payload;
use crate::model::outcome::Outcome;
use crate::model::params::Params;
use crate::model::task::Failure;
use crate::model::transform::{Output, Transform};

const LONGEST_QUOTE: usize = 40;

pub async fn run(transform: &Transform, step: &Step<'_>) -> Result<Outcome, Failure> {
    let (input, bounds, params, log) = (step.input()?, step.bounds(), step.params(), step.log.clone());
    let can_be_stopped = step.job.timeout.is_some() || step.signals.is_some();
    let transform = transform.clone();
    let work = move || apply(&transform, input.into_xml(bounds).map_err(failed)?, &params, &log);
    if can_be_stopped { detach(work).await } else { work() }
}

fn apply(
    transform: &Transform,
    mut input: xml::Document,
    params: &Params,
    log: &StepLog,
) -> Result<Outcome, Failure> {
    let params = params.iter().filter(|param| xml::is_name(&param.name));
    let params: Vec<_> = params.map(|param| (param.name.as_str(), param.value.as_str())).collect();
    let result = transform.stylesheet.transform(&mut input, &params).map_err(failed)?;
    result.messages().iter().for_each(|message| log.info(message));
    Ok(match transform.output {
        Output::Payload => Outcome { payload: Some(payload(&result).map_err(failed)?), ..Outcome::default() },
        Output::Params => Outcome { params: params_in(&result)?, ..Outcome::default() },
    })
}

fn payload(result: &xml::Output) -> Result<Option<Payload>, xml::Error> {
    let (text, kind) = written(result)?;
    Ok((!text.is_empty()).then(|| Payload { bytes: text.into(), ..kind }))
}

/// The result without an XML declaration, and an empty payload of its media type.
fn written(result: &xml::Output) -> Result<(String, Payload), xml::Error> {
    let xml::Serialized { bytes, media_type, charset } = result.serialize()?;
    let (text, kind) = (xml::decode(&bytes, Some(&charset))?, Payload::new(media_type, ""));
    let text = if kind.is_xml() { without_declaration(&text).trim() } else { &text };
    Ok((text.to_owned(), kind))
}

/// A stylesheet that does not ask for text output writes its text escaped.
fn plain_text(result: &xml::Output) -> Result<String, xml::Error> {
    let (text, kind) = written(result)?;
    if !kind.is_xml() {
        return Ok(text);
    }
    let document = xml::Document::parse_str(&format!("<text>{text}</text>"), &xml::Limits::default())?;
    Ok(document.root().text().into_owned())
}

/// `<params><param name value/></params>`, or lines of `name=value`.
fn params_in(result: &xml::Output) -> Result<Params, Failure> {
    let Some(root) = result.root() else {
        return params_in_lines(&plain_text(result).map_err(failed)?);
    };
    if root.name() != "params" {
        return Err(failed(format_args!(
            "the result is <{}>, not <params> or lines of name=value",
            root.name()
        )));
    }
    let pair = |param: xml::Node<'_>| {
        let name = param.attribute("name").filter(|name| param.name() == "param" && !name.is_empty());
        let name = name.ok_or_else(|| failed("each child of <params> must be a <param> with a name"))?;
        Ok((name.into_owned(), param.attribute("value").unwrap_or_else(|| param.text()).into_owned()))
    };
    root.children().map(pair).collect()
}

fn params_in_lines(text: &str) -> Result<Params, Failure> {
    let lines =
        text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|line| match line.split_once('=') {
            Some((name, value)) if !name.is_empty() => Ok((name.trim_end(), value.trim_start())),
            _ => Err(failed(format_args!("the line `{line:.LONGEST_QUOTE$}` is not name=value"))),
        })
        .collect()
}

fn without_declaration(text: &str) -> &str {
    text.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(text, |(_, rest)| rest)
}

fn failed(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-TRANSFORM", format_args!("The payload cannot be transformed: {cause}"))
}
