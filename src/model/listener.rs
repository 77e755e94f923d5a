//! Where the gateway listens, and the folders that it serves.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::sync::Arc;

use super::access::Access;

const CUSTOMARY_PORT: u16 = 4444;

#[derive(Clone, Debug, Default)]
pub struct Listeners {
    pub ip_address: Option<IpAddr>,
    pub tcp_port: Option<u16>,
    pub http_port: Option<Port>,
    pub https_port: Option<Port>,
    pub tls: Option<Arc<rustls::ServerConfig>>,
    /// `<http_directory>`, by the one segment of its `url_path`.
    pub directories: BTreeMap<String, PathBuf>,
    /// The file and line of the last `<config>` that named an address or port.
    pub declared_at: (PathBuf, u32),
}

/// `PORT` or `ADDRESS:PORT`.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub address: Option<IpAddr>,
    pub number: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub address: IpAddr,
    pub port: u16,
    pub encrypted: bool,
}

impl Listeners {
    /// The main one first. `only_port` takes the place of `tcp_port` and `http_port`.
    pub fn endpoints(&self, access: &Access, only_port: Option<u16>) -> Vec<Endpoint> {
        let address = self.ip_address.unwrap_or_else(|| default_address(access));
        let endpoint = |port: Port, encrypted| Endpoint {
            address: port.address.unwrap_or(address),
            port: port.number,
            encrypted,
        };
        let anywhere = |number| Port { address: None, number };
        let https_port = self.https_port.filter(|_| self.tls.is_some());
        let mut ports: Vec<Port> = match only_port {
            Some(number) => vec![anywhere(number)],
            None => self.tcp_port.map(anywhere).into_iter().chain(self.http_port).collect(),
        };
        ports.dedup_by_key(|port| port.number);
        if ports.is_empty() && https_port.is_none() {
            ports.push(anywhere(CUSTOMARY_PORT));
        }
        let all_encrypted = self.tls.is_some() && https_port.is_none();
        let endpoints = ports.into_iter().map(|port| endpoint(port, all_encrypted));
        endpoints.chain(https_port.map(|port| endpoint(port, true))).collect()
    }
}

/// As in JobScheduler, a configuration with `<security>` listens on all interfaces.
fn default_address(access: &Access) -> IpAddr {
    let Some(security) = &access.security else { return Ipv4Addr::LOCALHOST.into() };
    let mut networks = security.hosts.iter().map(|(network, _)| network.addr());
    match networks.any(|address| address.is_ipv6() && !address.is_loopback()) {
        true => Ipv6Addr::UNSPECIFIED.into(),
        false => Ipv4Addr::UNSPECIFIED.into(),
    }
}
