//! The attributes and children that describe a request, wherever one is made.

use std::sync::Arc;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderName, HeaderValue, Method};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::Url;

use super::{auth, credentials, parse_method};
use crate::config::{Code, Element};
use crate::model::contents::Payload;
use crate::model::http::{Body, Field, Request, Rules, names_a_secret};
use crate::model::template::{Landing, Template};

/// The parts of a request that were written somewhere other than in its element.
#[derive(Default)]
pub struct Start {
    pub method: Option<Method>,
    pub url: Option<Template>,
    pub headers: Vec<Field<HeaderName>>,
    pub body: Option<Body>,
}

pub fn read(element: &Element<'_>, start: Option<Start>) -> Option<Request> {
    let start = start.unwrap_or_else(|| Start { url: element.need("url", url), ..Start::default() });
    let mut headers = start.headers;
    headers.extend(element.children("header").filter_map(|header| field(&header, header_name)));
    let query =
        element.children("query").filter_map(|query| field(&query, |name| Ok(name.to_owned()))).collect();
    let body = element.child("body").and_then(|body| read_body(&body, &headers)).or(start.body);
    let usual = if body.is_some() { Method::POST } else { Method::GET };
    let method = element.parsed("method", parse_method).or(start.method).unwrap_or(usual);
    let auth = element.child("auth").and_then(|auth| auth::read(&auth));
    let (proxy, authorities, rules) = (url(element, "proxy"), authorities(element), rules(element));
    let (url, credentials) = (start.url?, Vec::new());
    let request = Request { method, url, query, headers, body, auth, proxy, authorities, rules, credentials };
    Some(Request { credentials: credentials::in_request(&request), ..request })
}

pub fn url(element: &Element<'_>, name: &'static str) -> Option<Template> {
    if let Some(written) = element.raw(name).filter(|written| has_credentials(written)) {
        element.conceal(written);
    }
    let template = element.template(name)?;
    check_url(&template).map(|()| template).map_err(|remedy| element.bad_value(name, remedy)).ok()
}

/// It may be no URL as it is written: one with a mistake, or one that begins with a placeholder.
fn has_credentials(url: &str) -> bool {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut fields = form_urlencoded::parse(query.as_bytes());
    address.contains('@') || fields.any(|(name, value)| names_a_secret(&name) && !value.starts_with("${"))
}

pub fn check_url(template: &Template) -> Result<(), String> {
    let written = template.to_string().trim().to_ascii_lowercase();
    if !["http://", "https://", "${"].iter().any(|start| written.starts_with(start)) {
        return Err("begin the URL with `http://` or `https://`".to_owned());
    }
    match template.as_literal().map(Url::parse) {
        Some(Err(error)) => Err(format!("{error}; correct the URL")),
        _ => Ok(()),
    }
}

pub fn header_name(name: &str) -> Result<HeaderName, &'static str> {
    match HeaderName::try_from(name) {
        Ok(CONTENT_LENGTH | TRANSFER_ENCODING) => Err("jobgate sets this header itself; remove it"),
        Ok(name) => Ok(name),
        Err(_) => Err("a header's name has only letters, digits and `-`"),
    }
}

fn field<N>(element: &Element<'_>, parse: fn(&str) -> Result<N, &'static str>) -> Option<Field<N>> {
    let secret =
        element.boolean("secret").unwrap_or_else(|| element.text("name").is_some_and(names_a_secret));
    let value = if secret { element.secret_template("value") } else { element.template("value") };
    let name = element.need_parsed("name", parse)?;
    Some(Field { name, value: value.unwrap_or_default(), secret })
}

fn read_body(element: &Element<'_>, headers: &[Field<HeaderName>]) -> Option<Body> {
    let media_type = element.parsed("type", media_type).or_else(|| labelled(headers));
    let from_payload = element.choice("from", &[("payload", ())]).is_some();
    let inline: Vec<_> = element.node().children().filter(|child| child.name() != "include").collect();
    let text = if inline.is_empty() {
        element.text_with_includes()
    } else {
        element.elements().for_each(|child| child.opaque());
        element.content();
        element.node().inner_xml()
    };
    for credential in credentials::in_text(&text) {
        element.conceal(if inline.is_empty() { text.as_str() } else { credential.as_str() });
    }
    if !from_payload {
        return Some(text_body(element.template_of(text.trim())?, media_type));
    }
    if !text.trim().is_empty() {
        element.error(Code::Conflict, "<body> has both `from` and content; remove one");
    }
    Some(Body::Payload { media_type })
}

/// The type that a `Content-Type` header gives the body.
pub fn labelled(headers: &[Field<HeaderName>]) -> Option<String> {
    Some(headers.iter().find(|header| header.name == CONTENT_TYPE)?.value.as_literal()?.to_owned())
}

/// The type decides how values are escaped. With none, the text's first character decides the type.
pub fn text_body(text: Template, media_type: Option<String>) -> Body {
    let (shape, usual_type) = match text.to_string().chars().next() {
        Some('{' | '[') => (Landing::Json, JSON),
        Some('<') => (Landing::Xml, XML),
        _ => (Landing::Text, TEXT),
    };
    let label = Payload::new(media_type.unwrap_or_else(|| usual_type.to_owned()), "");
    let landing = match &label {
        label if label.is_json() => Landing::Json,
        label if label.is_xml() => Landing::Xml,
        label if label.media_type.to_ascii_lowercase().starts_with(FORM) => Landing::Form,
        _ => shape,
    };
    Body::Text { media_type: label.media_type, text, landing }
}

const JSON: &str = "application/json";
const XML: &str = "text/xml; charset=utf-8";
const FORM: &str = "application/x-www-form-urlencoded";
const TEXT: &str = "text/plain; charset=utf-8";

fn media_type(text: &str) -> Result<String, &'static str> {
    let short = [("json", JSON), ("xml", XML), ("form", FORM), ("text", TEXT)];
    let text = short.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map_or(text, |(_, full)| full);
    let label = text.parse::<mime::Mime>().ok().filter(|_| HeaderValue::try_from(text).is_ok());
    match label.ok_or("use a media type, or `json`, `xml`, `form` or `text`")?.get_param(mime::CHARSET) {
        Some(charset) if charset != mime::UTF_8 => Err("bodies are sent as UTF-8; use `charset=utf-8`"),
        _ => Ok(text.to_owned()),
    }
}

fn rules(element: &Element<'_>) -> Rules {
    let usual = Rules::default();
    Rules {
        accept: element.parsed("accept", str::parse).unwrap_or(usual.accept),
        timeout: element.duration_above_zero("timeout").unwrap_or(usual.timeout),
        max_size: element.size("max_size"),
        allow_hosts: element.parsed("allow_hosts", str::parse).unwrap_or(usual.allow_hosts),
        follow_redirects: element.boolean("follow_redirects").unwrap_or(usual.follow_redirects),
    }
}

fn authorities(element: &Element<'_>) -> Arc<[CertificateDer<'static>]> {
    let Some(text) = element.expanded_file("ca_file").and_then(|file| element.read_text(&file)) else {
        return Arc::default();
    };
    let found: Vec<_> =
        CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<_, _>>().unwrap_or_default();
    let (usable, unusable) = RootCertStore::empty().add_parsable_certificates(found.iter().cloned());
    if usable == 0 || unusable > 0 {
        element.bad_value("ca_file", "the file must hold certificates in PEM form, and no damaged one");
    }
    found.into()
}
