//! What a body is, by its `Content-Type` and by its content.

use encoding_rs::Encoding;

/// Clients write other parameters in ways that a strict parser refuses, such as `action=urn:a/b`.
pub fn charset(content_type: &str) -> Option<&str> {
    let mut parameters = content_type.split(';').skip(1).filter_map(|parameter| parameter.split_once('='));
    let (_, charset) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Some(charset.trim().trim_matches(['"', '\''])).filter(|charset| !charset.is_empty())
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
