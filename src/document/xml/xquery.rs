//! XQuery 3.1, on Saxon.

use std::sync::Arc;

use super::native::Access;
use super::saxon::{Language, Program};
use super::{Document, Error};
use crate::document::Sandbox;

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct XQuery(Arc<Program>);

/// One item of a query's result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    /// XML for an element or document, JSON for a map or array, and otherwise the string value.
    pub text: String,
    pub is_element: bool,
}

impl XQuery {
    /// `namespaces` are pairs of prefix and URI. Relative names start at the sandbox's first folder.
    pub fn compile(text: &str, namespaces: &[(&str, &str)], sandbox: &Sandbox) -> Result<Self, Error> {
        let url = format!("{}?query", sandbox.base().as_ref().map_or("embedded:/", url::Url::as_str));
        let access = Access::to(sandbox.clone()).with_text(&url, text.to_owned());
        Ok(Self(Arc::new(Program::compile(Language::XQuery, &url, namespaces, access)?)))
    }

    /// `variables` give values to those that the query declares `external`.
    pub fn run(&self, input: &Document, variables: &[(&str, &str)]) -> Result<Vec<Item>, Error> {
        self.0.query(input, variables)
    }
}
