//! What the configuration says about the gateway as a whole.

use std::path::PathBuf;
use std::time::Duration;

use crate::document::xml;

use super::access::Access;
use super::listener::Listeners;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `spooler_id`.
    pub id: String,
    pub config_file: PathBuf,
    pub hot_folder: PathBuf,
    /// Where all nodes of a cluster reach the same files.
    pub shared_folder: Option<PathBuf>,
    /// `<history keep_days>`.
    pub keep_history: Option<Duration>,
    pub limits: Limits,
    pub listeners: Listeners,
    pub access: Access,
}

/// `<limits>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Of a request after decompression, and of a payload.
    pub body_bytes: usize,
    pub depth: usize,
    /// Of one order.
    pub params: usize,
    /// Of one split.
    pub children: usize,
    /// Generations of children.
    pub split_depth: u32,
    /// Of one step; its head and tail are kept.
    pub log_bytes: usize,
    /// Of a client in mid-request.
    pub silence: Duration,
    /// Of all requests being read or answered, and likewise of the contents of all running steps.
    pub bytes_in_flight: usize,
    /// Open at once, on all listeners.
    pub connections: usize,
    /// Of one JavaScript job or monitor in one task.
    pub script_memory: usize,
    /// That one call of a script may compute for, if its job has no `timeout`.
    pub script_time: Duration,
}

impl Limits {
    /// For the payloads of one request. Written out as UTF-8 and with its escapes, a payload can be several
    /// times what was sent.
    pub fn written_bytes(&self) -> usize {
        self.body_bytes.saturating_mul(2)
    }

    /// For XML that a caller wrote.
    pub fn xml(&self) -> xml::Limits {
        /// A `body` above the default makes room for one more node in this many bytes.
        const NODE_BYTES: usize = 8;

        let usual = xml::Limits::default();
        xml::Limits { depth: self.depth, nodes: usual.nodes.max(self.body_bytes / NODE_BYTES), ..usual }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 32 << 20,
            depth: 200,
            params: 10_000,
            children: 100_000,
            split_depth: 16,
            log_bytes: 16 << 20,
            silence: Duration::from_secs(30),
            bytes_in_flight: 256 << 20,
            connections: 10_000,
            script_memory: 256 << 20,
            script_time: Duration::from_secs(60),
        }
    }
}
