//! Finds connections that do nothing: idle ones, unfinished request heads, and clients that do not read.
//!
//! It costs a request no timer. The connection only counts, and a slow tick looks at the count.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::{Buf, Bytes};
use http_body::{Body, Frame, SizeHint};

const TICKS: u32 = 4;

#[derive(Default)]
pub struct Activity {
    /// Requests that are being worked on. They have time limits of their own.
    busy: AtomicUsize,
    progress: AtomicUsize,
}

pub struct Busy(Arc<Activity>);

impl Activity {
    pub fn busy(self: &Arc<Self>) -> Busy {
        self.busy.fetch_add(1, Relaxed);
        Busy(self.clone())
    }

    pub fn watch<T>(self: &Arc<Self>, answer: T) -> Watched<T> {
        Watched { answer, activity: self.clone() }
    }

    /// Returns when for `silence` no request was worked on and no part of an answer could be written.
    pub async fn stalled(&self, silence: Duration) {
        let (mut seen, mut quiet_ticks) = (self.progress.load(Relaxed), 0);
        while quiet_ticks < TICKS {
            tokio::time::sleep(silence / TICKS).await;
            let progress = self.progress.load(Relaxed);
            quiet_ticks = if progress == seen && self.busy.load(Relaxed) == 0 { quiet_ticks + 1 } else { 0 };
            seen = progress;
        }
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.progress.fetch_add(1, Relaxed);
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

/// An answer's body or bytes, which count as progress as they are written. The socket's own writes would not
/// do, since HTTP/2 also answers pings.
pub struct Watched<T> {
    answer: T,
    activity: Arc<Activity>,
}

impl Buf for Watched<Bytes> {
    fn remaining(&self) -> usize {
        self.answer.remaining()
    }

    fn chunk(&self) -> &[u8] {
        self.answer.chunk()
    }

    fn advance(&mut self, count: usize) {
        self.activity.progress.fetch_add(count, Relaxed);
        self.answer.advance(count);
    }
}

impl<B: Body<Data = Bytes> + Unpin> Body for Watched<B> {
    type Data = Watched<Bytes>;
    type Error = B::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Self::Data>, B::Error>>> {
        let frame = Pin::new(&mut self.answer).poll_frame(context);
        frame.map_ok(|frame| frame.map_data(|bytes| self.activity.watch(bytes)))
    }

    fn is_end_stream(&self) -> bool {
        self.answer.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.answer.size_hint()
    }
}
