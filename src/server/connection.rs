//! One accepted connection: TLS, HTTP or raw XML.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Either;
use http::{Request, Response, Version};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::sending::reply_holding;
use super::stall::{Activity, Watched};
use super::{Server, raw, stack, streams};
use crate::api::rejection::Rejection;
use crate::api::reply::Body;
use crate::api::services;

/// Connections after these get smaller buffers, since a client can keep each buffer full.
const ROOMY_CONNECTIONS: usize = 1000;
/// Connections past the limit that are told to try again.
const SPARE_CONNECTIONS: usize = 128;
const TLS_HANDSHAKE: u8 = 0x16;
const USE_HTTPS: &[u8] = b"HTTP/1.0 400 Bad Request\r\n\r\nthis port takes only HTTPS\n";
/// A connection past the limit has this long to say what it wants.
const SILENCE_OVER_LIMIT: Duration = Duration::from_secs(2);

/// What a connection gets, by how many were open when it came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Roomy,
    Crowded,
    OverLimit,
}

impl Standing {
    /// `None` if it is to be closed unanswered.
    pub fn after(open: usize, limit: usize) -> Option<Self> {
        match open.checked_sub(limit) {
            None if open < ROOMY_CONNECTIONS => Some(Self::Roomy),
            None => Some(Self::Crowded),
            Some(excess) => (excess < SPARE_CONNECTIONS).then_some(Self::OverLimit),
        }
    }

    fn http(self) -> auto::Builder<TokioExecutor> {
        let (head_bytes, streams, window_bytes) = match self {
            Self::Roomy => (64 << 10, 256, 1 << 20),
            Self::Crowded => (16 << 10, 16, 64 << 10),
            Self::OverLimit => (64 << 10, 16, 64 << 10),
        };
        let mut builder = auto::Builder::new(TokioExecutor::new());
        builder
            .http1()
            .max_buf_size(head_bytes as usize)
            .keep_alive(self != Self::OverLimit)
            .title_case_headers(true) // old clients look for `Content-Length` in this spelling
            .header_read_timeout(None); // `Activity` stands in for it
        builder
            .http2()
            .max_header_list_size(head_bytes)
            .max_concurrent_streams(streams)
            .initial_connection_window_size(window_bytes);
        builder
    }
}

pub struct Connection {
    pub server: Arc<Server>,
    pub peer: IpAddr,
    pub local: SocketAddr,
    pub encrypted: bool,
    pub standing: Standing,
    pub stopping: CancellationToken,
    pub activity: Arc<Activity>,
}

impl Connection {
    pub async fn serve(self, stream: TcpStream) {
        let silence = match self.standing {
            Standing::OverLimit => SILENCE_OVER_LIMIT,
            _ => self.server.gateway.engine.definitions().settings.limits.silence,
        };
        let connection = Arc::new(self);
        let ended = tokio::select! {
            biased;
            ended = connection.speak(stream) => ended,
            () = connection.activity.stalled(silence) => Err(io::ErrorKind::TimedOut.into()),
        };
        if let Err(error) = ended {
            tracing::debug!(peer = %connection.peer, %error, "a connection ended early");
        }
    }

    pub fn check_limit(&self) -> Result<(), Rejection> {
        match self.standing {
            Standing::OverLimit => {
                Err(Rejection::unavailable("the gateway has too many connections; try again later"))
            }
            _ => Ok(()),
        }
    }

    /// As in JobScheduler, a capital letter starts HTTP.
    async fn speak(self: &Arc<Self>, mut stream: TcpStream) -> io::Result<()> {
        let mut first = [0];
        let peeked = self.stopping.run_until_cancelled(stream.peek(&mut first)).await;
        if peeked.transpose()? != Some(1) {
            return Ok(());
        }
        // The rarer kinds are boxed, so that a plain HTTP connection does not carry their size.
        match (self.encrypted, first[0]) {
            (false, b'A'..=b'Z') => self.speak_http(stream).await,
            (false, _) => Box::pin(raw::serve(self, stream)).await,
            (true, TLS_HANDSHAKE) => Box::pin(self.speak_https(stream)).await,
            (true, _) => {
                stream.write_all(USE_HTTPS).await?;
                raw::close(stream).await
            }
        }
    }

    async fn speak_https(self: &Arc<Self>, stream: TcpStream) -> io::Result<()> {
        let tls = self.server.gateway.engine.definitions().settings.listeners.tls.clone();
        let acceptor = TlsAcceptor::from(tls.ok_or_else(|| io::Error::other("<tls> has been removed"))?);
        match self.stopping.run_until_cancelled(acceptor.accept(stream)).await {
            Some(handshake) => self.speak_http(handshake?).await,
            None => Ok(()),
        }
    }

    fn is_one_way(&self, request: &Request<Incoming>) -> bool {
        let definitions = self.server.gateway.engine.definitions();
        let service =
            definitions.services.get(&*percent_decode_str(request.uri().path()).decode_utf8_lossy());
        service.is_some_and(|service| services::may_be_one_way(service, request.headers()))
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Watched<Body>> {
        let _busy = self.activity.busy();
        if self.standing == Standing::OverLimit {
            // HTTP/2 has no other way to end after one answer.
            self.stopping.cancel();
        }
        let reply = if request.version() != Version::HTTP_2 {
            stack::answer(&self, request).await
        } else if let Some(stream) = self.server.streams.admit(&request) {
            reply_holding(stack::answer(&self, request).await, stream)
        } else {
            streams::refusal()
        };
        Response::from(reply).map(|body| self.activity.watch(body))
    }

    async fn speak_http(
        self: &Arc<Self>,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> io::Result<()> {
        let service = service_fn(|request| {
            let is_one_way = self.is_one_way(&request);
            let answering = self.clone().answer(request);
            // PHP hangs up as soon as it has sent a one-way message, and hyper would drop the call unread.
            match is_one_way {
                true => Either::Left(tokio::spawn(answering)),
                false => Either::Right(answering.map(Ok)),
            }
        });
        let builder = self.standing.http();
        let mut http = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            ended = http.as_mut() => return ended.map_err(io::Error::other),
            () = self.stopping.cancelled() => http.as_mut().graceful_shutdown(),
        }
        http.await.map_err(io::Error::other)
    }
}
