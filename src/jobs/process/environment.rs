//! A program's environment variables.

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use foldhash::HashMap;

use super::c_string;

/// It may hold the database's password.
const WITHHELD: &[u8] = b"JOBGATE_DATABASE";

/// Variables that steer the loader, a shell, an interpreter or a common tool.
const PROTECTED_NAMES: &str = "\
    AWKLIBPATH AWKPATH BASH BASHOPTS BROWSER BZIP2 CDPATH CLASSPATH DISPLAY EDITOR ENV EXECIGNORE FPATH \
    GLOBIGNORE GZIP HOME HOSTALIASES IFS KUBECONFIG LANG LOCALDOMAIN LOCPATH LOGNAME MAKEFILES MAKEFLAGS \
    MANPATH NETRC NLSPATH NULLCMD OLDPWD OPTIND PAGER PATH PGDATABASE PGHOST PGHOSTADDR PGOPTIONS \
    PGPASSFILE PGPORT PGSERVICEFILE PGUSER PHPRC POSIXLY_CORRECT PROMPT_COMMAND PS0 PS1 PS2 PS4 PSQLRC PWD \
    READNULLCMD SHELL SHELLOPTS SSLKEYLOGFILE TEMP TERM TERMINFO TMOUT TMP TMPDIR TRACEPARENT TZ TZDIR \
    UNZIP USER VISUAL WGETRC ZDOTDIR ZIPOPT";
const PROTECTED_STARTS: &str = "\
    AWS_ BASH_ CURL_ DOCKER_ DOTNET_ GCONV_ GEM_ GIT_ GLIBC_ JAVA_ JOBGATE_ KRB5 LC_ LD_ LESS LUA_ MALLOC_ \
    NODE_ NPM_ OPENSSL_ PERL PHP_ PYTHON RSYNC_ RUBY SCHEDULER_ SSH_ SSL_ SUDO_ XDG_";
const PROTECTED_ENDS: &str = "\
    JAVA_OPTIONS TAR_OPTIONS XZ_OPT _CA_BUNDLE _OPTS _PROXY";

/// Whether a caller must never set this variable.
pub fn is_protected(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    PROTECTED_NAMES.split(' ').any(|protected| name == protected)
        || PROTECTED_STARTS.split(' ').any(|start| name.starts_with(start))
        || PROTECTED_ENDS.split(' ').any(|end| name.ends_with(end))
}

/// Each entry is `NAME=value`, by its name.
type Entries = HashMap<Box<[u8]>, CString>;

/// The part that all programs share.
pub(super) struct Inherited(Entries);

impl Inherited {
    pub fn new(marker: &str) -> Self {
        let own = std::env::vars_os().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
        let entries = own.chain([marker.into()]).filter_map(|entry| {
            let name = entry.split(|byte| *byte == b'=').next().filter(|name| *name != WITHHELD)?;
            Some((name.into(), CString::new(entry.clone()).ok()?))
        });
        Self(entries.collect())
    }
}

pub struct Environment {
    inherited: Arc<Inherited>,
    own: Entries,
}

impl Environment {
    pub(super) fn new(inherited: Arc<Inherited>) -> Self {
        Self { inherited, own: Entries::with_capacity_and_hasher(32, Default::default()) }
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        let entry = self.own.get(name.as_bytes()).or_else(|| self.inherited.0.get(name.as_bytes()))?;
        Some(&entry.as_bytes()[name.len() + 1..])
    }

    /// Empty if it is not set.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(self.get(name).unwrap_or_default()).into_owned()
    }

    /// Whether it is set, and still as the gateway has it.
    pub fn is_inherited(&self, name: &str) -> bool {
        self.inherited.0.contains_key(name.as_bytes()) && !self.own.contains_key(name.as_bytes())
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> io::Result<()> {
        if name.is_empty() || name.contains('=') {
            return Err(io::Error::other(format!("{name:?} cannot be the name of a variable")));
        }
        let value = value.as_ref().as_bytes();
        let mut entry = Vec::with_capacity(name.len() + value.len() + 2);
        [name.as_bytes(), b"=", value].iter().for_each(|part| entry.extend_from_slice(part));
        self.own.insert(name.as_bytes().into(), c_string(entry)?);
        Ok(())
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &CStr> {
        let kept = self.inherited.0.iter().filter(|(name, _)| !self.own.contains_key(*name));
        kept.chain(&self.own).map(|(_, entry)| entry.as_c_str())
    }
}
