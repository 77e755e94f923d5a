//! The order's web service, and the request and response of a synchronous call.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use http::{HeaderName, HeaderValue};

use super::values::{Argument, Arguments, Datum, Reply};
use super::{Caller, unknown};
use crate::jobs::javascript::scene::Scene;
use crate::jobs::javascript::script_error;
use crate::jobs::service::{already_sent, no_request};
use crate::model::contents::{Request, Response};
use crate::model::media;
use crate::model::outcome::Outcome;
use crate::model::service::Service;
use crate::model::task::Failure;

const CONTENT_TYPE: &str = "Content-Type";
/// The gateway frames the response itself.
const FRAMING_HEADERS: [&str; 3] = ["content-length", "transfer-encoding", "connection"];
const MOST_HEADER_BYTES: usize = 64 << 10;

pub fn call(caller: &Caller, member: &str, mut arguments: Arguments) -> Reply {
    let scene = &mut *caller.stage.scene();
    Ok(match member {
        "exists" => of_order(scene).is_ok().into(),
        "has_operation" => request(scene).is_ok().into(),
        "name" => of_order(scene)?.name.as_str().into(),
        "forward_xslt_stylesheet_path" => {
            let stylesheet = of_order(scene)?.forward_stylesheet.as_ref();
            stylesheet.and_then(|stylesheet| stylesheet.path.as_deref()).unwrap_or_default().into()
        }
        "peer" => request(scene)?.peer.as_str().into(),
        "url" => request(scene)?.url.split('?').next().into(),
        "request_header" => request(scene)?.header(&arguments.text()).unwrap_or_default().into(),
        "request_text" => text_of(request(scene)?)?.into(),
        "request_bytes" => Datum::Bytes(request(scene)?.body.clone()),
        "media_type" => media::essence(&arguments.text()).into(),
        "charset" => media::charset(&arguments.text()).unwrap_or_default().into(),
        "response_header" => {
            let response = scene.outcome.response.as_ref().or(scene.draft.as_ref());
            response.and_then(|response| header(response, &arguments.text())).unwrap_or_default().into()
        }
        _ => return respond(scene, member, arguments),
    })
}

pub fn of_order(scene: &Scene) -> Result<&Arc<Service>, Failure> {
    let origin = scene.order.as_ref().map(|order| &order.origin);
    let called = origin.and_then(|origin| scene.definitions.services.get(&origin.caller.as_ref()?.service));
    let named = || scene.definitions.service_named(origin?.web_service.as_ref()?);
    called.or_else(named).ok_or_else(|| Failure::new("SCHEDULER-240", "The order has no web service"))
}

fn request(scene: &Scene) -> Result<&Request, Failure> {
    scene.contents.request.as_deref().ok_or_else(no_request)
}

fn text_of(request: &Request) -> Result<String, Failure> {
    let encoding = match request.header(CONTENT_TYPE).and_then(media::charset) {
        Some(charset) => encoding_named(charset)?,
        None if str::from_utf8(&request.body).is_ok() => UTF_8,
        // JobScheduler's default, which its clients rely on.
        None => WINDOWS_1252,
    };
    Ok(encoding.decode(&request.body).0.into_owned())
}

fn encoding_named(charset: &str) -> Result<&'static Encoding, Failure> {
    let unknown = || script_error(format_args!("The charset `{charset:.40}` is not known"));
    Encoding::for_label_no_replacement(charset.as_bytes()).ok_or_else(unknown)
}

fn respond(scene: &mut Scene, member: &str, mut arguments: Arguments) -> Reply {
    request(scene)?;
    if scene.order.as_ref().is_some_and(|order| order.progress.responded) {
        return Err(already_sent());
    }
    let most_bytes = scene.limits().body_bytes;
    let empty = || Response { status: 200, headers: Vec::new(), body: Default::default() };
    let draft = scene.draft.get_or_insert_with(empty);
    match member {
        "set_status" => match arguments.number("status_code")? {
            status @ 200..=599 => draft.status = status,
            status => {
                return Err(script_error(format_args!("The status {status} is not between 200 and 599")));
            }
        },
        "set_header" => set_header(draft, arguments.text(), arguments.text())?,
        "set_content" => {
            let body = match arguments.any() {
                Argument::Null => Vec::new(),
                Argument::Text(text) => encode(text, &arguments.text())?,
                Argument::Bytes(bytes) => bytes,
            };
            if body.len() > most_bytes {
                let text = format!("The response would take {} bytes; the limit is {most_bytes}", body.len());
                return Err(Failure::new("JOBGATE-LIMIT", text));
            }
            draft.body = body.into();
        }
        "send" => {
            let response = scene.draft.take();
            scene.apply(Outcome { response, ..Outcome::default() });
        }
        _ => return unknown(member),
    }
    Ok(Datum::Null)
}

fn encode(text: String, charset: &str) -> Result<Vec<u8>, Failure> {
    let encoding = if charset.is_empty() { UTF_8 } else { encoding_named(charset)? };
    let (bytes, used, has_lost) = encoding.encode(&text);
    if has_lost || used != encoding {
        return Err(script_error(format_args!("The response cannot be written in {charset}; use UTF-8")));
    }
    Ok(bytes.into_owned())
}

fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response
        .headers
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.as_str())
}

fn set_header(response: &mut Response, name: String, value: String) -> Result<(), Failure> {
    let bad = |why: &str| script_error(format_args!("The header {:?} {why}", format!("{name:.80}")));
    let parsed = HeaderName::try_from(&name).map_err(|_| bad("has no valid name"))?;
    HeaderValue::try_from(&value).map_err(|_| bad("may hold only printable ASCII characters"))?;
    response.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(&name));
    let others: usize = response.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
    if others + name.len() + value.len() > MOST_HEADER_BYTES {
        return Err(bad(&format!("would take the headers past {MOST_HEADER_BYTES} bytes")));
    }
    if !value.is_empty() && !FRAMING_HEADERS.contains(&parsed.as_str()) {
        response.headers.push((name, value));
    }
    Ok(())
}
