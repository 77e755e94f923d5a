//! XML: reading, writing, XPath, XML Schema, XSLT and XQuery.
//!
//! Every call here is synchronous, and leaves the reactor by itself when its work is large.

mod decode;
mod error;
mod guard;
mod native;
mod output;
mod saxon;
mod schema;
mod sink;
mod stylesheet;
mod writer;
mod xquery;

pub use decode::{declared_encoding, decode};
pub use error::{Error, ErrorKind};
pub use guard::Limits;
pub use native::{Document, Kind, Node, NodeId, TreeWriter, Value, XPath, is_name, is_well_formed};
pub use output::{Output, Serialized};
pub use schema::Schema;
pub use sink::Sink;
pub use stylesheet::Stylesheet;
pub use writer::{Writer, escape};
pub use xquery::{Item, XQuery};
