//! What is kept on disk: one set of SQL statements, run on SQLite or PostgreSQL.
//!
//! Writing transactions run one after another, in a cluster too, where each begins by locking the one row
//! of `head`. So ids become visible in rising order, a limit can be checked and used in one transaction,
//! and a node knows from `head.revision` whether anything has changed since its own last commit.

mod batches;
mod checkpoints;
mod cluster;
mod connection;
mod families;
mod head;
mod journal;
mod keys;
mod log_buffer;
mod orders;
mod outlines;
mod pieces;
mod postgres;
mod schema;
mod search;
mod sqlite;
mod tasks;
mod transfer;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::batches::Batch;
use self::connection::Connection;
pub use self::connection::Tx;
pub use self::head::{Head, now};
pub use self::keys::KnownKey;
pub use self::orders::Aged;
pub use self::pieces::Swept;
pub use self::schema::FORMAT_VERSION;
pub use self::transfer::{back_up, move_to_postgres};

/// For the operator's log: it may name files and hosts, but never a password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("SQLite: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("PostgreSQL: {0}")]
    Postgres(String),
    #[error("a stored row cannot be read: {0}")]
    Row(#[from] serde_json::Error),
    #[error("{0}")]
    Pool(#[from] r2d2::Error),
    #[error(
        "the store has format version {0}, and this jobgate reads up to {FORMAT_VERSION}; use a newer jobgate"
    )]
    TooNew(i64),
    #[error("{0}")]
    Other(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Where the store is.
#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<postgres::Address>),
}

impl Location {
    pub fn new(data_folder: &Path, database_url: Option<&str>) -> Result<Self> {
        Ok(match database_url {
            Some(url) => Self::Postgres(Box::new(postgres::Address::parse(url)?)),
            None => Self::Sqlite(data_folder.join(sqlite::FILE_NAME)),
        })
    }

    fn connect_as(&self, role: Role) -> Result<Box<dyn Connection>> {
        Ok(match self {
            Self::Sqlite(file) => Box::new(sqlite::Sqlite::open(file, role)?),
            Self::Postgres(address) => Box::new(postgres::Postgres::connect(address, role)?),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Reader,
    Writer,
}

impl r2d2::ManageConnection for Location {
    type Connection = Box<dyn Connection>;
    type Error = Error;

    fn connect(&self) -> Result<Self::Connection> {
        self.connect_as(Role::Reader)
    }

    fn is_valid(&self, connection: &mut Self::Connection) -> Result<()> {
        connection.query("SELECT format FROM head", &[]).map(drop)
    }

    fn has_broken(&self, connection: &mut Self::Connection) -> bool {
        connection.is_broken()
    }
}

/// The reading side; clones share a pool of connections. Every call blocks.
#[derive(Clone)]
pub struct Store {
    location: Location,
    readers: r2d2::Pool<Location>,
}

impl Store {
    /// Makes or upgrades the tables.
    pub fn open(location: Location) -> Result<(Self, Writer)> {
        let mut connection = location.connect_as(Role::Writer)?;
        schema::migrate(connection.as_mut())?;
        let writer = Writer { location: location.clone(), connection: Some(connection) };
        Ok((Self::readers_of(location), writer))
    }

    /// For a look into a store that a gateway may be using. It makes and changes nothing.
    pub fn open_for_reading(location: Location) -> Result<Self> {
        if let Location::Sqlite(file) = &location {
            sqlite::must_exist(file)?;
        }
        schema::check(location.connect_as(Role::Reader)?.as_mut())?;
        Ok(Self::readers_of(location))
    }

    fn readers_of(location: Location) -> Self {
        let pool =
            r2d2::Pool::builder().max_size(4).min_idle(Some(0)).connection_timeout(Duration::from_secs(5));
        Self { readers: pool.build_unchecked(location.clone()), location }
    }

    /// Other nodes may be using it.
    pub fn is_shared(&self) -> bool {
        matches!(self.location, Location::Postgres(_))
    }

    /// All of `read` sees one moment.
    pub fn read<T>(&self, read: impl FnOnce(&mut Tx<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.readers.get()?;
        connection.begin_read()?;
        let result = read(&mut Tx::new(connection.as_mut()));
        connection.roll_back();
        result
    }

    /// Does what recent commits have left to be done on disk. Whoever writes much calls this as it goes, so
    /// that the work never piles up in front of others' commits.
    pub fn settle(&self) -> Result<()> {
        self.readers.get()?.settle()
    }

    /// Calls `heard` with the node's id whenever a node announces a commit, until `heard` returns false.
    pub fn listen(&self, heard: impl FnMut(Option<i64>) -> bool) {
        if let Location::Postgres(address) = &self.location {
            postgres::listen(address, heard);
        }
    }
}

/// The writing side. It connects again by itself after a failure.
pub struct Writer {
    location: Location,
    connection: Option<Box<dyn Connection>>,
}

impl Writer {
    /// Commits and syncs all that `write` did, or none of it. After an error it may still have been committed,
    /// if the connection broke just then.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Tx<'_>, Head) -> Result<T>) -> Result<T> {
        let mut connection = match self.connection.take() {
            Some(connection) if !connection.is_broken() => connection,
            _ => self.location.connect_as(Role::Writer)?,
        };
        let result = connection
            .begin_write()
            .and_then(|head| write(&mut Tx::new(connection.as_mut()), head))
            .and_then(|result| connection.commit().map(|()| result));
        if result.is_err() {
            connection.roll_back();
        }
        self.connection = Some(connection);
        result
    }
}
