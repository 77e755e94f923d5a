//! JS7's job arguments `request` and `return_variable`, as the parts of an `<http>`.

use http::HeaderName;
use serde_json::{Map, Value};

use super::request::{Start, check_url, header_name, labelled, text_body};
use super::{credentials, parse_method};
use crate::config::{Code, Element};
use crate::model::extract::Extract;
use crate::model::http::{Field, Request, names_a_secret};
use crate::model::params::{Param, Params};
use crate::model::template::Template;

type Object = Map<String, Value>;

const REQUEST: &str = "request";
const RETURN_VARIABLE: &str = "return_variable";

/// `None` if the job has no such argument. In an `<http>` with a `url`, other text is an ordinary parameter.
pub fn request(element: &Element<'_>, params: &Params) -> Option<Start> {
    let text = params.get(REQUEST)?;
    if element.has("url") && !text.contains("endpoint") {
        return None;
    }
    let start = parse(text).and_then(|request| start(&request, element, params));
    Some(start.map_err(|cause| refuse(element, REQUEST, &cause)).unwrap_or_default())
}

/// An argument with a credential written into it is a secret as a whole.
pub fn mark_secret_arguments(job: &Element<'_>, request: &Request, params: &mut Params) {
    let is_written_out = |field: &Field<_>| field.secret && field.value.as_literal().is_some();
    let has_credential = !request.credentials.is_empty() || request.headers.iter().any(is_written_out);
    for name in [REQUEST, "url"] {
        let is_secret = |param: &&Param| {
            (name == REQUEST && has_credential) || !credentials::in_text(&param.value).is_empty()
        };
        if let Some(param) = params.find(name).filter(is_secret).cloned() {
            job.conceal(&param.value);
            params.insert(Param { secret: true, ..param });
        }
    }
}

pub fn return_variables(element: &Element<'_>, params: &Params) -> Vec<Extract> {
    let refuse = |cause: String| refuse(element, RETURN_VARIABLE, &cause);
    let entries = match params.get(RETURN_VARIABLE).map(|text| parse(text).map_err(refuse)) {
        Some(Ok(Value::Array(entries))) => entries,
        Some(Ok(entry)) => vec![entry],
        _ => Vec::new(),
    };
    entries.iter().filter_map(|entry| return_variable(entry).map_err(refuse).ok()?).collect()
}

fn refuse(element: &Element<'_>, argument: &str, cause: &str) {
    element.error(Code::BadValue, format!("in the job's parameter `{argument}`, {cause}"));
}

/// Strict JSON keeps every digit of its numbers; JSON5 allows the comma that JS7's manual leaves at the end.
fn parse(text: &str) -> Result<Value, String> {
    let lenient = |_| json5::from_str(text).map_err(|error| format!("{error}; correct the JSON"));
    serde_json::from_str(text).or_else(lenient)
}

/// A member whose name begins with `_` is a comment, or switched off.
fn object<'v>(value: &'v Value, known: &[&str]) -> Result<&'v Object, String> {
    let members = || known.join("`, `");
    let object = value.as_object().ok_or_else(|| format!("an object with `{}` is expected", members()))?;
    match object.keys().find(|key| !key.starts_with('_') && !known.contains(&key.as_str())) {
        Some(key) => Err(format!("`{key}` is not known; use `{}`, or write `_{key}`", members())),
        None => Ok(object),
    }
}

fn string<'v>(object: &'v Object, name: &str) -> Result<Option<&'v str>, String> {
    let member = object.get(name).filter(|member| !member.is_null());
    member.map(|member| member.as_str().ok_or_else(|| format!("`{name}` must be a string"))).transpose()
}

fn template(text: &str) -> Result<Template, String> {
    Template::parse(text).map_err(|error| error.to_string())
}

fn start(request: &Value, element: &Element<'_>, params: &Params) -> Result<Start, String> {
    let request = object(request, &["url", "endpoint", "method", "headers", "body"])?;
    let plain_param = params.find("url").filter(|param| !param.secret).map(|param| param.value.as_str());
    let base = string(request, "url")?.or(element.text("url")).or(plain_param).unwrap_or("${url}");
    let url = template(&address(base.trim(), string(request, "endpoint")?.unwrap_or_default().trim()))?;
    check_url(&url)?;

    let headers = headers(request.get("headers").unwrap_or(&Value::Null))?;
    let body = match request.get("body") {
        None | Some(Value::Null) => None,
        Some(Value::String(text)) => Some(template(text)?),
        Some(json) => Some(template(&json.to_string())?),
    };
    let body = body.map(|text| text_body(text, labelled(&headers)));
    let method = string(request, "method")?.map(parse_method).transpose()?;
    Ok(Start { method, url: Some(url), headers, body })
}

fn address(base: &str, endpoint: &str) -> String {
    match endpoint {
        "" => base.to_owned(),
        _ if endpoint.starts_with("http://") || endpoint.starts_with("https://") => endpoint.to_owned(),
        _ => format!("{}/{}", base.trim_end_matches('/'), endpoint.trim_start_matches('/')),
    }
}

/// A list of `{"key": …, "value": …}`, or one object of names and values.
fn headers(value: &Value) -> Result<Vec<Field<HeaderName>>, String> {
    let listed = |entry| {
        let entry = object(entry, &["key", "name", "value"])?;
        let Some(name) = string(entry, "key")?.or(string(entry, "name")?) else { return Ok(None) };
        header(name, string(entry, "value")?).map(Some)
    };
    match value {
        Value::Null => Ok(Vec::new()),
        Value::Array(entries) => entries.iter().map(listed).filter_map(Result::transpose).collect(),
        Value::Object(members) => {
            let names = members.keys().filter(|name| !name.starts_with('_'));
            names.map(|name| header(name, string(members, name)?)).collect()
        }
        _ => Err("`headers` must be a list".to_owned()),
    }
}

fn header(name: &str, value: Option<&str>) -> Result<Field<HeaderName>, String> {
    let parsed = header_name(name).map_err(|remedy| format!("the header `{name}` is refused: {remedy}"))?;
    Ok(Field { name: parsed, value: template(value.unwrap_or_default())?, secret: names_a_secret(name) })
}

fn return_variable(entry: &Value) -> Result<Option<Extract>, String> {
    let entry = object(entry, &["name", "path"])?;
    match (string(entry, "name")?, string(entry, "path")?) {
        (Some(name), Some(path)) => {
            Extract::jq(name, path).map(Some).map_err(|cause| format!("`{name}`: {cause}"))
        }
        _ if entry.contains_key("_name") || entry.contains_key("_path") => Ok(None),
        (None, None) => Ok(None),
        _ => Err("an entry needs both `name` and `path`; add the other".to_owned()),
    }
}
