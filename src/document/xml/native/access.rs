//! Where the text behind a URL comes from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use url::Url;

use crate::document::Sandbox;
use crate::document::xml::Error;
use crate::document::xml::decode::without_declaration;

/// Texts that are held in memory, and behind them the files of a sandbox. The default reaches nothing.
#[derive(Debug, Clone, Default)]
pub struct Access {
    sandbox: Sandbox,
    texts: Arc<HashMap<String, Arc<str>>>,
}

impl Access {
    pub fn to(sandbox: Sandbox) -> Self {
        Self { sandbox, texts: Arc::default() }
    }

    pub fn with_text(mut self, url: &str, text: String) -> Self {
        self.add_text(url, text);
        self
    }

    pub fn add_text(&mut self, url: &str, text: String) {
        Arc::make_mut(&mut self.texts).insert(normal_form(url), text.into());
    }

    /// The text, and its file unless it is held in memory.
    pub fn read(&self, url: &str) -> Result<(Arc<str>, Option<PathBuf>), Error> {
        if let Some(text) = self.texts.get(&normal_form(url)) {
            return Ok((text.clone(), None));
        }
        let (path, text) = self.sandbox.read(url)?;
        Ok((text.into(), Some(path)))
    }

    /// As `read`, in the form that libxml2 is given.
    pub(super) fn read_xml(&self, url: &str) -> Result<(String, Option<PathBuf>), Error> {
        self.read(url).map(|(text, path)| (without_declaration(&text).into_owned(), path))
    }
}

/// Each processor spells a URL in its own way.
fn normal_form(url: &str) -> String {
    let parsed = Url::parse(url);
    let url = parsed.as_ref().map_or(url, Url::as_str);
    percent_encoding::percent_decode_str(url).decode_utf8_lossy().into_owned()
}
