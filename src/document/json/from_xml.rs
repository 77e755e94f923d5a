//! XML as JSON. What came from JSON has marks that restore it; in other XML, text stays a string.

use indexmap::IndexMap;
use serde_json::{Map, Number, Value};

use super::{Error, NAMESPACE};
use crate::document::xml::Node;

const LONGEST_QUOTE: usize = 40;

/// A root other than `<json>` becomes the one member of an object.
pub fn from_xml(root: Node<'_>) -> Result<String, Error> {
    let value = value(root)?;
    if root.name() == "json" && root.namespace().is_none() {
        return Ok(value.to_string());
    }
    Ok(Value::Object(Map::from_iter([(key(root)?, value)])).to_string())
}

fn value(element: Node<'_>) -> Result<Value, Error> {
    let Some(kind) = element.attribute_in(NAMESPACE, "type") else {
        let members = members(element)?;
        return Ok(if members.is_empty() { element.text().into() } else { members.into() });
    };
    let value = match &*kind {
        "object" => Some(members(element)?.into()),
        "array" => Some(Value::Array(element.children().map(value).collect::<Result<_, _>>()?)),
        "null" => Some(Value::Null),
        "boolean" => element.text().trim().parse().ok().map(Value::Bool),
        "number" => element.text().trim().parse::<Number>().ok().map(Value::Number),
        "escaped" => unescaped(&element.text()).map(Value::String),
        _ => None,
    };
    value.ok_or_else(|| mistyped(element, &element.text(), &kind))
}

fn members(element: Node<'_>) -> Result<Map<String, Value>, Error> {
    let mut members = Map::new();
    for attribute in element.attributes().filter(|attribute| attribute.namespace() != Some(NAMESPACE)) {
        let prefix = attribute.prefix().map(|prefix| format!("{prefix}:")).unwrap_or_default();
        members.insert(format!("@{prefix}{}", attribute.name()), attribute.text().into());
    }
    let mut groups = IndexMap::<String, Vec<Node<'_>>>::new();
    for child in element.children() {
        groups.entry(key(child)?).or_default().push(child);
    }
    let is_leaf = groups.is_empty();
    for (key, group) in groups {
        members.insert(key, member(&group)?);
    }
    let text = element.own_text();
    let has_text = if is_leaf { !text.is_empty() } else { !text.trim().is_empty() };
    if has_text && !members.is_empty() {
        members.insert("#text".into(), text.into());
    }
    Ok(members)
}

fn member(group: &[Node<'_>]) -> Result<Value, Error> {
    let is_item = |element: &Node<'_>| !element.is(NAMESPACE, "empty");
    match group {
        [only] if is_item(only) && only.attribute_in(NAMESPACE, "array").is_none() => value(*only),
        _ => group.iter().copied().filter(is_item).map(value).collect(),
    }
}

fn key(element: Node<'_>) -> Result<String, Error> {
    match element.attribute_in(NAMESPACE, "key") {
        Some(key) => unescaped(&key).ok_or_else(|| mistyped(element, &key, "string")),
        None => Ok(element.name().to_owned()),
    }
}

fn unescaped(text: &str) -> Option<String> {
    serde_json::from_str(&format!("\"{text}\"")).ok()
}

fn mistyped(element: Node<'_>, text: &str, kind: &str) -> Error {
    let quote = |text: &str| text.chars().take(LONGEST_QUOTE).collect();
    Error::Type { line: element.line(), text: quote(text), kind: quote(kind) }
}
