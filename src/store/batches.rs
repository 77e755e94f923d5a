//! Reads several orders at once, within a bound on their bytes. One parameter can be as large as a request.

use super::connection::{Row, Value};
use super::outlines::{bytes_apart, decode_outline};
use super::{Error, Result, Tx};
use crate::model::order::Order;

/// A batch ends with the order that takes it past this.
pub(super) const BATCH_BYTES: usize = 8 << 20;

/// They leave out a large order, which is read by itself if it is needed.
pub(super) const ORDER_COLUMNS: &str = "orders.history_id,
    CASE WHEN octet_length(orders.body) <= 16384 THEN orders.body END, CAST(octet_length(orders.body) AS BIGINT)";

pub struct Batch {
    pub orders: Vec<Order>,
    /// The query has found more, which were left out for their size.
    pub is_cut: bool,
}

/// A row that begins with [`ORDER_COLUMNS`].
pub(super) struct OrderRow(pub Row);

impl OrderRow {
    pub fn history_id(&self) -> i64 {
        self.0.int(0)
    }

    pub fn small_body(&self) -> Option<&str> {
        Some(self.0.text(1)).filter(|body| !body.is_empty())
    }

    pub fn bytes(&self) -> usize {
        self.0.count(2)
    }
}

impl Tx<'_> {
    pub(super) fn order_rows(&mut self, rest: &str, values: &[Value<'_>]) -> Result<Vec<OrderRow>> {
        let rows = self.connection.query(&format!("SELECT {ORDER_COLUMNS} FROM orders {rest}"), values)?;
        Ok(rows.into_iter().map(OrderRow).collect())
    }

    pub(super) fn order_in(&mut self, row: &OrderRow) -> Result<Order> {
        self.outline_in(row).and_then(|outline| self.fill_in(outline))
    }

    pub(super) fn outline_in(&mut self, row: &OrderRow) -> Result<Order> {
        let gone = || Error::Other("an order has gone within a transaction".to_owned());
        match row.small_body() {
            Some(body) => decode_outline(body),
            None => self.outline(row.history_id())?.ok_or_else(gone),
        }
    }

    /// The first of the orders that the rest of the query finds: at least one, if there is any.
    pub(super) fn batch(&mut self, rest: &str, values: &[Value<'_>]) -> Result<Batch> {
        let (mut orders, mut bytes) = (Vec::new(), 0);
        for row in self.order_rows(rest, values)? {
            if bytes > BATCH_BYTES {
                return Ok(Batch { orders, is_cut: true });
            }
            let order = self.order_in(&row)?;
            bytes += row.bytes() + bytes_apart(&order);
            orders.push(order);
        }
        Ok(Batch { orders, is_cut: false })
    }
}
