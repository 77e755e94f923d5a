//! `<read_request>` and `<send_response>`, and JobScheduler's Java classes that do the same.

use std::sync::Arc;

use super::stylesheet;
use crate::config::Element;
use crate::document::xml::Stylesheet;
use crate::model::action::Action;
use crate::model::params::Params;
use crate::model::service::jobs::{ReadRequest, ResponseBody, SendResponse};

pub fn read_request(element: &Element<'_>) -> Action {
    let stylesheet = stylesheet::read(element, "stylesheet").map(|stylesheet| stylesheet.compiled);
    Action::ReadRequest(ReadRequest { stylesheet })
}

pub fn send_response(element: &Element<'_>) -> Action {
    let stylesheet = stylesheet::read(element, "stylesheet");
    let body = stylesheet.map_or(ResponseBody::Payload, |found| ResponseBody::Transformed(found.compiled));
    let content_type = element.parsed("content_type", |text| match text.parse::<mime::Mime>() {
        Ok(_) => Ok(text.to_owned()),
        Err(_) => Err("use a media type, such as `text/plain`"),
    });
    Action::SendResponse(SendResponse { body, content_type })
}

pub fn request_class(script: &Element<'_>, _owner: &Element<'_>, params: &Params) -> Option<Action> {
    Some(Action::ReadRequest(ReadRequest { stylesheet: named_by("request_stylesheet", script, params) }))
}

pub fn response_class(script: &Element<'_>, _owner: &Element<'_>, params: &Params) -> Option<Action> {
    let body = named_by("response_stylesheet", script, params)
        .map_or(ResponseBody::Params, ResponseBody::Transformed);
    Some(Action::SendResponse(SendResponse { body, content_type: None }))
}

/// `params` are the job's, so an order cannot choose the stylesheet.
fn named_by(param: &str, script: &Element<'_>, params: &Params) -> Option<Arc<Stylesheet>> {
    let path = params.get(param).filter(|path| !path.trim().is_empty())?;
    Some(stylesheet::load(script, path)?.compiled)
}
