//! The thread that writes. It waits for no timer: what has queued up during one sync shares the next.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::oneshot;

use super::turn::{Halt, Memory, Turn};
use super::{Engine, Error};
use crate::store;

/// Bounds how long one turn keeps its callers, and the other nodes, waiting.
const MOST_CHANGES: usize = 1024;
const LONGEST_TURN: Duration = Duration::from_millis(20);

/// After a failed commit, before the writer tries again of its own accord.
const BACK_OFF: Duration = Duration::from_millis(250);

type Change = Box<dyn FnOnce(&mut Turn<'_, '_>) -> store::Result<()> + Send>;

pub enum Message {
    Change(Change),
    /// The sender is dropped once the store is closed.
    Close(oneshot::Sender<()>),
}

pub struct Inbox(Sender<Message>);

pub fn channel() -> (Inbox, Receiver<Message>) {
    let (sender, receiver) = mpsc::channel();
    (Inbox(sender), receiver)
}

impl Inbox {
    /// Once the writer has closed, the message is dropped, and whoever waits for it gets an error.
    pub fn send(&self, message: Message) {
        self.0.send(message).ok();
    }
}

impl Engine {
    /// Queues `change` at once; the future gives its result after the commit. A refusal must come before
    /// anything is changed, since the turn goes on.
    pub(super) fn write<T, F>(&self, change: F) -> impl Future<Output = Result<T, Error>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Turn<'_, '_>) -> Result<T, Halt> + Send + 'static,
    {
        let (reply, replied) = oneshot::channel();
        self.0.inbox.send(Message::Change(Box::new(move |turn| {
            let result = Halt::split(change(turn))?;
            turn.after_commit(move || drop(reply.send(result)));
            Ok(())
        })));
        async { Ok(replied.await.map_err(|_| Error::Unavailable)??) }
    }

    /// For a change that nobody waits for.
    pub(super) fn post(&self, change: impl FnOnce(&mut Turn<'_, '_>) -> store::Result<()> + Send + 'static) {
        self.0.inbox.send(Message::Change(Box::new(change)));
    }
}

pub fn run(engine: &Engine, mut store: store::Writer, inbox: &Receiver<Message>, mut memory: Memory) {
    let mut closed = None;
    let mut pause = None;
    while closed.is_none() {
        let mut first =
            match pause.map_or_else(|| inbox.recv().map_err(Into::into), |pause| inbox.recv_timeout(pause)) {
                Ok(message) => Some(message),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => return,
            };
        let mut has_begun = false;
        let result = store.write(|tx, head| {
            has_begun = true;
            let (mut turn, started) = (Turn::begin(engine, tx, head, &mut memory)?, Instant::now());
            for message in first.take().into_iter().chain(inbox.try_iter()).take(MOST_CHANGES) {
                match message {
                    Message::Change(change) => turn.apply(change)?,
                    Message::Close(done) => closed = Some(done),
                }
                if started.elapsed() > LONGEST_TURN {
                    break;
                }
            }
            turn.end()
        });
        pause = match result {
            Ok(committed) => {
                let next_turn = committed.carry_out(engine, &mut memory);
                next_turn.map(|time| Timestamp::now().duration_until(time).try_into().unwrap_or_default())
            }
            Err(error) => {
                report_failure(engine, &error);
                memory.board.revision = None;
                // Those who queued up while the store was silent have waited long enough.
                let waiting = inbox.try_iter().take(if has_begun { 0 } else { usize::MAX });
                for message in first.into_iter().chain(waiting) {
                    if let Message::Close(done) = message {
                        closed = Some(done);
                    }
                }
                Some(BACK_OFF)
            }
        };
    }
    drop((store, memory));
}

fn report_failure(engine: &Engine, error: &store::Error) {
    engine.0.counts.lock().failed_commits += 1;
    if engine.0.last_commit_worked.swap(false, Ordering::Relaxed) {
        tracing::error!(%error, "the store cannot be written; nothing is acknowledged until it can");
    }
}
