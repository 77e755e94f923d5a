//! Bounds the memory of the XML trees that calls hold at once.
//!
//! The server counts the bytes of bodies, but a stylesheet's input and result together take up to fifty times
//! their text. So large documents take turns, and wait for theirs as text.

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::document::LARGE;

const MIB: usize = 1 << 20;

/// The text, in bytes, that may be trees at once. A longer document has the lane to itself.
struct Lane {
    free: Semaphore,
    capacity: usize,
    /// Requests queue here, so that an answer waits for one of them at most.
    entrance: Mutex<()>,
}

// There are two, so that documents of a modest size never queue behind huge ones.
static MODEST: Lane = Lane::new(4 * MIB);
static HUGE: Lane = Lane::new(16 * MIB);

impl Lane {
    const fn new(capacity: usize) -> Self {
        Self { free: Semaphore::const_new(capacity), capacity, entrance: Mutex::const_new(()) }
    }

    fn of(bytes: usize) -> Option<&'static Self> {
        match bytes {
            // Such a tree is made and dropped on the thread that serves the call, so there are few at a time.
            ..LARGE => None,
            LARGE..MIB => Some(&MODEST),
            MIB.. => Some(&HUGE),
        }
    }
}

/// Held for as long as the trees are. Whoever holds one must not wait for another.
pub struct Room {
    _permit: Option<SemaphorePermit<'static>>,
}

impl Room {
    pub async fn for_text(bytes: usize) -> Self {
        let Some(lane) = Lane::of(bytes) else { return Self { _permit: None } };
        let _next = lane.entrance.lock().await;
        Self::for_answer(bytes).await
    }

    /// Goes ahead of the requests that wait, since its call holds several copies of its text by now.
    pub async fn for_answer(bytes: usize) -> Self {
        let Some(lane) = Lane::of(bytes) else { return Self { _permit: None } };
        Self { _permit: lane.free.acquire_many(bytes.min(lane.capacity) as u32).await.ok() }
    }
}
