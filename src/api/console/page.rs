//! The frame around each page: navigation, heading, actions and notices.

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use askama::Template;
use http::StatusCode;

use super::ASSETS;
use super::parts::{Cell, Notice, Tone};
use super::text::brief;
use super::view::View;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::document::offload;

const SECTIONS: [(&str, &str); 9] = [
    ("Overview", "./"),
    ("Orders", "orders"),
    ("Chains", "chains"),
    ("Jobs", "jobs"),
    ("Services", "services"),
    ("Starts", "starts"),
    ("Deliveries", "deliveries"),
    ("Expressions", "expressions"),
    ("System", "system"),
];

/// In the assets' addresses, so that no browser keeps those of an earlier version.
static ASSET_VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    hasher.finish()
});

pub struct Page {
    pub status: StatusCode,
    section: &'static str,
    title: String,
    pub subtitle: String,
    pub badge: Option<Cell>,
    pub buttons: Option<Cell>,
    pub notices: Vec<Notice>,
    /// Seconds between its refreshes, where scripts run.
    pub refresh: Option<u8>,
    /// Written straight into the frame, since it may hold a large form.
    body: Box<dyn Display + Send>,
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    page: &'a Page,
    view: &'a View<'a>,
    sections: &'a [(&'a str, &'a str)],
    asset_version: u64,
    zone: String,
}

impl Page {
    pub fn new(section: &'static str, title: &str, body: impl Template + Send + 'static) -> Self {
        Self { body: Box::new(body), ..Self::bare(section, title) }
    }

    fn bare(section: &'static str, title: &str) -> Self {
        Self {
            status: StatusCode::OK,
            section,
            title: brief(title),
            subtitle: String::new(),
            badge: None,
            buttons: None,
            notices: Vec::new(),
            refresh: None,
            body: Box::new(""),
        }
    }

    pub fn refusal(rejection: &Rejection) -> Self {
        Self::bare("", rejection.status.canonical_reason().unwrap_or("Refused")).refusing(rejection)
    }

    pub fn refusing(mut self, rejection: &Rejection) -> Self {
        self.notices.push(Notice::new(Tone::Bad, "That did not work", brief(&rejection.message)));
        Self { status: rejection.status, refresh: None, ..self }
    }

    pub fn refreshed_every(self, seconds: u8) -> Self {
        Self { refresh: Some(seconds), ..self }
    }

    pub fn reply(&self, view: &View<'_>) -> Reply {
        let zone = view.local(view.now).strftime("%Z").to_string();
        let frame = Frame { page: self, view, sections: &SECTIONS, asset_version: *ASSET_VERSION, zone };
        // A page is large only if it shows a posted form again.
        Reply::new(
            self.status,
            "text/html; charset=utf-8",
            offload(view.call.body.len(), || frame.to_string()),
        )
    }
}
