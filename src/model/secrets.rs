//! Takes secret values out of text that is about to be shown or kept.

use std::borrow::Cow;
use std::cmp::Reverse;

use bytes::Bytes;
use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::params::MASK;

/// Secret values, each also in the spellings that it has inside JSON, XML and a URL.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        if secret.is_empty() || self.0.iter().any(|known| known == secret) {
            return;
        }
        let json = serde_json::Value::from(secret).to_string();
        self.0.extend([
            secret.to_owned(),
            json[1..json.len() - 1].to_owned(),
            quick_xml::escape::escape(secret).into_owned(),
            quick_xml::escape::partial_escape(secret).into_owned(),
            utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        ]);
        // Longest first, so that a secret inside another does not leave the rest of that one readable.
        self.0.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        self.0.dedup();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn occur_in(&self, text: &[u8]) -> bool {
        self.0.iter().any(|secret| memmem::find(text, secret.as_bytes()).is_some())
    }

    pub fn mask(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.masked(text.as_bytes()) {
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    pub fn mask_bytes(&self, bytes: &mut Bytes) {
        if let Cow::Owned(masked) = self.masked(bytes) {
            *bytes = masked.into();
        }
    }

    pub fn masked<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(text);
        for secret in &self.0 {
            let (mut masked, mut copied) = (Vec::new(), 0);
            for at in memmem::find_iter(&text, secret) {
                masked.extend_from_slice(&text[copied..at]);
                masked.extend_from_slice(MASK.as_bytes());
                copied = at + secret.len();
            }
            if copied > 0 {
                masked.extend_from_slice(&text[copied..]);
                text = Cow::Owned(masked);
            }
        }
        text
    }
}

impl<'a> FromIterator<&'a str> for Secrets {
    fn from_iter<I: IntoIterator<Item = &'a str>>(values: I) -> Self {
        let mut secrets = Self::default();
        values.into_iter().for_each(|value| secrets.add(value));
        secrets
    }
}
