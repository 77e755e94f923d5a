//! Reads the WSDLs and schemas that a service publishes, with all that they import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use crate::config::{Code, Element};
use crate::document::Sandbox;
use crate::document::xml::{self, Document, ErrorKind, Schema};
use crate::model::service::wsdl::{MAIN_QUERY, PublishedFile, references};

#[derive(Default)]
pub(super) struct Publisher {
    /// The query of each file that has been met, by its real path.
    queries: Vec<(PathBuf, String)>,
    pub files: Vec<PublishedFile>,
}

impl Publisher {
    pub fn add_wsdl(&mut self, element: &Element<'_>, file: &Path) -> Option<&PublishedFile> {
        self.add(element, file, MAIN_QUERY.to_owned())
    }

    pub fn add_schema(&mut self, element: &Element<'_>, file: &Path) -> Option<&PublishedFile> {
        self.add(element, file, self.new_query("xsd", file))
    }

    fn add(&mut self, element: &Element<'_>, file: &Path, query: String) -> Option<&PublishedFile> {
        let read = self.read(file, query, &element.context().sandbox);
        self.queries.iter().for_each(|(path, _)| element.watch(path));
        let query = read.map_err(|error| report(element, file, &error)).ok()?;
        self.files.iter().find(|published| published.query == query)
    }

    /// Returns the query under which the file is published.
    fn read(&mut self, file: &Path, query: String, sandbox: &Sandbox) -> Result<String, xml::Error> {
        let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        if let Some((_, known)) = self.queries.iter().find(|(path, _)| *path == real) {
            return Ok(known.clone());
        }
        self.queries.push((real, query.clone()));
        let mut document = Document::from_file(file, sandbox)?;
        for (element, attribute, location) in references(&document) {
            let target = locate(file, &location).map_err(|error| error.in_file(file))?;
            sandbox.resolve(&target).map_err(|error| missing_or_refused(error, file, &target))?;
            let kind = if attribute == "location" { "wsdl" } else { "xsd" };
            let target_query = self.read(&target, self.new_query(kind, &target), sandbox)?;
            document.set_attribute(element, attribute, &target_query);
        }
        self.files.push(PublishedFile { query: query.clone(), document: Arc::new(document) });
        Ok(query)
    }

    /// It has the file's name but not its folder, and needs no escaping.
    fn new_query(&self, kind: &str, file: &Path) -> String {
        let is_odd = |character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character);
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(is_odd, "_");
        let mut query = format!("{kind}={name}");
        for number in 2.. {
            if !self.queries.iter().any(|(_, taken)| taken.eq_ignore_ascii_case(&query)) {
                break;
            }
            query = format!("{kind}={number}-{name}");
        }
        query
    }
}

fn locate(from: &Path, location: &str) -> Result<PathBuf, xml::Error> {
    let base = std::path::absolute(from).ok().and_then(|from| Url::from_file_path(from).ok());
    let url = base.and_then(|base| base.join(location).ok()).filter(|url| url.scheme() == "file");
    url.and_then(|url| url.to_file_path().ok()).ok_or_else(|| xml::Error {
        kind: ErrorKind::Refused,
        file: None,
        line: None,
        cause: format!("`{location}` is not fetched; save it beside this file, and import that copy"),
    })
}

/// A file that is missing is the one to wait for.
fn missing_or_refused(error: xml::Error, from: &Path, target: &Path) -> xml::Error {
    let culprit = if error.kind == ErrorKind::Missing { target } else { from };
    error.in_file(culprit)
}

/// The schema, if it has compiled. The element is read again when one of its files changes.
pub(super) fn usable(
    element: &Element<'_>,
    file: &Path,
    schema: Result<Schema, xml::Error>,
) -> Option<Schema> {
    let schema = schema.map_err(|error| report(element, file, &error)).ok()?;
    schema.files().iter().for_each(|file| element.watch(file));
    Some(schema)
}

fn report(element: &Element<'_>, file: &Path, error: &xml::Error) {
    let code = if error.kind == ErrorKind::Missing { Code::Missing } else { Code::Syntax };
    let culprit = error.file.as_deref().unwrap_or(file);
    element.watch(culprit);
    element.error(code, format!("`{}` cannot be used: {error}", culprit.display()));
}
