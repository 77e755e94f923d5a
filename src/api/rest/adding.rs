//! A new order from JSON.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use http::header::LOCATION;
use jiff::tz::TimeZone;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Answer, Request};
use crate::api::idempotency::order_key;
use crate::api::json_input::{read_body, read_params, read_start};
use crate::api::operations::add;
use crate::api::payloads::file_payload;
use crate::api::rejection::Rejection;
use crate::document::offload;
use crate::model::command::NewOrder;
use crate::model::contents::{Contents, Payload};
use crate::model::media;
use crate::model::order::Target;
use crate::model::path::ObjectPath;
use crate::model::settings::Limits;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wanted {
    job_chain: Option<String>,
    job: Option<String>,
    id: Option<String>,
    replace: bool,
    title: Option<String>,
    priority: i32,
    at: Option<String>,
    state: Option<String>,
    end_state: Option<String>,
    suspended: bool,
    params: Option<Box<RawValue>>,
    secret_params: Option<Box<RawValue>>,
    payload: Option<Box<RawValue>>,
    payload_type: Option<String>,
    payload_encoding: Option<Encoding>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    Base64,
}

impl Request<'_> {
    pub(super) async fn add_order(self) -> Answer {
        self.takes(&["wait"])?;
        let (wait, context) = (self.wait()?, self.gateway.config.current().context.clone());
        let wanted: Wanted = read_body(self.call, &context.limits)?;
        let mut new =
            offload(self.call.body.len(), || wanted.into_order(&context.time_zone, &context.limits))?;
        new.key = order_key(self.call, "/api/orders", None, |digest| digest.update(&self.call.body))?;
        let order = add(self.gateway, self.call, new).await?;
        // Relative to this address, so that it holds behind any proxy.
        let folder = if self.call.uri.path().ends_with('/') { "" } else { "orders/" };
        let id = utf8_percent_encode(&order.id, NON_ALPHANUMERIC);
        let location = format!("{folder}{id}?history_id={}", order.history_id);
        Ok(self.changed(&order, wait).await?.with_header(LOCATION, location))
    }
}

impl Wanted {
    fn into_order(self, zone: &TimeZone, limits: &Limits) -> Result<NewOrder, Rejection> {
        let target = match (&self.job_chain, &self.job) {
            (Some(chain), None) => Target::Chain(ObjectPath::new(chain)),
            (None, Some(job)) => Target::Job(ObjectPath::new(job)),
            _ => return Err(Rejection::bad_request("name either a `job_chain` or a `job`")),
        };
        let contents = Contents::with_payload(self.payload(limits)?);
        let mut params = read_params("params", self.params.as_deref(), false, limits)?;
        params.merge(&read_params("secret_params", self.secret_params.as_deref(), true, limits)?);
        Ok(NewOrder {
            id: self.id.filter(|id| !id.is_empty()),
            replace: self.replace,
            title: self.title.unwrap_or_default(),
            priority: self.priority,
            start: read_start("at", self.at.as_deref(), zone)?,
            state: self.state,
            end_state: self.end_state,
            suspended: self.suspended,
            force: self.job.is_some(),
            params,
            contents,
            ..NewOrder::new(target)
        })
    }

    /// The reverse of how an order shows its payload.
    fn payload(&self, limits: &Limits) -> Result<Option<Payload>, Rejection> {
        let Some(value) = self.payload.as_deref().map(RawValue::get) else { return Ok(None) };
        let text = || {
            let wrong = |_| Rejection::bad_request("a `payload` that is not of a JSON type must be a string");
            serde_json::from_str::<String>(value).map_err(wrong)
        };
        let label = self.payload_type.as_deref();
        if label.is_some_and(|label| label.parse::<mime::Mime>().is_err()) {
            return Err(Rejection::bad_request("`payload_type` must be a media type, such as `text/csv`"));
        }
        let payload = match (label, self.payload_encoding) {
            (_, Some(Encoding::Base64)) => {
                let wrong = |error| Rejection::bad_request(format!("`payload` is not base64: {error}"));
                file_payload(label, STANDARD.decode(text()?).map_err(wrong)?.into(), limits)?
            }
            (Some(label), None) if !Payload::new(label, "").is_json() => {
                // Whatever an XML declaration says, the text has been decoded already.
                let label = format!("{}; charset=utf-8", media::essence(label));
                file_payload(Some(&label), text()?.into(), limits)?
            }
            (_, None) => Payload::json(value.to_owned()),
        };
        Ok(Some(payload))
    }
}
