//! The commands that write and delete files. They reach nothing outside the hot folder.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::Error;
use super::session::Session;
use crate::config::commands::{Definition, Invalid};
use crate::config::{Configuration, Key, Kind, Problem, check_text};
use crate::document::leave_reactor;

/// Writes no file unless all of them are sound.
pub(super) async fn define(session: &Session<'_>, definitions: Vec<Definition>) -> Result<(), Error> {
    let configuration = session.gateway.config.current();
    leave_reactor(|| {
        let checked = definitions.iter().map(|definition| check(&configuration, definition));
        let files: Vec<PathBuf> = checked.collect::<Result<_, _>>()?;
        for (file, Definition { key, xml, .. }) in files.iter().zip(&definitions) {
            write(file, xml).map_err(|error| Error::File(key.clone(), error.kind()))?;
            tracing::info!(actor = session.actor, "a command has defined {key}");
        }
        Ok::<_, Error>(())
    })?;
    Ok(session.gateway.rescan().await?)
}

pub(super) async fn remove(session: &Session<'_>, key: Key) -> Result<(), Error> {
    let configuration = session.gateway.config.current();
    let Some(standing) = configuration.objects.get(&key) else { return Err(Error::UnknownObject(key)) };
    if !configuration.context.allow.delete_files {
        return Err(Error::MayNotDelete(key));
    }
    leave_reactor(|| {
        confine(&configuration, &key, &standing.file)?;
        let removed = fs::remove_file(&standing.file).and_then(|()| sync_folder_of(&standing.file));
        removed.map_err(|error| Error::File(key.clone(), error.kind()))
    })?;
    tracing::info!(actor = session.actor, "a command has deleted the file of {key}");
    Ok(session.gateway.rescan().await?)
}

/// Returns the file that is to hold it.
fn check(configuration: &Configuration, definition: &Definition) -> Result<PathBuf, Error> {
    let Definition { key, file_name, xml } = definition;
    let (context, folder) = (&configuration.context, key.path.folder());
    let file = match configuration.objects.get(key) {
        Some(standing) => standing.file.clone(),
        None => context.hot_folder.join(folder.relative()).join(file_name),
    };
    confine(configuration, key, &file)?;
    let mut problems = check_text(context, &folder, file_name, xml.as_bytes());
    problems.retain(Problem::is_error);
    if problems.is_empty() {
        return Ok(file);
    }
    let invalid = Invalid::of(&problems);
    let text = format!("{key}: {}", context.without_paths(&invalid.text));
    Err(Invalid { text, line: None, ..invalid }.into())
}

/// Links count as where they lead.
fn confine(configuration: &Configuration, key: &Key, file: &Path) -> Result<(), Error> {
    let root = &configuration.context.hot_folder;
    let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let nearest = folders.find_map(|folder| folder.canonicalize().ok());
    let stays_inside =
        nearest.is_none_or(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)));
    if file.starts_with(root) && stays_inside && is_named_for(key, file) {
        return Ok(());
    }
    Err(Error::OutsideHotFolder(key.clone()))
}

/// A file that `scheduler.xml` takes as a base may lie in the hot folder too.
fn is_named_for(key: &Key, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let separator = if key.kind == Kind::Order { ',' } else { '.' };
    let rest = name.strip_prefix(&format!("{}{separator}", key.path.name().to_lowercase()));
    rest.is_some_and(|rest| rest.contains('.'))
}

/// The file appears whole, and is on disk before the command is answered.
fn write(file: &Path, xml: &str) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    writeln!(draft, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{xml}")?;
    let permissions = file.metadata().map_or(Permissions::from_mode(0o640), |old| old.permissions());
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    sync_folder_of(file)
}

fn sync_folder_of(file: &Path) -> io::Result<()> {
    File::open(file.parent().unwrap_or(file))?.sync_all()
}
