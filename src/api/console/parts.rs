//! What pages are made of. Each part escapes the text that it holds.

use askama::Template;
use askama::filters::HtmlSafe;

use super::text::{address, brief, count};
use crate::model::order::{Status, Target};
use crate::model::path::ObjectPath;

#[derive(Clone, Template)]
#[template(source = r#"<a href="{{ href }}">{{ text }}</a>"#, ext = "html")]
pub struct Link {
    pub text: String,
    pub href: String,
}

impl Link {
    pub fn new(text: &str, href: impl Into<String>) -> Self {
        Self { text: brief(text), href: href.into() }
    }

    pub fn order(text: &str, history_id: i64) -> Self {
        Self::new(text, format!("order?run={history_id}"))
    }

    pub fn chain(path: &ObjectPath) -> Self {
        Self::new(path.relative(), address("chain", &[("chain", path.relative())]))
    }

    pub fn job(path: &ObjectPath) -> Self {
        Self::new(path.relative(), address("job", &[("job", path.relative())]))
    }

    pub fn target(target: &Target) -> Self {
        match target {
            Target::Chain(path) => Self::chain(path),
            Target::Job(path) => Self::job(path),
        }
    }

    pub fn service(url_path: &str) -> Self {
        Self::new(url_path, address("service", &[("path", url_path)]))
    }
}

/// Chooses a colour and, for those who see none, a shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Quiet,
    Busy,
    Good,
    Held,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Quiet => "quiet",
            Self::Busy => "busy",
            Self::Good => "good",
            Self::Held => "held",
            Self::Bad => "bad",
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Queued | Status::Cancelled => Self::Quiet,
            Status::Running => Self::Busy,
            Status::Suspended => Self::Held,
            Status::Succeeded => Self::Good,
            Status::Failed => Self::Bad,
        }
    }
}

pub struct Button {
    pub label: &'static str,
    /// What it posts to.
    pub href: String,
    pub is_primary: bool,
}

/// One value, in a table or among facts.
#[derive(Template)]
#[template(path = "cell.html")]
pub enum Cell {
    Text(String),
    Code(String),
    Link(Link),
    /// With a line of explanation beneath.
    Noted(Link, String, Tone),
    Badge(&'static str, Tone),
    Time {
        exact: String,
        text: String,
    },
    /// A stretch of a timeline, in percent.
    Bar {
        start: f64,
        length: f64,
        tone: Tone,
    },
    Buttons(Vec<Button>),
}

impl Cell {
    pub fn empty() -> Self {
        Self::Text(String::new())
    }

    pub fn text(text: impl AsRef<str>) -> Self {
        Self::Text(brief(text.as_ref()))
    }

    pub fn code(text: &str) -> Self {
        Self::Code(brief(text))
    }

    pub fn status(status: Status) -> Self {
        Self::Badge(status.as_str(), status.into())
    }

    /// Nought is left blank, so that the other numbers stand out.
    pub fn count(number: usize, href: String) -> Self {
        if number == 0 { Self::empty() } else { Self::Link(Link::new(&count(number), href)) }
    }
}

/// A heading, and classes for its cells: `main` takes the room that is left, `number` is set to the right,
/// `wide` is dropped where there is little room, and `wrap` may take several lines.
pub type Column = (&'static str, &'static str);

#[derive(Default, Template)]
#[template(path = "table.html")]
pub struct Table {
    pub title: &'static str,
    pub summary: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// The row that the page is about.
    pub current: Option<usize>,
    /// Shown if there are no rows. With none, such a table is not shown at all.
    pub if_empty: &'static str,
    pub links: Vec<Link>,
}

impl Table {
    pub fn new(title: &'static str, columns: &[Column], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { title, columns: columns.to_vec(), rows: rows.into_iter().collect(), ..Self::default() }
    }

    fn is_current(&self, row: &usize) -> bool {
        self.current == Some(*row)
    }

    pub fn or_else(self, if_empty: &'static str) -> Self {
        Self { if_empty, ..self }
    }

    pub fn with_link(mut self, text: &str, href: impl Into<String>) -> Self {
        self.links.push(Link::new(text, href));
        self
    }
}

#[derive(Default, Template)]
#[template(path = "facts.html")]
pub struct Facts {
    entries: Vec<(&'static str, Cell)>,
}

impl Facts {
    pub fn add(&mut self, label: &'static str, value: impl Into<Option<Cell>>) {
        self.entries.extend(value.into().map(|value| (label, value)));
    }
}

/// Something that needs the operator's eye, above all else on a page.
pub struct Notice {
    pub tone: Tone,
    pub title: String,
    pub text: String,
    pub link: Option<Link>,
}

impl Notice {
    pub fn new(tone: Tone, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { tone, title: title.into(), text: text.into(), link: None }
    }

    pub fn with_link(self, link: Link) -> Self {
        Self { link: Some(link), ..self }
    }
}

impl HtmlSafe for Link {}
impl HtmlSafe for Cell {}
impl HtmlSafe for Table {}
impl HtmlSafe for Facts {}
