//! `/api/`: an operator's reads and actions as JSON. `openapi.json` describes each address.

mod adding;
mod log;
mod objects;
mod orders;
mod query;
mod status;

use http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde::Serialize;

use super::call::Call;
use super::gateway::Gateway;
use super::operations::Subject;
use super::rejection::Rejection;
use super::reply::Reply;
use crate::model::order::Kind;
use crate::model::path::ObjectPath;

type Answer = Result<Reply, Rejection>;

pub async fn answer(gateway: &Gateway, call: &Call) -> Answer {
    if call.uri.path_and_query().is_some_and(|target| target.as_str().contains("%00")) {
        return Err(Rejection::bad_request("the address holds a NUL character"));
    }
    // Split before it is decoded, since an id or a name may hold a slash.
    let segments = call.uri.path().trim_end_matches('/').split('/').skip(2);
    let segments: Vec<_> = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let segments: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let reply = Request { gateway, call }.route(&segments).await?;
    Ok(reply.with_header(CACHE_CONTROL, "no-store").with_header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
}

/// The server has already made sure that the caller may read.
#[derive(Clone, Copy)]
struct Request<'a> {
    gateway: &'a Gateway,
    call: &'a Call,
}

impl Request<'_> {
    async fn route(self, segments: &[&str]) -> Answer {
        match *segments {
            ["orders"] => match self.call.method {
                Method::POST => self.add_order().await,
                Method::GET | Method::HEAD => self.search(None).await,
                _ => Err(Rejection::wrong_method("GET, HEAD, POST")),
            },
            ["orders", id] => self.reading()?.show_order(id).await,
            ["orders", id, "log"] => self.reading()?.log(id).await,
            ["orders", id, "payload"] => self.reading()?.payload(id).await,
            ["orders", id, "reports", task, name] => self.reading()?.report(id, task, name).await,
            ["orders", id, action] => self.acting()?.act_on_order(id, action).await,
            ["deliveries"] => self.reading()?.search(Some(Kind::Delivery)).await,
            ["jobs"] => self.reading()?.jobs().await,
            ["jobs", job] => self.reading()?.job(ObjectPath::new(job)).await,
            ["jobs", job, action] => self.acting()?.act(Subject::Job(ObjectPath::new(job)), action).await,
            ["chains"] => self.reading()?.chains().await,
            ["chains", chain] => self.reading()?.chain(ObjectPath::new(chain)).await,
            ["chains", chain, action] => {
                self.acting()?.act(Subject::Chain(ObjectPath::new(chain)), action).await
            }
            ["chains", chain, "nodes", state, action] => {
                self.acting()?.act(Subject::Node(ObjectPath::new(chain), state.to_owned()), action).await
            }
            ["gateway", action] => self.acting()?.act(Subject::Gateway, action).await,
            ["services"] => self.reading()?.services(),
            ["problems"] => self.reading()?.problems(),
            ["starts"] => self.reading()?.starts().await,
            ["nodes"] => self.reading()?.nodes().await,
            ["audit"] => self.reading()?.audit().await,
            [] | ["overview"] => self.reading()?.overview().await,
            _ => Err(Rejection::not_found("there is nothing at this address; /openapi.json lists them all")),
        }
    }

    fn reading(self) -> Result<Self, Rejection> {
        if self.call.only_reads() { Ok(self) } else { Err(Rejection::wrong_method("GET, HEAD")) }
    }

    fn acting(self) -> Result<Self, Rejection> {
        if self.call.method == Method::POST { Ok(self) } else { Err(Rejection::wrong_method("POST")) }
    }

    /// Only starting a job makes an order to answer with.
    async fn act(self, subject: Subject, action: &str) -> Answer {
        self.takes(&[])?;
        match subject.perform(action, self.gateway, self.call).await? {
            Some(task) => self.changed(&task, None).await,
            None => Ok(Reply::empty(StatusCode::NO_CONTENT)),
        }
    }
}

fn ok(value: &impl Serialize) -> Answer {
    Ok(Reply::json(StatusCode::OK, value))
}

#[derive(Serialize)]
struct Page<T, Cursor = i64> {
    items: Vec<T>,
    /// The `cursor` of the page that follows.
    next: Option<Cursor>,
}
