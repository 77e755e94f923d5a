//! The little that the two databases do differently, and the values that pass through it.

use bytes::Bytes;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Head, Result};

/// Statements are written with `?1`, `?2`, and in the SQL that both databases understand.
pub trait Connection: Send {
    /// Waits for the turn to write.
    fn begin_write(&mut self) -> Result<Head>;
    fn begin_read(&mut self) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn roll_back(&mut self);
    fn is_broken(&self) -> bool;

    /// It may be sent only with the next query or the commit, and fail only then.
    fn execute(&mut self, sql: &'static str, values: &[Value<'_>]) -> Result<()>;
    /// As `execute`, for a row whose key has never been used, so that it may overtake other statements.
    fn insert(&mut self, table: &'static str, row: &[Value<'_>]) -> Result<()>;
    fn query(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>>;

    /// Begins a transaction that excludes other changes of the schema, and returns the format version.
    fn begin_migration(&mut self) -> Result<i64>;
    /// Runs statements with the column types `BIGINT`, `TEXT` and `BYTEA`. A line that starts with
    /// `-- postgres: ` is for that database alone.
    fn define(&mut self, script: &str) -> Result<()>;
    /// Tells the other nodes, at the commit, that this one has changed something.
    fn announce(&mut self, node: i64) -> Result<()>;
    /// Outside a transaction. A database server does this by itself.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }
}

/// An open transaction. The files beside this one give it its operations.
pub struct Tx<'a> {
    pub(super) connection: &'a mut dyn Connection,
}

impl<'a> Tx<'a> {
    pub(super) fn new(connection: &'a mut dyn Connection) -> Self {
        Self { connection }
    }

    pub(super) fn first(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Option<Row>> {
        Ok(self.connection.query(sql, values)?.into_iter().next())
    }

    /// Decodes the first column of each row.
    pub(super) fn all<T: DeserializeOwned>(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Vec<T>> {
        self.connection.query(sql, values)?.iter().map(|row| row.decode(0)).collect()
    }

    pub(super) fn one<T: DeserializeOwned>(&mut self, sql: &str, values: &[Value<'_>]) -> Result<Option<T>> {
        self.first(sql, values)?.map(|row| row.decode(0)).transpose()
    }
}

pub fn encode(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(&'a str),
    Blob(&'a [u8]),
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<usize> for Value<'_> {
    fn from(number: usize) -> Self {
        Self::Int(i64::try_from(number).unwrap_or(i64::MAX))
    }
}

/// Times are stored as microseconds.
impl From<Timestamp> for Value<'_> {
    fn from(time: Timestamp) -> Self {
        Self::Int(time.as_microsecond())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Blob(bytes)
    }
}

impl<'a> From<&'a Bytes> for Value<'a> {
    fn from(bytes: &'a Bytes) -> Self {
        Self::Blob(bytes)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// `values![a, b]` binds `?1` and `?2`.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::store::connection::Value::from($value)),*] };
}
pub(super) use values;

#[derive(Clone, Debug)]
pub enum Cell {
    Null,
    Int(i64),
    Text(String),
    Blob(Bytes),
}

impl Cell {
    pub fn as_value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(*number),
            Self::Text(text) => Value::Text(text),
            Self::Blob(bytes) => Value::Blob(bytes),
        }
    }
}

/// A column that is NULL reads as empty.
pub struct Row(pub Vec<Cell>);

impl Row {
    pub fn int_or_null(&self, column: usize) -> Option<i64> {
        match self.0[column] {
            Cell::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn int(&self, column: usize) -> i64 {
        self.int_or_null(column).unwrap_or(0)
    }

    pub fn count(&self, column: usize) -> usize {
        usize::try_from(self.int(column)).unwrap_or(0)
    }

    pub fn time(&self, column: usize) -> Timestamp {
        Timestamp::from_microsecond(self.int(column)).unwrap_or(Timestamp::MAX)
    }

    pub fn text(&self, column: usize) -> &str {
        match &self.0[column] {
            Cell::Text(text) => text,
            _ => "",
        }
    }

    pub fn blob(&self, column: usize) -> Bytes {
        match &self.0[column] {
            Cell::Blob(bytes) => bytes.clone(),
            _ => Bytes::new(),
        }
    }

    pub fn decode<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        Ok(serde_json::from_str(self.text(column))?)
    }
}

pub fn insert_statement(table: &str, columns: usize) -> String {
    let marks: Vec<String> = (1..=columns).map(|number| format!("?{number}")).collect();
    format!("INSERT INTO {table} VALUES ({})", marks.join(", "))
}
