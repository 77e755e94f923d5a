//! `scheduler.xml` and its bases.
//!
//! They are read in two halves. The head says how the gateway behaves as a whole, so an error there stops it
//! from starting. The body defines objects, each of which runs or fails by itself.

pub mod body;
pub mod head;
mod sections;
mod settings;
