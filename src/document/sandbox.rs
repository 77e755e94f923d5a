//! Which files a stylesheet, schema or query may read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::xml::{Error, ErrorKind, decode};

/// The default allows nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sandbox {
    allowed: Arc<Vec<PathBuf>>,
    denied: Arc<Vec<PathBuf>>,
}

impl Sandbox {
    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { allowed: Arc::new(folders.into_iter().collect()), denied: Arc::default() }
    }

    /// Closes a folder, which need not exist yet. Where folders nest, the innermost decides.
    pub fn deny(mut self, folder: impl Into<PathBuf>) -> Self {
        Arc::make_mut(&mut self.denied).push(folder.into());
        self
    }

    /// The real path of a file that may be read, with links and `..` resolved.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        let real = path.canonicalize();
        // A missing file is judged by its folder, so that the answer does not tell what exists outside.
        let place = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        if place.is_none_or(|place| innermost(&self.allowed, &place) <= innermost(&self.denied, &place)) {
            let cause = format!(
                "`{}` may not be read: it is outside the configuration folder, or in the data folder",
                file_name(path)
            );
            return Err(Error::new(ErrorKind::Refused, cause));
        }
        real.ok().filter(|real| real.is_file()).ok_or_else(|| missing(path))
    }

    /// Also allows a file that the operator has named, wherever it lies, and gives its address.
    pub(super) fn starting_at(&self, file: &Path) -> Result<(Self, Url), Error> {
        let folder = std::path::absolute(file).ok().and_then(|file| file.parent()?.canonicalize().ok());
        let path = folder.zip(file.file_name()).map(|(folder, name)| folder.join(name));
        let path = path.filter(|path| path.is_file()).ok_or_else(|| missing(file))?;
        let url = Url::from_file_path(&path).map_err(|()| missing(file))?;
        let mut wider = self.clone();
        Arc::make_mut(&mut wider.allowed).push(path);
        Ok((wider, url))
    }

    /// The address of the first folder.
    pub(super) fn base(&self) -> Option<Url> {
        Url::from_directory_path(Path::new(".").join(self.allowed.first()?).canonicalize().ok()?).ok()
    }

    /// The path and the text of the file at a URL.
    pub(super) fn read(&self, url: &str) -> Result<(PathBuf, String), Error> {
        let local = Url::parse(url).ok().filter(|url| url.scheme() == "file");
        let path = local.and_then(|url| url.to_file_path().ok()).ok_or_else(|| {
            let cause = format!("`{url}` may not be read: only files in the configuration folder may");
            Error::new(ErrorKind::Refused, cause)
        })?;
        let bytes = std::fs::read(self.resolve(&path)?).map_err(|error| {
            Error::new(ErrorKind::Failed, format!("`{}` cannot be read: {error}", file_name(&path)))
        })?;
        let text = decode(&bytes, None).map_err(|error| error.in_file(&path))?;
        Ok((path, text.into_owned()))
    }
}

/// How deep the innermost of the folders that hold `place` lies.
fn innermost(folders: &[PathBuf], place: &Path) -> Option<usize> {
    folders
        .iter()
        .filter_map(|folder| Path::new(".").join(folder).canonicalize().ok())
        .filter(|folder| place.starts_with(folder))
        .map(|folder| folder.components().count())
        .max()
}

fn missing(path: &Path) -> Error {
    Error::new(ErrorKind::Missing, format!("there is no file `{}`", file_name(path)))
}

fn file_name(path: &Path) -> std::ffi::os_str::Display<'_> {
    path.file_name().unwrap_or_default().display()
}
