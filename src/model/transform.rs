//! `<convert>` and `<transform>`.

use std::sync::Arc;

use crate::document::xml::Stylesheet;

/// `<convert to>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Xml,
    Json,
}

#[derive(Clone, Debug)]
pub struct Transform {
    pub stylesheet: Arc<Stylesheet>,
    pub output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Payload,
    Params,
}
