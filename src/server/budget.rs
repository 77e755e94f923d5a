//! Shares out the requests and bytes that may be in flight.
//!
//! Neither one route nor large bodies can take all, so that small calls and other services go on under a
//! flood. A request that is alone always fits.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::api::rejection::Rejection;
use crate::model::settings::Limits;

const SMALL_BODY: usize = 64 << 10;
/// An answer up to this size is not worth counting, since each connection or stream has only one.
pub const SMALL_ANSWER: usize = 8 << 10;

pub struct Budget {
    ledger: Arc<Mutex<Ledger>>,
    /// What the limit on open files leaves for connections.
    sockets: usize,
}

#[derive(Default)]
struct Ledger {
    total: Usage,
    routes: Vec<Usage>,
    indexes: HashMap<String, usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub requests: usize,
    pub bytes: usize,
}

/// One request's part, given back when it is dropped.
pub struct Share {
    ledger: Arc<Mutex<Ledger>>,
    route: usize,
    bytes: usize,
    limit: usize,
}

impl Budget {
    pub fn new(sockets: usize) -> Self {
        Self { ledger: Arc::default(), sockets }
    }

    pub fn connections(&self, limits: &Limits) -> usize {
        limits.connections.min(self.sockets)
    }

    pub fn in_flight(&self) -> Usage {
        self.ledger.lock().total
    }

    pub fn admit(&self, route: &str, limits: &Limits) -> Result<Share, Rejection> {
        let mut ledger = self.ledger.lock();
        let route = ledger.index_of(route);
        if ledger.routes[route].requests >= (self.connections(limits) * 3).div_ceil(4) {
            return Err(Rejection::unavailable("this address has too many calls in flight; try again later"));
        }
        ledger.change(route, |usage| usage.requests += 1);
        Ok(Share { ledger: self.ledger.clone(), route, bytes: 0, limit: limits.bytes_in_flight })
    }
}

impl Ledger {
    fn index_of(&mut self, route: &str) -> usize {
        self.indexes.get(route).copied().unwrap_or_else(|| {
            self.indexes.insert(route.to_owned(), self.routes.len());
            self.routes.push(Usage::default());
            self.routes.len() - 1
        })
    }

    fn change(&mut self, route: usize, change: impl Fn(&mut Usage)) {
        change(&mut self.total);
        change(&mut self.routes[route]);
    }
}

impl Share {
    /// Whether it could take `more` now. Bytes that a client has only announced are not set aside.
    pub fn check(&self, more: usize) -> Result<(), Rejection> {
        self.check_in(&self.ledger.lock(), more)
    }

    pub fn take(&mut self, more: usize) -> Result<(), Rejection> {
        let mut ledger = self.ledger.lock();
        self.check_in(&ledger, more)?;
        ledger.change(self.route, |usage| usage.bytes += more);
        self.bytes += more;
        Ok(())
    }

    /// Counts an answer in place of its request. It exists already, so it counts even if it does not fit.
    pub fn exchange_for(&mut self, answer: usize) -> Result<(), Rejection> {
        let mut ledger = self.ledger.lock();
        let fits = self.check_in(&ledger, answer.saturating_sub(self.bytes));
        ledger.change(self.route, |usage| usage.bytes = usage.bytes - self.bytes + answer);
        self.bytes = answer;
        fits
    }

    fn check_in(&self, ledger: &Ledger, more: usize) -> Result<(), Rejection> {
        let eighth = self.limit / 8;
        let (total_cap, route_cap) = match self.bytes + more {
            ..=SMALL_BODY => (self.limit, 7 * eighth),
            _ => (7 * eighth, 6 * eighth),
        };
        let fits = |usage: Usage, cap: usize| usage.bytes == self.bytes || usage.bytes + more <= cap;
        match more == 0 || fits(ledger.total, total_cap) && fits(ledger.routes[self.route], route_cap) {
            true => Ok(()),
            false => Err(Rejection::unavailable("the gateway has too many bytes in flight; try again later")),
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.ledger.lock().change(self.route, |usage| {
            usage.requests -= 1;
            usage.bytes -= self.bytes;
        });
    }
}
