//! Named string values, some of them secret.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::contents::PIECE_BYTES;
use super::is_default;
use super::secrets::Secrets;

/// What is shown where a secret stood.
pub const MASK: &str = "***";

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub value: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub secret: bool,
}

impl Param {
    /// The value as answers, logs and pages may show it.
    pub fn shown(&self) -> &str {
        if self.secret { MASK } else { &self.value }
    }
}

impl fmt::Debug for Param {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={:?}", self.name, self.shown())
    }
}

/// Parameters in the order in which they were first set. Names ignore letter case; the last value wins.
/// Copies share their values, since one can be as large as a request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Params(IndexMap<String, Arc<Param>, foldhash::fast::RandomState>);

impl Params {
    pub fn find(&self, name: &str) -> Option<&Param> {
        if self.is_empty() { None } else { self.0.get(&*key(name)).map(Arc::as_ref) }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.find(name).map(|param| param.value.as_str())
    }

    /// Sets a value. A name that held a secret goes on holding one.
    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.insert(Param { name: name.into(), value: value.into(), secret: false });
    }

    pub fn insert(&mut self, param: Param) {
        self.share(param.name.to_lowercase(), Arc::new(param));
    }

    fn share(&mut self, key: String, mut param: Arc<Param>) {
        if !param.secret && self.0.get(&key).is_some_and(|old| old.secret) {
            Arc::make_mut(&mut param).secret = true;
        }
        self.0.insert(key, param);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.shift_remove(&*key(name));
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Param) -> bool) {
        self.0.retain(|_, param| keep(param));
    }

    pub fn merge(&mut self, newer: &Self) {
        newer.0.iter().for_each(|(key, param)| self.share(key.clone(), param.clone()));
    }

    /// Whether merging `newer` would add names, and end with more than `limit`.
    pub fn would_exceed(&self, limit: usize, newer: &Self) -> bool {
        let added = newer.0.keys().filter(|key| !self.0.contains_key(*key)).count();
        added > 0 && self.len() + added > limit
    }

    pub fn iter(&self) -> impl Iterator<Item = &Param> {
        self.0.values().map(Arc::as_ref)
    }

    /// The value itself rather than a copy, so its address tells whether it has been replaced.
    pub fn shared_value(&self, name: &str) -> Option<Bytes> {
        self.0.get(&*key(name)).map(|param| Bytes::from_owner(ValueOf(param.clone())))
    }

    /// The shared values that are too large for a row, with their names.
    pub fn large_values(&self) -> impl Iterator<Item = (&str, Bytes)> {
        let large = self.iter().filter(|param| param.value.len() > PIECE_BYTES);
        large.filter_map(|param| Some((param.name.as_str(), self.shared_value(&param.name)?)))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|param| param.secret && !param.value.is_empty()).map(|param| param.value.as_str())
    }

    /// Replaces each secret, also where it stands inside another value.
    pub fn mask(&mut self, secrets: &Secrets) {
        for param in self.0.values_mut() {
            if param.secret {
                *param = Arc::new(Param { name: param.name.clone(), value: MASK.to_owned(), secret: true });
            } else if secrets.occur_in(param.value.as_bytes()) {
                secrets.mask(&mut Arc::make_mut(param).value);
            }
        }
    }

    /// Makes a secret of each value that holds one.
    pub fn mark_secrets(&mut self, secrets: &Secrets) {
        for param in self.0.values_mut() {
            if !param.secret && secrets.occur_in(param.value.as_bytes()) {
                Arc::make_mut(param).secret = true;
            }
        }
    }
}

struct ValueOf(Arc<Param>);

impl AsRef<[u8]> for ValueOf {
    fn as_ref(&self) -> &[u8] {
        self.0.value.as_bytes()
    }
}

fn key(name: &str) -> Cow<'_, str> {
    let is_lower_case = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower_case { name.into() } else { name.to_lowercase().into() }
}

impl Extend<Param> for Params {
    fn extend<I: IntoIterator<Item = Param>>(&mut self, params: I) {
        params.into_iter().for_each(|param| self.insert(param));
    }
}

impl FromIterator<Param> for Params {
    fn from_iter<I: IntoIterator<Item = Param>>(params: I) -> Self {
        let mut all = Self::default();
        all.extend(params);
        all
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let plain = |(name, value): (N, V)| Param { name: name.into(), value: value.into(), secret: false };
        pairs.into_iter().map(plain).collect()
    }
}

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Param>::deserialize(deserializer).map(Self::from_iter)
    }
}
