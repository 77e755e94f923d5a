//! The operations of a fixed WSDL: which one a request calls, and what its order answers.

use http::HeaderMap;
use http::header::CONTENT_TYPE;

use super::fault::Fault;
use crate::document::xml::{Document, Limits, Node};
use crate::model::contents::Payload;
use crate::model::history::OrderDetail;
use crate::model::media;
use crate::model::service::Service;
use crate::model::service::contract::validate;
use crate::model::service::wsdl::{FixedContract, Operation, ReplyForm};

/// The Body's element decides, and the action only among operations that share an element.
pub(super) fn find<'a>(
    contract: &'a FixedContract,
    element: Option<Node<'_>>,
    action: Option<&str>,
) -> Result<Option<&'a Operation>, Fault> {
    let takes_it = |operation: &&Operation| match (&operation.input, element) {
        (Some(name), Some(element)) => name.names(element),
        (name, element) => name.is_none() && element.is_none(),
    };
    let mut candidates = contract.operations.iter().filter(takes_it);
    if candidates.clone().nth(1).is_none() {
        return Ok(candidates.next());
    }
    let action = action.unwrap_or_default();
    let named = candidates.find(|operation| operation.actions.iter().any(|known| known == action));
    named
        .map(Some)
        .ok_or_else(|| Fault::sender("several operations take this element; name one in SOAPAction"))
}

/// Of SOAP 1.1's header, or SOAP 1.2's media type.
pub(super) fn action(headers: &HeaderMap) -> Option<&str> {
    let header = headers.get("soapaction").and_then(|action| action.to_str().ok());
    let labelled = || media::parameter(headers.get(CONTENT_TYPE)?.to_str().ok()?, "action");
    header.map(|action| action.trim().trim_matches('"')).filter(|action| !action.is_empty()).or_else(labelled)
}

/// Whether the request's action is that of a one-way operation, whose caller need not stay for an answer.
pub fn may_be_one_way(service: &Service, headers: &HeaderMap) -> bool {
    let operations = service.fixed_contract().into_iter().flat_map(|contract| &contract.operations);
    operations.filter(|operation| operation.reply == ReplyForm::None).any(|operation| {
        let given = action(headers).unwrap_or_default();
        operation.actions.iter().any(|known| known == given)
            || (operation.actions.is_empty() && given.is_empty())
    })
}

pub(super) fn payload(contract: &FixedContract, element: Option<Node<'_>>) -> Result<Option<Payload>, Fault> {
    let Some(element) = element else { return Ok(None) };
    validate(&contract.schema, element)?;
    Ok(Some(Payload::xml(element.to_xml())))
}

/// What the Body holds when the order has succeeded.
pub(super) fn response<'a>(operation: &Operation, detail: &'a OrderDetail) -> Result<&'a str, Fault> {
    if operation.reply != ReplyForm::Element {
        return Ok("");
    }
    let id = &detail.order.id;
    let missing = || Fault::receiver(format!("order `{id}` left no XML payload to answer with")).about(id);
    detail.contents.payload.as_ref().and_then(Payload::xml_text).ok_or_else(missing)
}

/// The final payload of a failed order, unless that is still the request.
pub(super) fn fault_detail<'a>(operation: &Operation, detail: &'a OrderDetail) -> Option<&'a str> {
    let xml = detail.contents.payload.as_ref()?.xml_text()?;
    let document = Document::parse_str(xml, &Limits::WIDEST).ok()?;
    operation.input.as_ref().is_none_or(|input| !input.names(document.root())).then_some(xml)
}
