//! The pure function that advances an order.
