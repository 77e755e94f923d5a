//! Reads a request's body within the limits on size, memory and time, and undoes its content coding.

use std::io::Read;
use std::mem::take;
use std::time::Duration;

use bytes::Bytes;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, EXPECT};
use http::{HeaderMap, StatusCode};
use http_body::Body;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::{Instant, timeout, timeout_at};

use super::budget::Share;
use crate::api::rejection::Rejection;
use crate::document::offload;
use crate::model::settings::Limits;

/// Each byte earns a client this much time, so it must send 500 a second on average.
const TIME_PER_BYTE: Duration = Duration::from_millis(2);
/// Each costs a fresh decoder, even if it is empty.
const MOST_GZIP_MEMBERS: usize = 10_000;
/// Copying bytes is about this much faster than the work that `offload` is measured in.
const COPYING_SPEED: usize = 32;
/// Enough of a refused body to tell its protocol.
const START_BYTES: usize = 4096;
const WAIT_FOR_START: Duration = Duration::from_millis(500);
/// Closing on unread bytes resets the connection, and a client that is still sending would lose the answer.
pub const LINGER: Duration = Duration::from_secs(5);

/// Bytes that count toward the limits as they arrive.
pub struct Buffer {
    bytes: Vec<u8>,
    limit: usize,
    announced: Option<usize>,
}

impl Buffer {
    pub fn new(limits: &Limits) -> Self {
        Self { bytes: Vec::new(), limit: limits.body_bytes, announced: None }
    }

    pub fn push(&mut self, chunk: &[u8], share: &mut Share) -> Result<(), Rejection> {
        let (needed, capacity) = (self.bytes.len() + chunk.len(), self.bytes.capacity());
        self.check_size(needed)?;
        if needed > capacity {
            // An announced size is believed once a fair part of it has come.
            let wanted = self.announced.map_or(capacity * 3 / 2, |announced| announced.min(needed * 4));
            let wanted = wanted.clamp(needed, self.limit);
            share.take(wanted - capacity)?;
            let held = self.bytes.len();
            offload(held / COPYING_SPEED, || self.bytes.reserve_exact(wanted - held));
        }
        self.bytes.extend_from_slice(chunk);
        Ok(())
    }

    pub fn take(&mut self) -> Bytes {
        take(&mut self.bytes).into()
    }

    fn check_size(&self, size: usize) -> Result<(), Rejection> {
        if size <= self.limit {
            return Ok(());
        }
        let message =
            format!("the request is too large: the limit is {} bytes, after decompression", self.limit);
        Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }
}

/// Ends a request whose client falls silent, or only trickles.
pub struct Pace {
    silence: Duration,
    deadline: Instant,
}

impl Pace {
    pub fn new(limits: &Limits) -> Self {
        Self { silence: limits.silence, deadline: Instant::now() + limits.silence }
    }

    pub async fn wait<T>(&self, read: impl Future<Output = T>) -> Result<T, Rejection> {
        timeout_at(self.deadline, read).await.map_err(|_| {
            let message =
                format!("the request timed out: it came too slowly, or paused for {:?}", self.silence);
            Rejection::new(StatusCode::REQUEST_TIMEOUT, message)
        })
    }

    pub fn credit(&mut self, bytes: usize) {
        self.deadline = (self.deadline + TIME_PER_BYTE * bytes as u32).min(Instant::now() + self.silence);
    }
}

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
}

/// A body on its way in.
pub struct Upload {
    incoming: Incoming,
    buffer: Buffer,
    coding: Result<Option<Coding>, Rejection>,
    /// Reading would make the client send a body that it is still holding back.
    awaits_continue: bool,
}

impl Upload {
    pub fn new(incoming: Incoming, headers: &HeaderMap, limits: &Limits) -> Self {
        let announced = incoming.size_hint().exact().map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        let buffer = Buffer { announced, ..Buffer::new(limits) };
        Self { incoming, buffer, coding: coding_of(headers), awaits_continue: headers.contains_key(EXPECT) }
    }

    /// Keeps `headers` true to the body that it returns.
    pub async fn read(
        &mut self,
        headers: &mut HeaderMap,
        mut share: Share,
        limits: &Limits,
    ) -> Result<(Bytes, Share), Rejection> {
        let coding = self.coding.clone()?;
        self.receive(&mut share, limits).await?;
        let received = self.buffer.take();
        let Some(coding) = coding.filter(|_| !received.is_empty()) else { return Ok((received, share)) };

        let buffer = Buffer::new(limits);
        let inflating = tokio::task::spawn_blocking(move || inflate(coding, &received, buffer, share));
        let (body, share) =
            inflating.await.map_err(|_| Rejection::unavailable("the gateway is stopping"))??;
        headers.remove(CONTENT_ENCODING);
        headers.insert(CONTENT_LENGTH, body.len().into());
        Ok((body, share))
    }

    async fn receive(&mut self, share: &mut Share, limits: &Limits) -> Result<(), Rejection> {
        if let Some(announced) = self.buffer.announced {
            self.buffer.check_size(announced)?;
            share.check(announced)?;
        }
        self.awaits_continue = false;
        let mut pace = Pace::new(limits);
        while !self.incoming.is_end_stream()
            && let Some(frame) = pace.wait(self.incoming.frame()).await?
        {
            let frame =
                frame.map_err(|_| Rejection::bad_request("the body is cut short, or badly chunked"))?;
            if let Some(chunk) = frame.data_ref() {
                self.buffer.push(chunk, share)?;
                pace.credit(chunk.len());
            }
        }
        Ok(())
    }

    /// Returns how the body starts, if that can be known, and discards the rest.
    pub async fn abandon(mut self) -> Vec<u8> {
        let mut start = self.buffer.bytes[..self.buffer.bytes.len().min(START_BYTES)].to_vec();
        if self.awaits_continue {
            return start;
        }
        let deadline = Instant::now() + WAIT_FOR_START;
        while start.len() < START_BYTES
            && let Ok(Some(Ok(frame))) = timeout_at(deadline, self.incoming.frame()).await
        {
            start.extend(frame.data_ref().into_iter().flatten().take(START_BYTES));
        }
        let mut rest = self.incoming;
        if !rest.is_end_stream() {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = rest.frame().await {} }));
        }
        if matches!(self.coding, Ok(None)) { start } else { Vec::new() }
    }
}

fn coding_of(headers: &HeaderMap) -> Result<Option<Coding>, Rejection> {
    let mut values = headers.get_all(CONTENT_ENCODING).iter();
    let Some(value) = values.next() else { return Ok(None) };
    let name = String::from_utf8_lossy(value.as_bytes()).to_lowercase();
    match (name.trim(), values.next()) {
        ("" | "identity", None) => Ok(None),
        ("gzip" | "x-gzip", None) => Ok(Some(Coding::Gzip)),
        ("deflate", None) => Ok(Some(Coding::Deflate)),
        _ => {
            let message =
                format!("the Content-Encoding `{name}` is not supported; use gzip or deflate, once");
            Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message)
                .with_header(ACCEPT_ENCODING, "gzip, deflate"))
        }
    }
}

fn inflate(
    coding: Coding,
    mut packed: &[u8],
    mut buffer: Buffer,
    mut share: Share,
) -> Result<(Bytes, Share), Rejection> {
    for _ in 0..MOST_GZIP_MEMBERS {
        match coding {
            Coding::Gzip => drain("gzip", GzDecoder::new(&mut packed), &mut buffer, &mut share),
            Coding::Deflate => {
                drain("deflate (zlib)", ZlibDecoder::new(take(&mut packed)), &mut buffer, &mut share)
            }
        }?;
        if packed.is_empty() {
            return Ok((buffer.take(), share));
        }
    }
    Err(Rejection::bad_request(format!("the body has more than {MOST_GZIP_MEMBERS} gzip members")))
}

fn drain(
    name: &str,
    mut decoder: impl Read,
    buffer: &mut Buffer,
    share: &mut Share,
) -> Result<(), Rejection> {
    let mut chunk = [0; 32 << 10];
    loop {
        match decoder.read(&mut chunk) {
            Ok(0) => return Ok(()),
            Ok(length) => buffer.push(&chunk[..length], share)?,
            Err(error) => {
                return Err(Rejection::bad_request(format!("the body is not valid {name}: {error}")));
            }
        }
    }
}
