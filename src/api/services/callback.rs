//! The message that an ended order owes to its caller's reply address.

use ring::digest::{SHA256, digest};
use uuid::{Builder, Uuid};

use super::described::Described;
use super::envelope::Soap;
use super::fault::Fault;
use super::outcome::Outcome;
use super::recipient::{self, Message, Recipient};
use super::response::{Answer, Responder};
use super::shown::Shown;
use super::stages::Stages;
use crate::api::gateway::Gateway;
use crate::jobs::step::Outgoing;
use crate::model::command::OrderRef;
use crate::model::definitions::Definitions;
use crate::model::order::Order;
use crate::model::service::Service;
use crate::model::task::Failure;

pub async fn callback(gateway: &Gateway, history_id: i64) -> Result<Outgoing, Failure> {
    let detail = gateway.engine.order(OrderRef::History(history_id)).await.map_err(failure)?;
    let definitions = gateway.engine.definitions();
    let caller = detail.order.origin.caller.as_ref();
    let stored = caller.and_then(|caller| Some((&caller.service, caller.callback.as_ref()?)));
    let (url_path, recipient) = stored.ok_or_else(|| failure("The order has no reply address"))?;
    let service = definitions.services.get(url_path);
    let service = service.ok_or_else(|| failure(format_args!("There is no service at `{url_path}` now")))?;
    let recipient: Recipient = serde_json::from_str(recipient).map_err(failure)?;
    let recipient = Recipient { callback: Some(message_id(&detail.order)), ..recipient };

    let message = result(&Shown::new(detail, service), service, &recipient, &definitions)
        .map_err(|fault| failure(fault.rejection()))?;
    let addressing = &recipient.addressing;
    let endpoint =
        addressing.callback(message.is_fault).ok_or_else(|| failure("The order has no reply address"))?;
    // The configuration may have changed since the call.
    endpoint.check_allowed(service).map_err(|fault| failure(fault.rejection()))?;
    let mut headers = vec![("content-type".to_owned(), message.content_type)];
    if recipient.soap == Some(Soap::V11) {
        let action = addressing.reply_action(message.is_fault);
        headers.push(("soapaction".to_owned(), format!("\"{}\"", action.escape_default())));
    }
    Ok(Outgoing { url: endpoint.address.clone(), headers, body: message.body })
}

/// What a caller who had waited would have got.
fn result(
    shown: &Shown<'_>,
    service: &Service,
    recipient: &Recipient,
    definitions: &Definitions,
) -> Result<Message, Fault> {
    let status = http::StatusCode::OK;
    let detail = &shown.detail;
    let described = recipient.operation.as_deref().and_then(|name| Described::named(service, name));
    match shown.outcome(definitions).into_described(described, detail) {
        Outcome::Described(_, body) => Ok(recipient.message(status, &body)),
        Outcome::Responded(response) => {
            let addressed = recipient.addressed_response(response, &definitions.settings.limits.xml());
            let content_type =
                recipient::content_type(response).unwrap_or("application/octet-stream").to_owned();
            Ok(addressed.unwrap_or(Message {
                status,
                content_type,
                body: response.body.clone(),
                is_fault: false,
            }))
        }
        Outcome::Failed(fault) => {
            let soap = recipient.soap.unwrap_or(Soap::V11);
            let body = fault.to_xml(soap, &recipient.blocks(true).unwrap_or_default()).into();
            Ok(Message { status, content_type: soap.content_type().to_owned(), body, is_fault: true })
        }
        // An operator may have restarted it since it ended; the message then shows it as it is.
        Outcome::Succeeded(_) | Outcome::UnderWay => {
            let mut answer = Answer::tree();
            answer.order(detail, definitions);
            let stages = &Stages::new(false);
            Responder { service, stylesheet: &service.response, recipient, stages }.respond(answer)
        }
    }
}

/// The same for each try, so that the receiver can drop repeats.
fn message_id(order: &Order) -> Uuid {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&digest(&SHA256, order.step_key().as_bytes()).as_ref()[..16]);
    Builder::from_custom_bytes(bytes).into_uuid()
}

fn failure(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-CALLBACK", cause)
}
