//! An order's log, in pieces that a client can follow.

use std::fmt;

use serde::Serialize;

use super::{Answer, Request, ok};
use crate::api::search::bad_cursor;
use crate::document::offload;

/// An answer takes no further step once it holds this much.
const ENOUGH_BYTES: usize = 1 << 20;

#[derive(Serialize)]
struct Log<'a> {
    parts: Vec<Part<'a>>,
    next: String,
    /// The answer was full, and the rest can be had at once.
    more: bool,
    /// The order has ended, and no part follows.
    complete: bool,
}

#[derive(Serialize)]
struct Part<'a> {
    task: i64,
    job: &'a str,
    state: &'a str,
    /// Where the text starts in the step's log.
    offset: usize,
    text: String,
}

/// How much of the log a client has.
///
/// A step's log does not only grow: it loses its middle at the size limit, and a secret that the step learns
/// is masked in what it wrote before. The checksum tells when the client's text is no longer the log's start.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// It has all steps before this one.
    task: i64,
    length: usize,
    checksum: u32,
}

impl Cursor {
    fn parse(text: &str) -> Option<Self> {
        let (task, rest) = text.split_once('-')?;
        let (length, checksum) = rest.split_once('-')?;
        Some(Self {
            task: task.parse().ok()?,
            length: length.parse().ok()?,
            checksum: checksum.parse().ok()?,
        })
    }

    fn after(task: i64, text: &str) -> Self {
        let mut crc = flate2::Crc::new();
        crc.update(text.as_bytes());
        Self { task, length: text.len(), checksum: crc.sum() }
    }

    /// Where the client's text ends in this one, if this one starts with it.
    fn offset_in(self, task: i64, text: &str) -> Option<usize> {
        if task != self.task {
            return Some(0);
        }
        (Self::after(task, text.get(..self.length)?).checksum == self.checksum).then_some(self.length)
    }

    /// Returns what is new in a step's log, with its offset. A log that has changed is held back until its
    /// step has ended, and then given whole.
    fn advance(&mut self, task: i64, text: &str, is_final: bool) -> Option<(usize, String)> {
        // Half a line may hold half a secret, which would not be masked.
        let text = if is_final { text } else { &text[..text.rfind('\n').map_or(0, |end| end + 1)] };
        let offset = self.offset_in(task, text).or(is_final.then_some(0))?;
        *self = if is_final { Self::after(task + 1, "") } else { Self::after(task, text) };
        (offset < text.len()).then(|| (offset, text[offset..].to_owned()))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.task, self.length, self.checksum)
    }
}

impl Request<'_> {
    pub(super) async fn log(self, id: &str) -> Answer {
        let cursor = self.call.query("cursor").map_or(Some(Cursor::default()), |text| Cursor::parse(&text));
        let mut cursor = cursor.ok_or_else(bad_cursor)?;
        let detail = self.find(id, &["cursor"]).await?;
        let (mut parts, mut size, has_ended) = (Vec::new(), 0, detail.order.has_ended());
        let first = cursor.task;
        for step in detail.steps.iter().filter(|step| step.id >= first) {
            let (log, is_final) =
                (self.gateway.engine.log(step.id).await?, has_ended || step.ended.is_some());
            if let Some((offset, text)) = offload(log.len(), || cursor.advance(step.id, &log, is_final)) {
                size += text.len();
                let (task, job) = (step.public_id(), step.job.relative());
                parts.push(Part { task, job, state: &step.state, offset, text });
            }
            if !is_final || size >= ENOUGH_BYTES {
                break;
            }
        }
        let has_all = detail.steps.last().is_none_or(|last| last.id < cursor.task);
        let (more, complete) = (size >= ENOUGH_BYTES && !has_all, has_ended && has_all);
        offload(size, || ok(&Log { parts, next: cursor.to_string(), more, complete }))
    }
}
