//! This node's own view of its lease. It ends sooner than the store's, after which others take its work.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// By the database's clock, from a renewal.
pub const LENGTH: Duration = Duration::from_secs(10);
/// Time for the watchdog to kill this node's scripts before they can start elsewhere.
const MARGIN: Duration = Duration::from_secs(1);

/// With an embedded store it is never renewed, and never ends.
#[derive(Default)]
pub struct Lease(Mutex<State>);

#[derive(Default)]
struct State {
    deadline: Option<Instant>,
    term: Term,
}

/// A stretch of time in which the lease was held without a gap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term(u64);

impl State {
    fn has_lapsed(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Lease {
    /// `None` while it has lapsed.
    pub fn term(&self) -> Option<Term> {
        let state = self.0.lock();
        (!state.has_lapsed()).then_some(state.term)
    }

    /// `asked` is a moment before the renewal's transaction began. Returns the new deadline.
    pub fn renewed(&self, asked: Instant) -> Instant {
        let mut state = self.0.lock();
        state.term.0 += u64::from(state.has_lapsed());
        *state.deadline.insert(asked + LENGTH - MARGIN)
    }
}
