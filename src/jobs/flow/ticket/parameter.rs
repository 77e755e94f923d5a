//! The children of a request, and their types.

use super::structure::setting;
use super::{failed_at, parse};
use crate::document::json::xml_forbids;
use crate::document::xml::{Document, Kind, Node, NodeId, XPath};
use crate::model::task::Failure;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Text,
    Truth,
    Integer,
    Number,
    Xml,
}

impl Type {
    /// A type that is not known here is the business of the job, and is passed on as text.
    fn of(parameter: Node<'_>) -> Self {
        match setting(parameter, "type").map(|name| name.to_ascii_lowercase()).as_deref() {
            Some("bool" | "boolean") => Self::Truth,
            Some("int" | "integer" | "long") => Self::Integer,
            Some("float" | "double" | "decimal") => Self::Number,
            Some("xml") => Self::Xml,
            _ if parameter.children().next().is_some() => Self::Xml,
            _ => Self::Text,
        }
    }
}

/// As a job gets it. Any parameter may be empty, as one is that waits for a result.
pub fn value(parameter: Node<'_>) -> Result<String, Failure> {
    let text = parameter.text();
    let text = text.trim();
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let not = |what| Err(failed_at(parameter, format_args!("`{text:.80}` is not {what}")));
    match Type::of(parameter) {
        Type::Xml => Ok(parameter.inner_xml().trim().to_owned()),
        _ if text.is_empty() => Ok(String::new()),
        Type::Truth if is_any(["1", "true", "yes"]) => Ok("1".to_owned()),
        Type::Truth if is_any(["0", "false", "no"]) => Ok("0".to_owned()),
        Type::Truth => not("a bool; use 1 or 0"),
        Type::Integer if text.parse::<i128>().is_err() => not("a whole number"),
        Type::Number if !text.parse().is_ok_and(f64::is_finite) => not("a number"),
        _ => Ok(text.to_owned()),
    }
}

/// What a parameter is given.
pub enum Content {
    Text(String),
    /// The children of the root.
    Elements(Document),
}

impl Content {
    /// What a reference brings into the parameter. `found` must be one node.
    pub fn selected(found: &[Node<'_>], path: &XPath, parameter: Node<'_>) -> Result<Self, Failure> {
        let [node] = found else {
            let (path, count) = (path.source(), found.len());
            return Err(failed_at(
                parameter,
                format_args!("`{path}` selects {count} nodes, and must select one"),
            ));
        };
        let is_xml = Type::of(parameter) == Type::Xml && node.kind() == Kind::Element;
        Ok(match node.children().next() {
            Some(_) if is_xml => Self::Elements(node.to_document()),
            _ => Self::Text(node.text().trim().to_owned()),
        })
    }

    /// What a job's return value brings into the parameter.
    pub fn returned(value: &str, parameter: Node<'_>) -> Result<Self, Failure> {
        if value.contains(xml_forbids) {
            return Err(failed_at(parameter, "the job returned a character that XML cannot hold"));
        }
        if Type::of(parameter) != Type::Xml || !value.trim_start().starts_with('<') {
            return Ok(Self::Text(value.to_owned()));
        }
        let elements = parse(format!("<value>{value}</value>").as_bytes());
        elements.map(Self::Elements).map_err(|_| failed_at(parameter, "the job returned ill-formed XML"))
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Elements(holder) => holder.root().to_xml().len(),
        }
    }

    pub fn put_into(&self, ticket: &mut Document, parameter: NodeId) {
        match self {
            Self::Text(text) => ticket.set_text(parameter, text),
            Self::Elements(holder) => {
                ticket.set_text(parameter, "");
                holder.root().children().for_each(|element| _ = ticket.append(parameter, element));
            }
        }
    }
}

/// The bytes that references may still copy, so that a small ticket cannot make a huge one.
pub struct Allowance {
    left: usize,
    limit: usize,
}

impl Allowance {
    pub fn new(limit: usize) -> Self {
        Self { left: limit, limit }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Failure> {
        let over = || {
            let text = format!("What the ticket copies is past the limit of {} bytes", self.limit);
            Failure::new("JOBGATE-LIMIT", text)
        };
        self.left = self.left.checked_sub(bytes).ok_or_else(over)?;
        Ok(())
    }

    pub fn admit(&mut self, content: Content) -> Result<Content, Failure> {
        self.spend(content.size()).map(|()| content)
    }
}
