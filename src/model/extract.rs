//! `<extract>`: a value to read, and where it goes.

use super::template::Template;
use crate::document::query::{Language, Query};

#[derive(Clone, Debug)]
pub struct Extract {
    pub name: Template,
    pub origin: Origin,
    /// The name, or the number from 1, of one part of a multipart response.
    pub part: Option<Template>,
    pub secret: bool,
    pub to: Destination,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Body(Query),
    Header(Template),
}

#[derive(Clone, Debug)]
pub enum Destination {
    Param,
    /// `NAME[1]`, `NAME[2]`, …, with `NAME.count`, and all of them in `NAME`.
    Array,
    Log,
    Report,
    File(OutputFile),
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: Template,
    pub append: bool,
    /// A relative path starts in the order's folder, and not in one that all orders share.
    pub belongs_to_order: bool,
    /// The extract's name is a parameter that gets the path.
    pub sets_param: bool,
}

impl Extract {
    /// One of JS7's return variables.
    pub fn jq(name: &str, text: &str) -> Result<Self, String> {
        let query = Query::compile(Language::Jq, text).map_err(|error| error.to_string())?;
        let to = Destination::of_instructions(&query)?.unwrap_or(Destination::Param);
        Ok(Self { name: Template::literal(name), origin: Origin::Body(query), part: None, secret: false, to })
    }

    /// A Groovy script can do anything.
    pub fn has_effects(&self) -> bool {
        let is_groovy = matches!(&self.origin, Origin::Body(query) if query.language() == Language::Groovy);
        is_groovy || matches!(self.to, Destination::File(_))
    }

    pub fn is_instant(&self) -> bool {
        !self.has_effects() && matches!(&self.origin, Origin::Body(query) if query.is_cheap())
    }
}

impl Destination {
    /// What `|| > FILE` or `|| >> FILE` asks for.
    pub fn of_instructions(query: &Query) -> Result<Option<Self>, String> {
        let Some(redirect) = &query.instructions().redirect else { return Ok(None) };
        let path = Template::parse(&redirect.file).map_err(|error| error.to_string())?;
        let file = OutputFile { path, append: redirect.append, belongs_to_order: false, sets_param: true };
        Ok(Some(Self::File(file)))
    }
}
