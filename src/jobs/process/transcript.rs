//! What a step's programs have written, for scripts that ask.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Stream;

/// Of each stream; the log has the rest.
const KEPT_BYTES: usize = 1 << 20;

/// A handle: the program's thread writes while a script reads.
#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<[Vec<u8>; 2]>>);

impl Transcript {
    pub fn add(&self, stream: Stream, bytes: &[u8]) {
        let kept = &mut self.0.lock()[stream as usize];
        kept.extend_from_slice(&bytes[..bytes.len().min(KEPT_BYTES - kept.len())]);
    }

    pub fn text(&self, stream: Stream) -> String {
        String::from_utf8_lossy(&self.0.lock()[stream as usize]).into_owned()
    }
}
