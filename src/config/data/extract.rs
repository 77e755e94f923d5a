//! `<extract>`.

use crate::config::element::Element;
use crate::config::problem::Code;
use crate::document::query::Language;
use crate::model::extract::{Destination, Extract, Origin, OutputFile};
use crate::model::template::Template;

#[derive(Clone, Copy, PartialEq, Eq)]
enum To {
    Param,
    Log,
    Report,
    File,
}

pub fn read_job(first: &Element<'_>, job: &Element<'_>) -> Vec<Extract> {
    // It is read, and its mistakes are found, together with the others.
    first.opaque();
    read_all(job)
}

/// The `<extract>` children of a `<job>`, or of an element that gets a response.
pub fn read_all(parent: &Element<'_>) -> Vec<Extract> {
    let has_response = parent.name() != "job";
    parent.children("extract").filter_map(|extract| read(&extract, has_response)).collect()
}

fn read(extract: &Element<'_>, has_response: bool) -> Option<Extract> {
    let name = extract.need("name", Element::template);
    let origin = origin(extract);
    let part = extract.template("part");
    let secret = extract.boolean("secret").unwrap_or(false);
    let to = destination(extract, name.as_ref(), origin.as_ref());
    if !has_response && (extract.has("header") || extract.has("part")) {
        extract.error(Code::Conflict, "`header` and `part` read a response; move this <extract> into <http>");
    }
    if secret && matches!(to, Some(Destination::Log | Destination::Report)) {
        extract.error(Code::Conflict, "a secret goes to no log or report; remove `secret` or `to`");
    }
    Some(Extract { name: name?, origin: origin?, part, secret, to: to? })
}

fn origin(extract: &Element<'_>) -> Option<Origin> {
    extract.ignore(&Language::ALL.map(Language::name));
    let has_expression = Language::ALL.iter().any(|language| extract.has(language.name()));
    match (has_expression, extract.has("header")) {
        (true, false) => extract.query_among(&Language::ALL).map(Origin::Body),
        (false, true) => extract.template("header").map(Origin::Header),
        _ => {
            let names = "`jq`, `jsonpath`, `xpath`, `xquery`, `javascript`, `groovy` and `header`";
            extract.error(Code::Syntax, format!("<extract> takes exactly one of {names}"));
            None
        }
    }
}

fn destination(
    extract: &Element<'_>,
    name: Option<&Template>,
    origin: Option<&Origin>,
) -> Option<Destination> {
    let choices = [("param", To::Param), ("log", To::Log), ("report", To::Report), ("file", To::File)];
    let (to, file) = (extract.choice("to", &choices), extract.template("file"));
    let is_on = |name| extract.boolean(name).unwrap_or(false);
    let (array, append) = (is_on("array"), is_on("append"));
    let redirected = match origin {
        Some(Origin::Body(query)) => Destination::of_instructions(query),
        _ => Ok(None),
    };
    let redirected = redirected.map_err(|error| extract.bad_value("jq", error)).ok()?;
    let to = to.unwrap_or(if file.is_some() { To::File } else { To::Param });
    let conflict = match to {
        _ if redirected.is_some() && (array || append || file.is_some()) => "`|| >` names the file already",
        To::Log | To::Report if redirected.is_some() => "`|| >` sends the result to a file",
        _ if redirected.is_some() => return redirected,
        To::Log | To::Report | To::File if array => "`array` makes parameters",
        To::Param | To::Log | To::Report if append || file.is_some() => {
            "`file` and `append` need to=\"file\""
        }
        To::Param => return Some(if array { Destination::Array } else { Destination::Param }),
        To::Log => return Some(Destination::Log),
        To::Report => return Some(Destination::Report),
        To::File => {
            let (sets_param, path) = (file.is_some(), file.or(name.cloned())?);
            return Some(Destination::File(OutputFile { path, append, belongs_to_order: true, sets_param }));
        }
    };
    extract.error(Code::Conflict, format!("{conflict}; give <extract> one destination"));
    None
}
