//! A contract as JSON Schema.

use serde_json::{Map, Value, json};

use crate::model::service::contract::{Field, Side};
use crate::model::service::value::ValueType;

/// The request's object, or its form.
pub(super) fn input(input: Option<&Side>) -> Value {
    let Some(input) = input else {
        let description = "Its scalar members become parameters, and the whole is the payload.";
        return json!({ "type": "object", "description": description });
    };
    let mut properties = properties(input, true);
    let required = input.fields.iter().filter(|field| field.required);
    let mut required: Vec<&str> = required.map(|field| field.name.as_str()).collect();
    if let Some(element) = input.payload_element() {
        let name = &element.name;
        let description = format!("The XML element `{}` in the namespace `{}`.", name.local, name.namespace);
        let is_required = input.payload.as_ref().is_some_and(|rule| rule.required);
        let schema = json!({ "type": "string", "nullable": !is_required, "description": description });
        properties.insert("payload".into(), schema);
        required.extend(is_required.then_some("payload"));
    }
    let takes_more = input.payload.as_ref().is_some_and(|rule| rule.element.is_none());
    let mut schema =
        json!({ "type": "object", "properties": properties, "additionalProperties": takes_more });
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// An order's `params`. None is required, since an order under way has none of them yet.
pub(super) fn output(output: &Side) -> Value {
    json!({ "type": "object", "properties": properties(output, false), "additionalProperties": false })
}

fn properties(side: &Side, is_input: bool) -> Map<String, Value> {
    side.fields.iter().map(|field| (field.name.clone(), property(field, is_input))).collect()
}

fn property(field: &Field, is_input: bool) -> Value {
    let format = match field.kind {
        ValueType::Date => Some("date"),
        ValueType::DateTime => Some("date-time"),
        ValueType::String if field.secret => Some("password"),
        _ => None,
    };
    let pattern = field.pattern.as_ref().filter(|_| field.kind.is_json_string());
    let default = field.default.as_deref().and_then(|text| match field.kind.is_json_string() {
        true => Some(text.into()),
        false => serde_json::from_str(text).ok(),
    });
    let keywords = [
        ("type", Some(field.kind.json_name().into())),
        ("format", format.map(Value::from)),
        ("pattern", pattern.map(|pattern| pattern.whole.as_str().into())),
        ("default", default),
        ("description", field.description.as_deref().map(Value::from)),
        ("nullable", (is_input && !field.required).then_some(Value::Bool(true))),
    ];
    keywords.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
