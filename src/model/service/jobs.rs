//! `<read_request>` and `<send_response>`.

use std::sync::Arc;

use crate::document::xml::Stylesheet;

#[derive(Clone, Debug)]
pub struct ReadRequest {
    pub stylesheet: Option<Arc<Stylesheet>>,
}

#[derive(Clone, Debug)]
pub struct SendResponse {
    pub body: ResponseBody,
    pub content_type: Option<String>,
}

#[derive(Clone, Debug)]
pub enum ResponseBody {
    /// What this makes of the `<order>` document.
    Transformed(Arc<Stylesheet>),
    /// The payload; as `Params` if there is none.
    Payload,
    /// `<response state="success">` around the parameters.
    Params,
}

/// Without one, or with one that libxslt runs, a job waits for nothing.
pub fn is_in_process(stylesheet: Option<&Arc<Stylesheet>>) -> bool {
    stylesheet.is_none_or(|stylesheet| stylesheet.is_in_process())
}

impl SendResponse {
    pub fn stylesheet(&self) -> Option<&Arc<Stylesheet>> {
        match &self.body {
            ResponseBody::Transformed(stylesheet) => Some(stylesheet),
            _ => None,
        }
    }
}
