//! A stylesheet that an element names. It is compiled here, so that `check` finds its mistakes.

use std::path::Path;
use std::sync::Arc;

use super::element::Element;
use super::problem::Code;
use crate::document::xml::{ErrorKind, Stylesheet};

impl Element<'_> {
    pub fn stylesheet(&self, name: &'static str) -> Option<Arc<Stylesheet>> {
        self.compile_stylesheet(&self.file(name)?)
    }

    /// The element is read again when the stylesheet or one that it imports changes.
    pub fn compile_stylesheet(&self, file: &Path) -> Option<Arc<Stylesheet>> {
        let compiled = Stylesheet::from_file(file, &self.context().sandbox).map_err(|error| {
            let code = match error.kind {
                ErrorKind::Missing => Code::Missing,
                ErrorKind::Unsupported => Code::Unsupported,
                _ => Code::Syntax,
            };
            let culprit = error.file.as_deref().unwrap_or(file);
            self.watch(culprit);
            self.error(code, format!("the stylesheet `{}` cannot be used: {error}", culprit.display()));
        });
        let stylesheet = compiled.ok()?;
        stylesheet.files().iter().for_each(|file| self.watch(file));
        Some(Arc::new(stylesheet))
    }
}
