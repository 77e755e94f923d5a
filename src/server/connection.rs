//! One accepted connection: TLS, HTTP or raw XML.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::Either;
use http::{Request, Response};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::stall::{Activity, Watched};
use super::{Server, raw, stack};
use crate::api::rejection::Rejection;
use crate::api::reply::Body;
use crate::api::services;

const HEAD_BYTES: usize = 64 << 10;
const STREAMS: u32 = 256;
const TLS_HANDSHAKE: u8 = 0x16;
const USE_HTTPS: &[u8] = b"HTTP/1.0 400 Bad Request\r\n\r\nthis port takes only HTTPS\n";
/// A connection past the limit has this long to say what it wants.
const SILENCE_OVER_LIMIT: Duration = Duration::from_secs(2);

pub struct Connection {
    pub server: Arc<Server>,
    pub peer: IpAddr,
    pub local: SocketAddr,
    pub encrypted: bool,
    pub over_limit: bool,
    pub stopping: CancellationToken,
    pub activity: Arc<Activity>,
}

impl Connection {
    pub async fn serve(self, stream: TcpStream) {
        let silence = match self.over_limit {
            true => SILENCE_OVER_LIMIT,
            false => self.server.gateway.engine.definitions().settings.limits.silence,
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
        match self.over_limit {
            true => Err(Rejection::unavailable("the gateway has too many connections; try again later")),
            false => Ok(()),
        }
    }

    /// As in JobScheduler, a capital letter starts HTTP.
    async fn speak(self: &Arc<Self>, stream: TcpStream) -> io::Result<()> {
        let mut first = [0];
        let peeked = self.stopping.run_until_cancelled(stream.peek(&mut first)).await;
        if peeked.transpose()? != Some(1) {
            return Ok(());
        }
        let mut stream = Watched { stream, activity: self.activity.clone() };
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

    async fn speak_https(self: &Arc<Self>, stream: Watched<TcpStream>) -> io::Result<()> {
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

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let _busy = self.activity.busy();
        if self.over_limit {
            // HTTP/2 has no other way to end after one answer.
            self.stopping.cancel();
        }
        stack::answer(&self, request).await.into()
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
        let mut builder = auto::Builder::new(TokioExecutor::new());
        // Old clients look for `Content-Length` in this spelling. `Activity` stands in for the timeout.
        builder.http1().title_case_headers(true).max_buf_size(HEAD_BYTES).header_read_timeout(None);
        builder.http1().keep_alive(!self.over_limit);
        builder.http2().max_header_list_size(HEAD_BYTES as u32).max_concurrent_streams(STREAMS);
        let mut http = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            biased;
            ended = http.as_mut() => return ended.map_err(io::Error::other),
            () = self.stopping.cancelled() => http.as_mut().graceful_shutdown(),
        }
        http.await.map_err(io::Error::other)
    }
}
