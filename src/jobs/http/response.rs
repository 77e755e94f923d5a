//! Takes a response's bytes off the connection, up to a limit.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, RETRY_AFTER};
use reqwest::Response;

use super::error::Error;

/// A body in pieces, counted after decompression.
pub struct Chunks<'a> {
    response: &'a mut Response,
    limit: usize,
    pub count: usize,
}

impl<'a> Chunks<'a> {
    pub fn new(response: &'a mut Response, limit: usize) -> Result<Self, Error> {
        if response.content_length().is_some_and(|length| length > limit as u64) {
            return Err(Error::TooLarge(limit));
        }
        Ok(Self { response, limit, count: 0 })
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>, Error> {
        let chunk = self.response.chunk().await?;
        self.count += chunk.as_ref().map_or(0, Bytes::len);
        if self.count > self.limit { Err(Error::TooLarge(self.limit)) } else { Ok(chunk) }
    }
}

pub async fn read_body(response: &mut Response, limit: usize) -> Result<Bytes, Error> {
    let mut body = Vec::new();
    let mut chunks = Chunks::new(response, limit)?;
    while let Some(chunk) = chunks.next().await? {
        body.extend_from_slice(&chunk);
    }
    // The client removes this header when it has undone the coding.
    let coding = response.headers().get(CONTENT_ENCODING).and_then(|coding| coding.to_str().ok());
    match coding.filter(|coding| ["br", "zstd", "compress"].contains(coding)) {
        Some(coding) if !body.is_empty() => {
            Err(Error::response(format_args!("it is compressed with `{coding}`; ask for gzip or deflate")))
        }
        _ => Ok(body.into()),
    }
}

/// How long the service asks to be left alone, but at most a day.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    const LONGEST: Duration = Duration::from_secs(86_400);
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    text.parse().ok().map(Duration::from_secs).or_else(until_date).map(|wait| wait.min(LONGEST))
}
