//! Reading and writing XML, XPath, XML Schema, XSLT and XQuery.

#[path = "../support/mod.rs"]
pub mod support;

mod building;
mod command_line;
mod confinement;
mod editing;
mod fixtures;
mod mistakes;
mod reading;
mod saxon;
mod schemas;
mod shortcuts;
mod xpath;
mod xslt;
