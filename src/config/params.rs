//! `<params>` and `<environment>`, wherever they stand.

use std::borrow::Cow;

use super::element::Element;
use super::problem::Code;
use crate::document::xml::XPath;
use crate::model::params::{Param, Params};

/// JobScheduler's editor documents parameters in this element.
const NOTE: &str = "note";

/// Whether `$NAME` in a value is replaced from the environment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Values {
    Expanded,
    AsWritten,
}

impl Element<'_> {
    /// The parameters in its `<params>` child.
    pub fn params(&self) -> Params {
        self.params_with(Values::Expanded)
    }

    pub fn params_with(&self, values: Values) -> Params {
        self.child("params").map(|params| read(&params, values)).unwrap_or_default()
    }
}

/// Reads a `<params>` element.
pub fn read(element: &Element<'_>, values: Values) -> Params {
    // Answers have it, and clients send their `<params>` back.
    element.ignore(&["count"]);
    element.ignore_children(&[NOTE]);
    let limit = element.context().limits.params;
    let mut params = Params::default();
    for child in element.children_among(&["param", "include"]) {
        read_child(&child, values, &mut params);
        if params.len() > limit {
            element.error(Code::BadValue, format!("<params> holds more than {limit} parameters; use fewer"));
            break;
        }
    }
    element.finish();
    params
}

/// Adds what a `<param>` or an `<include>` gives.
pub fn read_child(child: &Element<'_>, values: Values, params: &mut Params) {
    match child.name() {
        "param" => params.extend(read_param(child, values)),
        _ => params.merge(&read_included(child, values).unwrap_or_default()),
    }
}

fn read_param(element: &Element<'_>, values: Values) -> Option<Param> {
    element.ignore_children(&[NOTE]);
    let name = element.required("name");
    let mut secret = element.boolean("secret").unwrap_or(false);
    let value = if element.has("value_env") | element.has("value_file") {
        secret = true;
        element.secret("value", "value_env", "value_file")?
    } else {
        let expanded = if values == Values::Expanded { element.expanded("value") } else { None };
        expanded.or(element.raw("value").map(Cow::Borrowed)).unwrap_or_else(|| element.content()).into_owned()
    };
    if secret {
        element.conceal(element.raw("value").unwrap_or(&value));
    }
    Some(Param { name: name?.to_owned(), value, secret })
}

fn read_included(include: &Element<'_>, values: Values) -> Option<Params> {
    let selection = include.parsed("node", |node| XPath::compile(node, &[]).map_err(|error| error.cause));
    let file = include.included_file()?;
    include.read_document(&file, |root| {
        if selection.is_none() && root.name() == "params" {
            return Some(read(root, values));
        }
        root.opaque();
        let nodes = selection.map(|path| path.nodes(root.node())).transpose();
        let nodes = nodes.map_err(|error| include.bad_value("node", error.cause)).ok()?.unwrap_or_default();
        if nodes.is_empty() {
            let text = format!("no <param> of `{}` is chosen; select them with `node`", file.display());
            include.warning(Code::Missing, text);
        }
        let mut params = Params::default();
        for element in nodes.into_iter().map(|node| Element::new(node, root.reading)) {
            match element.name() {
                "param" => params.extend(read_param(&element, values)),
                _ => element.unknown(&["param"]),
            }
        }
        Some(params)
    })?
}

/// The variables in the `<environment>` child of `parent`.
pub fn environment(parent: &Element<'_>) -> Vec<(String, String)> {
    let Some(environment) = parent.child("environment") else {
        return Vec::new();
    };
    let read_variable = |variable: Element<'_>| {
        let value = variable.raw("value").unwrap_or_default();
        let name = variable.required("name")?.trim();
        if name.contains('=') {
            variable.bad_value("name", "a variable's name has no `=`");
            return None;
        }
        Some((name.to_owned(), value.to_owned()))
    };
    environment.children("variable").filter_map(read_variable).collect()
}
