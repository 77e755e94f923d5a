//! The names of jobs, chains, locks, process classes and schedules.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An absolute path such as `/billing/invoice`. It keeps its spelling, but compares without letter case.
#[derive(Clone)]
pub struct ObjectPath {
    shown: Arc<str>,
    key: Arc<str>,
}

impl ObjectPath {
    /// A path from the root folder; the leading `/` is optional.
    pub fn new(path: &str) -> Self {
        let mut shown = String::with_capacity(path.len() + 1);
        for part in path.trim().split('/') {
            match part {
                "" | "." => {}
                ".." => shown.truncate(shown.rfind('/').unwrap_or(0)),
                _ => shown.extend(["/", part]),
            }
        }
        let shown: Arc<str> = if shown.is_empty() { "/".into() } else { shown.into() };
        let key =
            if shown.chars().any(char::is_uppercase) { shown.to_lowercase().into() } else { shown.clone() };
        Self { shown, key }
    }

    /// The root folder, which also names the default process class.
    pub fn root() -> Self {
        Self::new("")
    }

    /// Resolves a reference made in this folder.
    pub fn join(&self, reference: &str) -> Self {
        let reference = reference.trim();
        if reference.starts_with('/') {
            Self::new(reference)
        } else {
            Self::new(&format!("{self}/{reference}"))
        }
    }

    pub fn folder(&self) -> Self {
        self.join("..")
    }

    /// The last part, without its folder.
    pub fn name(&self) -> &str {
        self.shown.rsplit('/').next().unwrap_or_default()
    }

    /// The path without its leading `/`.
    pub fn relative(&self) -> &str {
        &self.shown[1..]
    }

    pub fn as_str(&self) -> &str {
        &self.shown
    }

    /// The form in which all spellings of the path are equal.
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl PartialEq for ObjectPath {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for ObjectPath {}

impl Hash for ObjectPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl Ord for ObjectPath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for ObjectPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ObjectPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

impl fmt::Debug for ObjectPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.shown, formatter)
    }
}

impl Serialize for ObjectPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.shown)
    }
}

impl<'de> Deserialize<'de> for ObjectPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|path| Self::new(&path))
    }
}
