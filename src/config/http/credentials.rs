//! Finds the credentials that a request has written out, so that logs and listings can hide them.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::http::{Body, Request};

/// Fewer than the names whose values a log leaves out, since these values are hidden wherever they turn up.
const NAME: &str = "(?:password|passwd|secret|token|api[-_]?key|authorization)";
/// A shorter value, such as that of `page_token=1`, would be found in text that has nothing to do with it.
const SHORTEST: usize = 6;

static NAMED: LazyLock<Regex> = LazyLock::new(|| compile(&format!("{NAME}$")));
/// A JSON member, an XML element, a field of a form or query, and a URL's password.
static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let member = format!(r#"{NAME}"\s*:\s*"((?:[^"\\]|\\.)+)""#);
    let element = format!(r"<[\w:.-]*{NAME}(?:\s[^<>]*)?>([^<]+)</");
    let field = format!(r#"{NAME}=([^&#\s"'<>]+)"#);
    compile(&[member.as_str(), &element, &field, r#"://[^/:@\s"]*:([^/@\s"]+)@"#].join("|"))
});

fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")
}

pub fn in_text(text: &str) -> Vec<String> {
    let values = IN_TEXT.captures_iter(text).filter_map(|found| found.iter().flatten().last());
    values.filter_map(|value| written_out(value.as_str())).collect()
}

pub fn in_request(request: &Request) -> Vec<String> {
    let mut found = in_text(&request.url.to_string());
    if let Some(Body::Text { text, .. }) = &request.body {
        found.extend(in_text(&text.to_string()));
    }
    let headers = request.headers.iter().map(|field| (field.name.as_str(), &field.value, field.secret));
    let query = request.query.iter().map(|field| (field.name.as_str(), &field.value, field.secret));
    for (_, value, _) in headers.chain(query).filter(|(name, _, secret)| *secret && NAMED.is_match(name)) {
        // What stands before it is a scheme, such as `Bearer`.
        found.extend(value.as_literal().and_then(|text| written_out(text.split_whitespace().last()?)));
    }
    found
}

fn written_out(value: &str) -> Option<String> {
    Some(value.trim().to_owned()).filter(|value| value.len() >= SHORTEST && !value.contains("${"))
}
