//! Our few column types in PostgreSQL's wire format.

use bytes::{Bytes, BytesMut};
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::store::Result;
use crate::store::connection::{Cell, Row, Value};

/// A copy that can wait to be sent.
pub fn hold(value: &Value<'_>) -> Cell {
    match *value {
        Value::Null => Cell::Null,
        Value::Int(number) => Cell::Int(number),
        // Its text cannot hold a NUL, and one caller's look-up must not fail everyone's commit.
        Value::Text(text) => Cell::Text(text.replace('\0', "\u{fffd}")),
        Value::Blob(bytes) => Cell::Blob(Bytes::copy_from_slice(bytes)),
    }
}

impl ToSql for Cell {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut BytesMut,
    ) -> std::result::Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
            Self::Blob(bytes) => (&bytes[..]).to_sql_checked(kind, out),
        }
    }

    /// Each variant checks for itself.
    fn accepts(_kind: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

pub fn read_row(row: &tokio_postgres::Row) -> Result<Row> {
    let cells = row.columns().iter().enumerate().map(|(index, column)| {
        let cell = match *column.type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Int),
            Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(index)?.map(|bytes| Cell::Blob(bytes.into())),
            _ => row.try_get::<_, Option<String>>(index)?.map(Cell::Text),
        };
        Ok(cell.unwrap_or(Cell::Null))
    });
    cells.collect::<Result<_>>().map(Row)
}
