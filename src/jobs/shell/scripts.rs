//! The files of scripts, each written once.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tempfile::TempPath;

use crate::jobs::process::RunFolder;
use crate::model::action::Action;
use crate::model::definitions::Definitions;
use crate::model::process::{Invocation, Program};

/// By their text. A file is removed when neither a definition nor a running step has it.
#[derive(Default)]
pub struct Scripts(Mutex<HashMap<Arc<str>, Arc<TempPath>>>);

impl Scripts {
    pub fn file(&self, text: &Arc<str>, folder: &RunFolder) -> io::Result<Arc<TempPath>> {
        let known = self.0.lock().get(text).cloned();
        // A script may remove its own file, which JobScheduler writes anew for each run.
        if let Some(file) = known.filter(|file| file.exists()) {
            return Ok(file);
        }
        let file = write(text, folder)?;
        self.0.lock().insert(text.clone(), file.clone());
        Ok(file)
    }

    pub fn keep_only(&self, definitions: &Definitions) {
        let texts = definitions.jobs.values().filter_map(|job| match &job.action {
            Action::Program(Program { invocation: Invocation::Script(script), .. }) => Some(&script.text),
            _ => None,
        });
        let texts: HashSet<_> = texts.collect();
        self.0.lock().retain(|text, _| texts.contains(text));
    }
}

pub fn write(text: &str, folder: &RunFolder) -> io::Result<Arc<TempPath>> {
    let mut builder = tempfile::Builder::new();
    let mut file =
        builder.prefix("script-").permissions(Permissions::from_mode(0o500)).tempfile_in(folder.path())?;
    file.as_file_mut().write_all(text.as_bytes())?;
    Ok(Arc::new(file.into_temp_path()))
}
