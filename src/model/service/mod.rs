//! A `<web_service>`'s definition.

use super::params::Params;

#[derive(Clone, Debug)]
pub struct Service {
    pub name: String,
    pub url_path: String,
    pub params: Params,
}

impl Service {
    /// It has a `forward_xslt_stylesheet`.
    pub fn forwards(&self) -> bool {
        false
    }
}
