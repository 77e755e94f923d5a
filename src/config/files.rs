//! The files that an element names: finding them, reading them, and noting them for reload.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::element::Element;
use super::problem::{Code, Problem};
use super::reading::{Findings, Reading};
use crate::document::xml::{self, Document};

const DEEPEST_INCLUDE: u8 = 8;

impl<'a> Element<'a> {
    /// The file that an attribute names, which must exist.
    pub fn file(&self, name: &'static str) -> Option<PathBuf> {
        self.existing_file(self.text(name)?.trim())
    }

    pub fn expanded_file(&self, name: &'static str) -> Option<PathBuf> {
        self.existing_file(self.expanded(name)?.trim())
    }

    /// Looks for a file without reporting its absence.
    pub fn find_file(&self, path: &str) -> Option<PathBuf> {
        self.first_file(self.places(path))
    }

    /// Where a file or folder is that need not exist yet. Its changes cause no reload.
    pub fn locate(&self, path: &str) -> PathBuf {
        let places = self.places(path);
        let place = places.iter().find(|place| place.exists()).or(places.first());
        place.cloned().unwrap_or_else(|| path.into())
    }

    /// Where the path of a folder for orders' files starts. Others choose the names and the content of those,
    /// so a folder that does not exist yet is not put into the hot folder, where such a file could define a job.
    pub fn base_for_files(&self, path: &str) -> PathBuf {
        let is_hot = |base: &PathBuf| lies_in(&base.join(path), &self.context().hot_folder);
        let bases = self.places("");
        let existing = bases.iter().find(|base| !path.is_empty() && base.join(path).exists());
        let base = existing.or_else(|| bases.iter().find(|base| !is_hot(base))).or(bases.first());
        if base.is_some_and(is_hot) {
            let cause =
                format!("`{path}` lies in the hot folder, where a file named `*.job.xml` becomes a job");
            self.warning(Code::Conflict, format!("{cause}; move the folder out of it"));
        }
        base.cloned().unwrap_or_default()
    }

    /// Has this element read again when that file changes, appears or disappears.
    pub fn watch(&self, path: &Path) {
        self.reading.findings.watch(path);
    }

    /// The file that this `<include>` names.
    pub fn included_file(&self) -> Option<PathBuf> {
        let (path, places) = self.include_places()?;
        self.first_file(places).or_else(|| self.no_file(&path))
    }

    /// One that is not UTF-8 is in the encoding of the file that includes it.
    pub fn read_included(&self, file: &Path) -> Option<String> {
        self.read_text_or(file, |bytes| {
            let encoding = xml::declared_encoding(&fs::read(self.reading.file?).ok()?).ok()?;
            encoding.decode_without_bom_handling_and_without_replacement(bytes)
        })
    }

    /// The text inside, with each `<include>` replaced by its file.
    pub fn text_with_includes(&self) -> String {
        self.splice_includes(|include| include.read_included(&include.included_file()?))
    }

    pub(super) fn splice_includes(&self, text_of: impl Fn(&Self) -> Option<String>) -> String {
        if !self.has_child("include") {
            return self.content().into_owned();
        }
        self.content();
        let mut includes = self.children("include");
        let pieces = self.node().nodes().filter_map(|node| match node.kind() {
            xml::Kind::Text => Some(node.text().into_owned()),
            xml::Kind::Element if node.name() == "include" => text_of(&includes.next()?),
            _ => None,
        });
        pieces.collect()
    }

    /// A text file's content, with line ends as XML gives them.
    pub fn read_text(&self, path: &Path) -> Option<String> {
        self.read_text_or(path, |_| None)
    }

    fn read_text_or(
        &self,
        path: &Path,
        decode: impl FnOnce(&[u8]) -> Option<Cow<'_, str>>,
    ) -> Option<String> {
        let bytes =
            fs::read(path).map_err(|error| self.error(Code::Missing, unreadable(path, &error))).ok()?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let Some(text) = (if malformed { decode(&bytes) } else { Some(text) }) else {
            let remedy = "convert it, for example with `iconv -f ISO-8859-1 -t UTF-8`";
            self.error(Code::Syntax, format!("`{}` is not UTF-8; {remedy}", path.display()));
            return None;
        };
        // Among line feeds, a lone CR is a character that the script means.
        Some(text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n"))
    }

    /// Reads another XML file as a part of this object.
    pub fn read_document<T>(&self, path: &Path, read: impl FnOnce(&Element<'_>) -> T) -> Option<T> {
        if self.reading.depth >= DEEPEST_INCLUDE {
            self.error(Code::Conflict, format!("`{}` includes itself; break the loop", path.display()));
            return None;
        }
        let document = parse_file(path, self.reading.findings)?;
        let reading = Reading { file: Some(path), depth: self.reading.depth + 1, ..self.reading };
        Some(read(&Element::new(document.root(), reading)))
    }

    /// A secret that is written in place, or named by an environment variable or a file.
    pub fn secret(&self, value: &'static str, variable: &'static str, file: &'static str) -> Option<String> {
        let secret = match (self.text(value), self.text(variable), self.has(file)) {
            (None, None, false) => None,
            (Some(secret), None, false) => Some(secret.to_owned()),
            (None, Some(name), false) => self.variable(name.trim()),
            (None, None, true) => {
                self.read_text(&self.expanded_file(file)?).map(|text| text.trim_end_matches('\n').to_owned())
            }
            _ => {
                let text =
                    format!("<{}> takes only one of `{value}`, `{variable}` and `{file}`", self.name());
                self.error(Code::Conflict, format!("{text}; remove the others"));
                None
            }
        }?;
        if secret.is_empty() {
            self.error(
                Code::BadValue,
                format!("the secret `{value}` of <{}> is empty; give it a value", self.name()),
            );
            return None;
        }
        self.conceal(&secret);
        Some(secret)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.may_reach_out()?;
        let unset = || format!("the environment variable `{name}` is not set; set it before jobgate starts");
        env::var(name).map_err(|_| self.error(Code::Missing, unset())).ok()
    }

    /// The path in this `<include>`, and where to look for it.
    pub(super) fn include_places(&self) -> Option<(String, Vec<PathBuf>)> {
        let paths = (self.expanded("file"), self.expanded("live_file"));
        self.may_reach_out()?;
        let context = self.context();
        match paths {
            (Some(path), None) => {
                let path = with_slashes(&path);
                let first = context.include_path.iter().map(|folder| folder.join(&path));
                let places = first.chain(self.places(&path)).collect();
                Some((path, places))
            }
            (None, Some(path)) => {
                let path = with_slashes(&path);
                let folder = if path.starts_with('/') { "" } else { self.folder().relative() };
                let place = context.hot_folder.join(folder).join(path.trim_start_matches('/'));
                Some((path, vec![place]))
            }
            _ => {
                self.error(Code::Syntax, "<include> takes either `file` or `live_file`; give exactly one");
                None
            }
        }
    }

    /// This file's folder comes first, then its parent. The same two for `scheduler.xml` follow, since
    /// JobScheduler's paths start above that file wherever they are written.
    pub(super) fn places(&self, path: &str) -> Vec<PathBuf> {
        let Some(folder) = self.reading.file.and_then(Path::parent) else {
            return Vec::new();
        };
        let folders = folder.ancestors().take(2).chain(self.context().home.ancestors().take(2));
        let mut places = Vec::new();
        for place in folders.map(|folder| folder.join(path)) {
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }

    pub(super) fn first_file(&self, places: Vec<PathBuf>) -> Option<PathBuf> {
        places.into_iter().inspect(|place| self.watch(place)).find(|place| place.is_file())
    }

    fn existing_file(&self, path: &str) -> Option<PathBuf> {
        self.may_reach_out()?;
        self.find_file(&with_slashes(path)).or_else(|| self.no_file(path))
    }

    fn no_file(&self, path: &str) -> Option<PathBuf> {
        self.error(Code::Missing, format!("there is no file `{path}`; create it, or correct the path"));
        None
    }

    fn may_reach_out(&self) -> Option<()> {
        if self.is_from_caller() {
            let text = format!("<{}> in a command cannot read files or the environment", self.name());
            self.error(Code::NotAllowed, format!("{text}; write the value itself"));
            return None;
        }
        Some(())
    }
}

/// A path that does not exist is judged by the part that does.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let real = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
    real.zip(folder.canonicalize().ok()).is_some_and(|(real, folder)| real.starts_with(folder))
}

/// Files that were edited on Windows separate folders with `\`.
fn with_slashes(path: &str) -> String {
    path.trim().replace('\\', "/")
}

fn unreadable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot read `{}`: {error}; check the path and its permissions", path.display())
}

/// Reads an XML file, or reports why it cannot be read.
pub(super) fn parse_file(path: &Path, findings: &Findings) -> Option<Document> {
    findings.watch(path);
    let report = |error| findings.report(Problem::error(path, 1, Code::Missing, unreadable(path, &error)));
    parse_bytes(path, &fs::read(path).map_err(report).ok()?, findings)
}

pub(super) fn parse_bytes(path: &Path, bytes: &[u8], findings: &Findings) -> Option<Document> {
    let report = |error: xml::Error| {
        let text = format!("{}; correct the XML", error.cause);
        findings.report(Problem::error(path, error.line.unwrap_or(1), Code::Syntax, text));
    };
    Document::parse(bytes, None, &xml::Limits::default()).map_err(report).ok()
}
