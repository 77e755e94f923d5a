//! A loopback HTTP server that records requests, and answers as a test scripts it.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use super::eventually;

#[derive(Clone, Debug)]
pub struct Recorded {
    /// How many requests came before it.
    pub index: usize,
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Recorded {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// Empty if there is no such header.
    pub fn header(&self, name: &str) -> String {
        self.headers
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into())
            .unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

#[derive(Clone, Debug)]
pub struct MockReply {
    /// With none, the connection is closed without an answer.
    response: Option<Response<Full<Bytes>>>,
    delay: Duration,
}

impl MockReply {
    pub fn status(status: u16) -> Self {
        let response = Response::builder().status(status).body(Full::default()).unwrap();
        Self { response: Some(response), delay: Duration::ZERO }
    }

    pub fn json(body: impl ToString) -> Self {
        Self::status(200).header("content-type", "application/json").body(body.to_string())
    }

    pub fn xml(body: impl ToString) -> Self {
        Self::status(200).header("content-type", "text/xml").body(body.to_string())
    }

    pub fn hang_up() -> Self {
        Self { response: None, delay: Duration::ZERO }
    }

    /// The connection stays open, and no answer comes.
    pub fn silence() -> Self {
        Self::hang_up().after(Duration::from_secs(3600))
    }

    pub fn with_status(mut self, status: u16) -> Self {
        *self.response.as_mut().unwrap().status_mut() = status.try_into().unwrap();
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.response.as_mut().unwrap().headers_mut().append(name, value.parse().unwrap());
        self
    }

    pub fn body(mut self, body: impl Into<Bytes>) -> Self {
        *self.response.as_mut().unwrap().body_mut() = Full::new(body.into());
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

struct State {
    script: Box<dyn FnMut(&Recorded) -> MockReply + Send>,
    requests: Vec<Recorded>,
}

pub struct Mock {
    /// Such as `http://127.0.0.1:40123`.
    pub base_url: String,
    state: Arc<Mutex<State>>,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Mock {
    /// It has a thread of its own, so it also answers while the test blocks.
    pub fn start(script: impl FnMut(&Recorded) -> MockReply + Send + 'static) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let base_url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { script: Box::new(script), requests: Vec::new() }));
        let (stop, stopped) = oneshot::channel();
        let serving = accept(listener, state.clone());
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.spawn(serving);
            runtime.block_on(stopped).ok();
        });
        Self { base_url, state, _stop_on_drop: stop }
    }

    /// Gives these replies in turn, and then repeats the last.
    pub fn replying(replies: impl Into<Vec<MockReply>>) -> Self {
        let replies = replies.into();
        Self::start(move |request| replies[request.index.min(replies.len() - 1)].clone())
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base_url)
    }

    pub fn requests(&self) -> Vec<Recorded> {
        self.state.lock().requests.clone()
    }

    /// Returns all requests, once there are at least `count`.
    pub async fn wait_for(&self, count: usize) -> Vec<Recorded> {
        let enough = async || Some(self.requests()).filter(|requests| requests.len() >= count);
        eventually(&format!("{count} requests to the mock"), enough).await
    }
}

async fn accept(listener: std::net::TcpListener, state: Arc<Mutex<State>>) {
    let listener = TcpListener::from_std(listener).unwrap();
    while let Ok((stream, _)) = listener.accept().await {
        let state = state.clone();
        let service = service_fn(move |request| answer(request, state.clone()));
        tokio::spawn(
            hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
        );
    }
}

async fn answer(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> Result<Response<Full<Bytes>>, String> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map_err(|error| error.to_string())?.to_bytes();
    let reply = {
        let mut state = state.lock();
        let (method, target) = (head.method.to_string(), head.uri.to_string());
        let recorded = Recorded { index: state.requests.len(), method, target, headers: head.headers, body };
        let reply = (state.script)(&recorded);
        state.requests.push(recorded);
        reply
    };
    if !reply.delay.is_zero() {
        tokio::time::sleep(reply.delay).await;
    }
    reply.response.ok_or_else(|| "scripted to hang up".to_owned())
}
