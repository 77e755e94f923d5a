//! The one counter behind history ids and task ids.

use std::sync::atomic::{AtomicI64, Ordering};

/// An id may be taken before its transaction, but holds only if it is still above the store's last one then.
#[derive(Default)]
pub struct Ids(AtomicI64);

impl Ids {
    pub fn next(&self) -> i64 {
        self.0.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn skip_to(&self, last_used: i64) {
        self.0.fetch_max(last_used, Ordering::Relaxed);
    }
}

pub fn new_order_id() -> String {
    uuid::Uuid::now_v7().hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()).to_owned()
}
