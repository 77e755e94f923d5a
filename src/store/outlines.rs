//! An order's row holds its outline: all of it but the values of large parameters, which lie apart.

use super::connection::{Value, encode};
use super::{Error, Result, Tx};
use crate::model::order::Order;

/// An outline that lacks something stands in a list. A node that still runs format 1 then refuses it, rather
/// than running the order without its values.
pub(super) fn encode_outline(order: &Order) -> Result<String> {
    if order.progress.params_apart.is_empty() {
        return encode(order);
    }
    let mut outline = order.clone();
    order.progress.params_apart.iter().for_each(|param| outline.params.set(&param.name, ""));
    encode(&[outline])
}

pub(super) fn decode_outline(body: &str) -> Result<Order> {
    Ok(serde_json::from_str(body.trim_matches(['[', ']']))?)
}

/// What [`Tx::fill_in`] reads.
pub(super) fn bytes_apart(order: &Order) -> usize {
    order.progress.params_apart.iter().map(|param| param.apart.size).sum()
}

impl Tx<'_> {
    /// From the first column of each row.
    pub(super) fn outlines(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Order>> {
        self.connection.query(sql, values)?.iter().map(|row| decode_outline(row.text(0))).collect()
    }

    pub(super) fn one_order(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Option<Order>> {
        self.outlines(sql, values)?.pop().map(|outline| self.fill_in(outline)).transpose()
    }

    pub(super) fn fill_in_all(&mut self, outlines: Vec<Order>) -> Result<Vec<Order>> {
        outlines.into_iter().map(|outline| self.fill_in(outline)).collect()
    }

    pub(super) fn fill_in(&mut self, mut order: Order) -> Result<Order> {
        for param in &mut order.progress.params_apart {
            let value = String::from_utf8(self.body(param.apart)?.into());
            order.params.set(&param.name, value.map_err(|error| Error::Other(error.to_string()))?);
            param.value = order.params.shared_value(&param.name).unwrap_or_default();
        }
        Ok(order)
    }
}
