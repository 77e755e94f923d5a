//! `allow_hosts`: where a call may go when someone else chooses the address.

use std::str::FromStr;

use url::{Host, Url};

use crate::model::words;

/// A list of `name`, `*.domain` or `*`, each with an optional `:port`.
#[derive(Clone, Debug, Default)]
pub struct AllowedHosts(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    hosts: Hosts,
    /// With none, any port.
    port: Option<u16>,
}

#[derive(Clone, Debug)]
enum Hosts {
    Any,
    /// Holds the domain with its leading dot.
    Below(String),
    One(Host),
}

impl AllowedHosts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, more: Option<Self>) {
        self.0.extend(more.into_iter().flat_map(|more| more.0));
    }

    pub fn allow(&self, url: &Url) -> bool {
        self.0.iter().any(|entry| entry.allows(url))
    }
}

impl Entry {
    fn allows(&self, url: &Url) -> bool {
        let has_host = match &self.hosts {
            Hosts::Any => true,
            Hosts::Below(suffix) => url.domain().is_some_and(|domain| domain.ends_with(suffix)),
            Hosts::One(host) => url.host().is_some_and(|actual| actual == *host),
        };
        has_host && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':') {
            Some((name, port)) if !text.ends_with(']') => (name, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let host = |name: &str| Host::parse(name).ok().filter(|_| !name.contains('*'));
        let hosts = match name.strip_prefix("*.") {
            Some(domain) => Hosts::Below(format!(".{}", host(domain)?)),
            None if name == "*" => Hosts::Any,
            None => Hosts::One(host(name)?),
        };
        Some(Self { hosts, port })
    }
}

impl FromStr for AllowedHosts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let entry = |word| {
            Entry::parse(word).ok_or_else(|| format!("write `{word}` as `name`, `name:port` or `*.domain`"))
        };
        words(text).map(entry).collect::<Result<_, _>>().map(Self)
    }
}
