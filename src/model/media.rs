//! What a body is, by its `Content-Type` and by its content.

use encoding_rs::Encoding;

/// Clients write parameters in ways that a strict parser refuses, such as `action=urn:a/b`.
pub fn parameter<'a>(content_type: &'a str, name: &str) -> Option<&'a str> {
    let mut parameters = content_type.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
    let (_, value) = parameters.find(|(known, _)| known.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

pub fn charset(content_type: &str) -> Option<&str> {
    parameter(content_type, "charset")
}

/// The media type without its parameters.
pub fn essence(content_type: &str) -> &str {
    content_type.split(';').next().unwrap_or_default().trim()
}

/// The first ASCII character that is no white space, in UTF-8 and in UTF-16 with a byte-order mark.
pub fn first_character(body: &[u8]) -> Option<u8> {
    let mark = Encoding::for_bom(body).map_or(0, |(_, length)| length);
    let is_padding = |byte: u8| byte == 0 && mark == 2;
    body[mark..].iter().copied().find(|byte| !byte.is_ascii_whitespace() && !is_padding(*byte))
}
