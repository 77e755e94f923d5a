//! `<read_request>`: takes the order's parameters from the request that made it.

use std::fmt::Display;
use std::iter;

use crate::document::offload;
use crate::document::query::Input;
use crate::document::xml::{Document, Node};
use crate::jobs::step::Step;
use crate::model::contents::{Payload, Request};
use crate::model::media;
use crate::model::outcome::Outcome;
use crate::model::params::Params;
use crate::model::service::jobs::ReadRequest;
use crate::model::task::Failure;

pub fn run(job: &ReadRequest, step: &Step<'_>) -> Result<Outcome, Failure> {
    let request = step.contents.request.as_ref().ok_or_else(super::no_request)?;
    offload(request.body.len(), || {
        // The gateway has taken a form apart already, and other bytes have no parameters.
        let Some(mut document) = as_xml(request, job, step)? else { return Ok(Outcome::default()) };
        let Some(stylesheet) = &job.stylesheet else { return take_params(document.root(), step) };
        let output = super::transform(stylesheet, &mut document, step).map_err(failed)?;
        let root = output.root().ok_or_else(|| failed("the stylesheet gave no element"))?;
        let payload = root.child("xml_payload").map(|holder| holder.children().next());
        let payload = payload.map(|element| element.map(|element| Payload::xml(element.to_xml())));
        Ok(Outcome { payload, ..take_params(root, step)? })
    })
}

/// A stylesheet also gets JSON, converted.
fn as_xml(request: &Request, job: &ReadRequest, step: &Step<'_>) -> Result<Option<Document>, Failure> {
    let content_type = request.header("content-type").unwrap_or_default();
    match media::first_character(&request.body) {
        Some(b'<') => {
            let limits = step.definitions.settings.limits.xml();
            Document::parse(&request.body, media::charset(content_type), &limits).map(Some).map_err(failed)
        }
        Some(b'{' | b'[') if job.stylesheet.is_some() => {
            Input::new(request.body.clone(), content_type).into_xml(step.bounds()).map(Some).map_err(failed)
        }
        _ => Ok(None),
    }
}

/// The first `<params>` anywhere replaces the order's parameters.
fn take_params(root: Node<'_>, step: &Step<'_>) -> Result<Outcome, Failure> {
    let Some(list) = iter::once(root).chain(root.descendants()).find(|node| node.name() == "params") else {
        return Ok(Outcome::default());
    };
    let mut params =
        list.children().filter(|child| child.name() == "param").map(pair).collect::<Result<Params, _>>()?;
    if let Some(service) = step.service() {
        service.accept(&mut params, true, step.definitions).map_err(failed)?;
    }
    Ok(Outcome { clear_params: true, params, ..Outcome::default() })
}

fn pair(param: Node<'_>) -> Result<(String, String), Failure> {
    let part = |name| param.attribute(name).or_else(|| Some(param.child(name)?.text()));
    let name =
        part("name").filter(|name| !name.trim().is_empty()).ok_or_else(|| failed("a <param> has no name"))?;
    Ok((name.trim().to_owned(), part("value").unwrap_or_else(|| param.own_text()).into_owned()))
}

fn failed(cause: impl Display) -> Failure {
    Failure::new("JOBGATE-REQUEST", format_args!("The request cannot be read: {cause}"))
}
