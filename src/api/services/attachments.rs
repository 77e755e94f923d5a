//! MTOM and SOAP with attachments: each attachment becomes a file in its order's folder.

use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::Path;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use http::HeaderValue;
use http::header::CONTENT_TYPE;
use percent_encoding::percent_decode_str;

use super::fault::Fault;
use super::related::{self, Part};
use crate::api::call::Call;
use crate::api::rejection::Rejection;
use crate::document::offload;
use crate::document::xml::{Document, Node};
use crate::model::media;
use crate::model::service::contract::XOP;

/// Leaves room for a number in front, within the 255 bytes that file systems allow.
const NAME_BYTES: usize = 200;

#[derive(Clone, Debug, Default)]
pub(super) struct Attachments(Vec<Attachment>);

#[derive(Clone, Debug)]
struct Attachment {
    id: Option<String>,
    name: String,
    bytes: Bytes,
}

impl Attachments {
    /// Leaves the call with the root part as its body.
    pub fn take_from(call: &mut Call) -> Result<Self, Rejection> {
        let is_related = |label: &&str| media::essence(label).eq_ignore_ascii_case("multipart/related");
        let Some(label) = call.content_type().filter(is_related) else { return Ok(Self::default()) };
        let (root, parts) = offload(call.body.len(), || related::split(label, &call.body))?;
        let label = root_label(label, &root);
        // A slice would keep the attachments in memory for as long as the order keeps its request.
        call.replace_body(Bytes::copy_from_slice(&root.bytes));
        call.headers.insert(CONTENT_TYPE, label);

        let mut taken = HashSet::default();
        let attachments = parts.into_iter().map(|part| {
            let name =
                unused_name(part.file_name.as_ref().or(part.id.as_ref()).map_or("", |name| name), &mut taken);
            Attachment { id: part.id, name, bytes: part.bytes }
        });
        Ok(Self(attachments.collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contents(&self) -> impl Iterator<Item = &Bytes> {
        self.0.iter().map(|attachment| &attachment.bytes)
    }

    /// Has each reference in the request name its file. Returns whether there was any.
    pub fn link(&self, document: &mut Document) -> Result<bool, Fault> {
        let names: HashMap<&str, &str> =
            self.0.iter().filter_map(|file| Some((file.id.as_deref()?, file.name.as_str()))).collect();
        let name_of = |reference: &str| {
            let id = reference.trim().strip_prefix("cid:")?;
            names.get(&*percent_decode_str(id).decode_utf8_lossy()).or_else(|| names.get(id)).copied()
        };
        let (mut texts, mut links) = (Vec::new(), Vec::new());
        for node in document.root().descendants().filter(|node| !self.is_empty() || node.is(XOP, "Include")) {
            let reference = node.attribute("href").unwrap_or_default();
            match name_of(&reference) {
                Some(name) if node.is(XOP, "Include") => texts.push((node.id(), name)),
                Some(name) => links.push((node.id(), name)),
                None if node.is(XOP, "Include") => {
                    return Err(Fault::sender(format!("the request has no attachment `{reference}`")));
                }
                None => texts
                    .extend(leaf_text(node).and_then(|text| name_of(&text)).map(|name| (node.id(), name))),
            }
        }
        texts.iter().for_each(|(element, name)| document.set_text(*element, name));
        links.iter().for_each(|(element, name)| document.set_attribute(*element, "href", name));
        Ok(!texts.is_empty() || !links.is_empty())
    }

    pub fn write_into(&self, folder: &Path) -> io::Result<()> {
        self.0.iter().try_for_each(|attachment| fs::write(folder.join(&attachment.name), &attachment.bytes))
    }
}

fn leaf_text(node: Node<'_>) -> Option<Cow<'_, str>> {
    node.children().next().is_none().then(|| node.text())
}

/// What the request's label would be without attachments. MTOM wraps that in a parameter of its own.
fn root_label(outer: &str, root: &Part) -> HeaderValue {
    let own = root.content_type.as_deref().unwrap_or("text/xml");
    let mut label = media::essence(own).to_owned();
    if label.eq_ignore_ascii_case("application/xop+xml") {
        media::parameter(own, "type").unwrap_or("text/xml").clone_into(&mut label);
    }
    for name in ["charset", "action"] {
        if let Some(value) = media::parameter(own, name).or_else(|| media::parameter(outer, name)) {
            label += &format!("; {name}=\"{}\"", value.trim_matches(['\\', '"']));
        }
    }
    HeaderValue::try_from(label).unwrap_or(HeaderValue::from_static("text/xml"))
}

/// One plain component of a path, which is not hidden, is no option to a command, and needs no quotes.
fn unused_name(given: &str, taken: &mut HashSet<String>) -> String {
    let last = given.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_odd = |character: char| !character.is_alphanumeric() && !"._-@".contains(character);
    let plain = last.replace(is_odd, "_");
    // The end has the extension.
    let plain = plain[plain.ceil_char_boundary(plain.len().saturating_sub(NAME_BYTES))..]
        .trim_start_matches(['.', '-']);
    let plain = if plain.is_empty() { "attachment" } else { plain };
    let mut name = plain.to_owned();
    for number in 2.. {
        if taken.insert(name.to_lowercase()) {
            break;
        }
        name = format!("{number}-{plain}");
    }
    name
}
