//! Who may call, and what each caller may do.

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

/// Each level has the commands of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    None,
    /// Bound services, and no command.
    Services,
    /// Reading.
    Info,
    /// Controlling what exists.
    NoAdd,
    All,
}

impl Level {
    /// As in JobScheduler, the levels that cannot add an order do not reach a synchronous service.
    pub fn reaches_bound_service(self, synchronous: bool) -> bool {
        match self {
            Self::None => false,
            Self::Info | Self::NoAdd => !synchronous,
            Self::Services | Self::All => true,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Services => "services",
            Self::Info => "info",
            Self::NoAdd => "no_add",
            Self::All => "all",
        })
    }
}

/// The gateway's own rules. A service may have users of its own.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// With none, loopback has all rights.
    pub security: Option<Security>,
    pub authentication: Option<Authentication>,
    /// Raw TCP stays open although it cannot carry the credentials that HTTP needs.
    pub raw_tcp_without_credentials: bool,
    pub trusted_proxies: Vec<TrustedProxy>,
    /// With no final slash. If it is set, every request counts as having come through a proxy.
    pub public_url: Option<String>,
    /// What else loopback callers may call this machine.
    pub host_names: Vec<String>,
}

impl Access {
    /// What an address allows, before proxies and users are looked at.
    pub fn level_of(&self, address: IpAddr) -> Level {
        match &self.security {
            Some(security) => security.level_of(address),
            None if address.is_loopback() || self.authentication.is_some() => Level::All,
            None => Level::None,
        }
    }

    pub fn trusted_proxy(&self, address: IpAddr) -> Option<&TrustedProxy> {
        self.trusted_proxies.iter().find(|proxy| proxy.network.contains(&address))
    }
}

#[derive(Clone, Debug)]
pub struct TrustedProxy {
    pub network: IpNet,
    pub headers: ProxyHeaders,
}

/// The headers that a proxy writes. It passes the other kind on from its clients, so those are never read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProxyHeaders {
    XForwarded,
    Forwarded,
}

/// `<security>`.
#[derive(Clone, Debug, Default)]
pub struct Security {
    pub hosts: Vec<(IpNet, Level)>,
}

impl Security {
    /// The narrowest network that holds the address decides; of equals, the last one written.
    pub fn level_of(&self, address: IpAddr) -> Level {
        let holding = self.hosts.iter().filter(|(network, _)| network.contains(&address));
        holding.max_by_key(|(network, _)| network.prefix_len()).map_or(Level::None, |(_, level)| *level)
    }
}

/// `<http.authentication>`, of the whole gateway or of one service.
#[derive(Clone, Debug, Default)]
pub struct Authentication {
    /// A caller may use any of them. A service with none is open, even on a gateway that has users.
    pub schemes: Vec<Scheme>,
    pub users: BTreeMap<String, Arc<User>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Basic,
    Bearer,
    /// Of WS-Security, in the SOAP header of a call to a service.
    UsernameToken,
}

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub password: Option<Password>,
    /// SHA-256 of the user's bearer token.
    pub token_digest: Option<[u8; 32]>,
    /// Lowers what the caller's address allows.
    pub level: Level,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Password {
    /// The only form that a digest of WS-Security can be checked against.
    Plain(String),
    Md5([u8; 16]),
    /// In the PHC string format.
    Argon2(String),
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

/// Secrets are compared by digest, so that the time taken does not tell their length.
pub fn sha256(secret: &[u8]) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, secret).as_ref());
    bytes
}
