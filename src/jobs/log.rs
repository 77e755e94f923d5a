//! A step's log, bounded in size and free of secrets.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::model::job::LogLevel;
use crate::model::secrets::Secrets;

/// For each byte of a secret, in its longest spelling: `\\u001f`, in JSON that is quoted in JSON.
const MOST_ESCAPED_BYTES: usize = 7;

/// A handle: the job writes while the engine reads.
#[derive(Clone)]
pub struct StepLog(Arc<Mutex<Inner>>);

struct Inner {
    level: LogLevel,
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    written: usize,
    secrets: Secrets,
    /// Those of another order, which must not change this one's outcome.
    foreign_secrets: Secrets,
    pid: Option<u32>,
}

impl StepLog {
    pub fn new(level: LogLevel, limit: usize, secrets: Secrets) -> Self {
        let (head, tail, foreign_secrets, written, pid) = Default::default();
        Self(Arc::new(Mutex::new(Inner { level, limit, head, tail, written, secrets, foreign_secrets, pid })))
    }

    pub fn is_on(&self, level: LogLevel) -> bool {
        level >= self.0.lock().level
    }

    pub fn set_level(&self, level: LogLevel) {
        self.0.lock().level = level;
    }

    /// One line, with its time and level.
    pub fn write(&self, level: LogLevel, text: impl Display) {
        if self.is_on(level) {
            let level = ["debug", "info", "WARN", "ERROR"][level as usize];
            self.append(format!("{:.3} [{level}] {text}\n", Timestamp::now()).as_bytes());
        }
    }

    pub fn info(&self, text: impl Display) {
        self.write(LogLevel::Info, text);
    }

    /// A program's output, as it is.
    pub fn append(&self, bytes: &[u8]) {
        let inner = &mut *self.0.lock();
        inner.written += bytes.len();
        let half = inner.limit / 2;
        let (head, tail) = bytes.split_at(bytes.len().min(half - inner.head.len()));
        inner.head.extend_from_slice(head);
        let tail = &tail[tail.len().saturating_sub(half)..];
        inner.tail.drain(..(inner.tail.len() + tail.len()).saturating_sub(half));
        inner.tail.extend(tail);
    }

    /// Hides a value that the step has learnt, also in what it has written already and in its outcome.
    pub fn hide(&self, secret: &str) {
        self.0.lock().secrets.add(secret);
    }

    /// Hides them in the text alone.
    pub fn hide_foreign(&self, secrets: Secrets) {
        self.0.lock().foreign_secrets = secrets;
    }

    pub fn secrets(&self) -> Secrets {
        self.0.lock().secrets.clone()
    }

    pub fn set_pid(&self, pid: u32) {
        self.0.lock().pid = Some(pid);
    }

    pub fn pid(&self) -> Option<u32> {
        self.0.lock().pid
    }

    /// Counts every byte, those left out too.
    pub fn written(&self) -> usize {
        self.0.lock().written
    }

    /// The text, or its end if it is longer than `most`.
    pub fn excerpt(&self, most: usize) -> Vec<u8> {
        let mut text = self.text();
        if text.len() > most {
            text.splice(..text.len() - most, *b"[the step is running; only the end of its log is stored]\n");
        }
        text
    }

    pub fn text(&self) -> Vec<u8> {
        let inner = &mut *self.0.lock();
        let left_out = inner.written - inner.head.len() - inner.tail.len();
        let mut secrets = inner.secrets.clone();
        inner.foreign_secrets.values().for_each(|secret| secrets.add(secret));
        let (head, tail) = (&*inner.head, &*inner.tail.make_contiguous());
        if left_out == 0 {
            let text = [head, tail].concat();
            return if secrets.occur_in(&text) { secrets.masked(&text).into_owned() } else { text };
        }
        // A secret that a cut has gone through cannot be found, so all that could be part of one goes too.
        let margin = secrets.values().map(str::len).max().unwrap_or(0) * MOST_ESCAPED_BYTES;
        let (head, tail) = (secrets.masked(head), secrets.masked(tail));
        let (off_head, off_tail) = (margin.min(head.len()), margin.min(tail.len()));
        let note = format!("\n[{} bytes left out]\n", left_out + off_head + off_tail);
        [&head[..head.len() - off_head], note.as_bytes(), &tail[off_tail..]].concat()
    }
}
