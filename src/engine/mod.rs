//! Runs orders.
