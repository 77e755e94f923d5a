//! Takes a `multipart/related` body apart.
//!
//! The crates for multipart copy each part, and refuse the folded headers that Java's SOAP stacks write. Here
//! a part is a slice of the request, so a large attachment is in memory once.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use memchr::memmem;

use crate::api::rejection::Rejection;
use crate::model::media;

const MOST_PARTS: usize = 1000;
const HEADER_BYTES: usize = 16 << 10;
const DECODED_AT_ONCE: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Part {
    /// Without its angle brackets.
    pub id: Option<String>,
    pub content_type: Option<String>,
    pub file_name: Option<String>,
    pub bytes: Bytes,
}

/// The root part, and the others.
pub(super) fn split(content_type: &str, body: &Bytes) -> Result<(Part, Vec<Part>), Rejection> {
    let boundary = media::parameter(content_type, "boundary");
    let boundary = boundary.ok_or_else(|| malformed("its Content-Type names no boundary"))?;
    let mut parts = sections(body, boundary)?.into_iter().map(read_part).collect::<Result<Vec<_>, _>>()?;
    let root = match media::parameter(content_type, "start").map(bare_id) {
        Some(start) => parts.iter().position(|part| part.id.as_deref() == Some(start)),
        None => (!parts.is_empty()).then_some(0),
    };
    let root = root.ok_or_else(|| malformed("it has no part that `start` names"))?;
    Ok((parts.remove(root), parts))
}

fn malformed(cause: &str) -> Rejection {
    Rejection::bad_request(format!("the multipart request cannot be read: {cause}"))
}

fn bare_id(id: &str) -> &str {
    id.trim().trim_start_matches('<').trim_end_matches('>')
}

/// What stands between the delimiter lines.
fn sections(body: &Bytes, boundary: &str) -> Result<Vec<Bytes>, Rejection> {
    let delimiter = format!("--{boundary}");
    let first_line = if body.starts_with("\u{feff}".as_bytes()) { "\u{feff}".len() } else { 0 };
    let (mut sections, mut open) = (Vec::new(), None);
    for at in
        memmem::find_iter(body, &delimiter).filter(|at| *at == first_line || body[..*at].ends_with(b"\n"))
    {
        let rest = &body[at + delimiter.len()..];
        let padding = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let line_end = ["\r\n", "\n"].into_iter().find(|end| rest[padding..].starts_with(end.as_bytes()));
        if line_end.is_none() && !rest.starts_with(b"--") {
            continue;
        }
        // The line end before a delimiter belongs to it, and is of the kind that opened the part.
        if let Some((start, line_end)) = open {
            let content: &[u8] = &body[start..at];
            let trimmed = content.strip_suffix(str::as_bytes(line_end)).or(content.strip_suffix(b"\n"));
            sections.push(body.slice(start..start + trimmed.unwrap_or(content).len()));
        }
        let Some(line_end) = line_end else { return Ok(sections) };
        if sections.len() == MOST_PARTS {
            return Err(malformed(&format!("it has more than {MOST_PARTS} parts")));
        }
        open = Some((at + delimiter.len() + padding + line_end.len(), line_end));
    }
    Err(malformed("it is cut short, or has another boundary than its Content-Type says"))
}

fn read_part(section: Bytes) -> Result<Part, Rejection> {
    let mut length = 0;
    for line in section.split_inclusive(|byte| *byte == b'\n') {
        length += line.len();
        if matches!(line, b"\r\n" | b"\n") || length > HEADER_BYTES {
            break;
        }
    }
    if length > HEADER_BYTES {
        return Err(malformed(&format!("a part's headers take more than {HEADER_BYTES} bytes")));
    }
    let headers = String::from_utf8_lossy(&section[..length]).replace('\r', "");
    let headers = headers.replace("\n ", " ").replace("\n\t", " ");
    let header = |name: &str| {
        let mut lines = headers.lines().filter_map(|line| line.split_once(':'));
        lines.find(|(known, _)| known.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    };
    let named = |header: Option<&str>, parameter| Some(media::parameter(header?, parameter)?.to_owned());
    let file_name = named(header("content-disposition"), "filename");
    Ok(Part {
        id: header("content-id").map(|id| bare_id(id).to_owned()),
        content_type: header("content-type").map(str::to_owned),
        file_name: file_name.or_else(|| named(header("content-type"), "name")),
        bytes: decode(section.slice(length..), header("content-transfer-encoding").unwrap_or("binary"))?,
    })
}

fn decode(content: Bytes, encoding: &str) -> Result<Bytes, Rejection> {
    match encoding.to_ascii_lowercase().as_str() {
        "binary" | "8bit" | "7bit" => Ok(content),
        "base64" => {
            let (mut decoded, mut pending) = (Vec::with_capacity(content.len() / 4 * 3), Vec::new());
            for block in content.chunks(DECODED_AT_ONCE) {
                pending.extend(block.iter().filter(|byte| !byte.is_ascii_whitespace()));
                let whole = pending.len() / 4 * 4;
                if BASE64_STANDARD.decode_vec(&pending[..whole], &mut decoded).is_err() {
                    break;
                }
                pending.drain(..whole);
            }
            if pending.is_empty() { Ok(decoded.into()) } else { Err(malformed("a part is not valid base64")) }
        }
        other => Err(malformed(&format!("the transfer encoding `{other}` is not supported; use binary"))),
    }
}
