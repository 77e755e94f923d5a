//! Bounds the contents that calls have read from the store and not yet answered with.
//!
//! A request of a hundred bytes can ask for a payload of many megabytes, so the limits on requests do not.

use std::cell::RefCell;
use std::pin::pin;

use tokio::sync::{Semaphore, SemaphorePermit};

/// Contents up to this size are read with no loan.
pub(super) const FREE_BYTES: usize = 64 << 10;
const ALL_BYTES: usize = 64 << 20;

static UNLENT: Semaphore = Semaphore::const_new(ALL_BYTES);

tokio::task_local! {
    static LOAN: RefCell<Loan>;
}

/// What one call has read. Others may have to wait until it is dropped.
#[derive(Default)]
pub struct Loan(Option<SemaphorePermit<'static>>);

impl Loan {
    /// Runs a call, whose reads then take turns with those of others.
    pub async fn during<T>(call: impl Future<Output = T>) -> (T, Self) {
        let mut call = pin!(LOAN.scope(RefCell::default(), call));
        let answer = call.as_mut().await;
        (answer, call.take_value().unwrap_or_default().into_inner())
    }

    /// Waits until the running call may read this much. It waits only once, since calls that held one loan
    /// and wanted another would wait for each other.
    pub(super) async fn take(bytes: usize) {
        if LOAN.try_with(|loan| loan.borrow().0.is_none()) == Ok(true) {
            let permit = UNLENT.acquire_many(bytes.min(ALL_BYTES) as u32).await.ok();
            LOAN.with(|loan| loan.replace(Self(permit)));
        }
    }
}
