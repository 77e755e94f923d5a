//! A real call from a service's form, and what came of it.

use std::sync::Arc;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method, Uri};
use http_body_util::BodyExt;
use jiff::Timestamp;
use memchr::memmem;

use super::sample::Sample;
use crate::api::call::Call;
use crate::api::console::excerpt::Excerpt;
use crate::api::console::parts::Link;
use crate::api::console::text::elapsed;
use crate::api::console::view::View;
use crate::api::rejection::Rejection;
use crate::api::services::{self, Stage, escaped_path};
use crate::document::offload;
use crate::model::history::OrderFilter;
use crate::model::order::Order;
use crate::model::secrets::Secrets;
use crate::model::service::Service;

/// Keeping the stages of a call takes many times its size, and a page shows only the start of each.
const LARGEST_TRACED: usize = 1 << 20;
const ORDERS_SEARCHED: usize = 20;

#[derive(Default)]
pub struct Trial {
    pub sent: Option<Sample>,
    pub order: Option<Link>,
    /// The reply, and then the documents that led to it.
    pub stages: Vec<Excerpt>,
    pub is_untraced: bool,
}

impl Trial {
    pub async fn run(view: &View<'_>, service: &Arc<Service>) -> Result<Self, Rejection> {
        let [media_type, body] = view.fields(["type", "body"]);
        let sent = Sample { name: String::new(), media_type, body };
        let call = call(view, service, &sent)?;
        tracing::info!(actor = call.actor(), service = call.path, "a service is tried from the console");
        let is_untraced = call.body.len() > LARGEST_TRACED;
        let (reply, stages) = match is_untraced {
            true => (services::answer(view.gateway, service, call).await, Vec::new()),
            false => services::trace(view.gateway, service, call).await,
        };
        let media_type = reply.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let took = elapsed(view.now, Timestamp::now());
        let summary = format!("{} · {} · {took}", reply.status, media_type.unwrap_or("no body"));
        let body = reply.body.collect().await.map_err(|_| Rejection::unavailable("the reply was cut off"))?;
        let body = body.to_bytes();

        let mut documents = vec![(("Reply", summary.as_str()), &body[..])];
        documents.extend(stages.iter().map(|(stage, document)| (caption(*stage), document.as_bytes())));
        let order = order_named_in(view, documents.iter().map(|(_, document)| *document).collect()).await?;
        // The stages in between are not for callers, and so may hold what a stylesheet was given.
        let secrets: Secrets = service.params.secrets().collect();
        let excerpts = documents.into_iter().map(|((title, note), document)| {
            offload(document.len(), || Excerpt::document(title, &secrets.masked(document)).noting(note))
        });
        Ok(Self { sent: Some(sent), order, stages: excerpts.collect(), is_untraced })
    }
}

fn call(view: &View<'_>, service: &Service, sent: &Sample) -> Result<Call, Rejection> {
    let media_type = HeaderValue::from_str(sent.media_type.trim());
    let media_type =
        media_type.map_err(|_| Rejection::bad_request("the content type cannot stand in a header"))?;
    let uri = escaped_path(&service.url_path).parse::<Uri>();
    Ok(Call {
        method: Method::POST,
        uri: uri.map_err(|_| Rejection::bad_request("the service's path is not an address"))?,
        path: service.url_path.clone(),
        headers: HeaderMap::from_iter([(CONTENT_TYPE, media_type)]),
        body: sent.body.clone().into(),
        user: view.call.user.clone(),
        base_url: view.call.base_url.clone(),
        traceparent: None,
        ..*view.call
    })
}

/// Other callers add orders meanwhile, so the time alone does not tell which is this call's.
async fn order_named_in(view: &View<'_>, documents: Vec<&[u8]>) -> Result<Option<Link>, Rejection> {
    let filter = OrderFilter { limit: ORDERS_SEARCHED, ..OrderFilter::default() };
    let is_named = |order: &&Order| {
        documents.iter().any(|document| memmem::find(document, order.id.as_bytes()).is_some())
    };
    let found = view.engine.orders(filter).await?.orders;
    let mut called = found.iter().filter(|order| order.origin.caller.is_some() && order.created >= view.now);
    Ok(called.find(is_named).map(|order| Link::order(&order.id, order.history_id)))
}

fn caption(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::Request => ("1. Request", "what the request stylesheet gets"),
        Stage::Command => ("2. Command", "what it makes of that"),
        Stage::Answer => ("3. Answer", "what the response stylesheet gets"),
        Stage::Response => ("4. Response", "what it makes of that"),
    }
}
