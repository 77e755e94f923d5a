//! `<read_request>` and `<send_response>`, and JobScheduler's Java classes that do the same.

use super::stylesheet;
use crate::config::Element;
use crate::model::action::Action;
use crate::model::params::Params;
use crate::model::service::jobs::{ReadRequest, ResponseBody, SendResponse};

const PACKAGE: &str = "sos.scheduler.";
const REQUEST_CLASSES: [&str; 3] = [
    "process.JobSchedulerProcessWebServiceRequestJob",
    "process.ProcessWebServiceRequestOrderMonitor",
    "webservice.JobSchedulerWebServiceShellJobRequest",
];
const RESPONSE_CLASSES: [&str; 3] = [
    "process.JobSchedulerProcessWebServiceResponseJob",
    "process.ProcessWebServiceResponseOrderMonitor",
    "webservice.JobSchedulerWebServiceShellJobResponse",
];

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

/// The built-in job for a `java_class`, if it is one of these. `params` are the job's, never an order's.
pub fn stock_class(class: &str, script: &Element<'_>, params: &Params) -> Option<Action> {
    let class = class.trim().strip_prefix(PACKAGE)?;
    let named_by = |param| {
        let path = params.get(param).filter(|path| !path.trim().is_empty())?;
        Some(stylesheet::load(script, path)?.compiled)
    };
    if REQUEST_CLASSES.contains(&class) {
        Some(Action::ReadRequest(ReadRequest { stylesheet: named_by("request_stylesheet") }))
    } else if RESPONSE_CLASSES.contains(&class) {
        let body = named_by("response_stylesheet").map_or(ResponseBody::Params, ResponseBody::Transformed);
        Some(Action::SendResponse(SendResponse { body, content_type: None }))
    } else {
        None
    }
}
