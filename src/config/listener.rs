//! The ports and addresses of `<config>`, and all of `<http_server>` but its services.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use url::Url;

use super::access::{read_security, read_trusted_proxy, read_users, resolve};
use super::problem::Problem;
use super::{Code, Element};
use crate::model::listener::Port;
use crate::model::settings::Settings;
use crate::model::words;

/// What it sets replaces what its bases have set.
pub fn read_config(config: &Element, settings: &mut Settings) {
    let listeners = &mut settings.listeners;
    let number = |name| config.integer_in(name, 0..=u16::MAX);
    listeners.tcp_port = number("tcp_port").or(number("port")).or(listeners.tcp_port);
    listeners.http_port = config.parsed("http_port", parse_port).or(listeners.http_port);
    listeners.https_port = config.parsed("https_port", parse_port).or(listeners.https_port);
    listeners.ip_address = config.parsed("ip_address", parse_address).or(listeners.ip_address);
    if ["ip_address", "http_port", "https_port"].into_iter().any(|name| config.has(name)) {
        listeners.declared_at = (config.reading.file.map(PathBuf::from).unwrap_or_default(), config.line());
    }
    config.no_effect("udp_port", "commands by UDP are not supported; send them by TCP or HTTP");
    for security in config.children("security") {
        read_security(&security, &mut settings.access);
    }
}

pub fn read_http_server(server: &Element, settings: &mut Settings) {
    let Settings { listeners, access, .. } = settings;
    access.public_url = server.parsed("public_url", parse_public_url).or(access.public_url.take());
    access.host_names.extend(words(server.text("host_names").unwrap_or_default()).map(String::from));
    access
        .trusted_proxies
        .extend(server.children("trusted_proxy").flat_map(|proxy| read_trusted_proxy(&proxy)));
    for element in server.children("http.authentication") {
        access.raw_tcp_without_credentials = element.boolean("allow_raw_tcp").unwrap_or(false);
        let authentication = access.authentication.get_or_insert_default();
        read_users(&element, authentication);
        if authentication.schemes.is_empty() {
            element.bad_value("scheme", "only a service can be made open; remove the element");
        }
    }
    listeners
        .directories
        .extend(server.children("http_directory").filter_map(|element| read_directory(&element)));
    if let Some(tls) = server.child("tls") {
        listeners.tls = read_tls(&tls);
    }
}

/// What shows only when all files have been read.
pub fn problems(settings: &Settings) -> Vec<Problem> {
    let Settings { listeners, access, .. } = settings;
    let (file, line) = &listeners.declared_at;
    let mut problems = Vec::new();
    let unguarded = access.security.is_none() && access.authentication.is_none();
    let mut addresses = listeners.endpoints(access, None).into_iter().map(|endpoint| endpoint.address);
    if let Some(address) = addresses.find(|address| unguarded && !address.is_loopback()) {
        let text = format!("other machines can reach {address}; add <security> or <http.authentication>");
        problems.push(Problem::error(file, *line, Code::NotAllowed, text));
    }
    if listeners.https_port.is_some() && listeners.tls.is_none() {
        let text = "`https_port` stays closed; add <tls certificate=\"…\" key=\"…\"/> to <http_server>";
        problems.push(Problem::warning(file, *line, Code::Missing, text));
    }
    problems
}

fn parse_address(text: &str) -> Result<IpAddr, &'static str> {
    let first = resolve(text).ok().and_then(|addresses| addresses.first().copied());
    first.ok_or("use an address or the name of this machine")
}

fn parse_port(text: &str) -> Result<Port, &'static str> {
    let (address, number) = match text.rsplit_once(':') {
        Some((host, number)) => (Some(parse_address(host)?), number),
        None => (None, text),
    };
    Ok(Port { address, number: number.parse().or(Err("use PORT or ADDRESS:PORT"))? })
}

fn parse_public_url(text: &str) -> Result<String, &'static str> {
    let is_plain = |url: &Url| {
        let has_extras = url.query().is_some() || url.fragment().is_some() || url.authority().contains('@');
        matches!(url.scheme(), "http" | "https") && !has_extras
    };
    let url = Url::parse(text).ok().filter(is_plain).ok_or("use a URL such as `https://gw.example/jobs`")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

fn read_directory(element: &Element) -> Option<(String, PathBuf)> {
    let segment = element.need_parsed("url_path", |text| match text.trim_matches('/') {
        segment if segment.is_empty() || segment.contains('/') => Err("use one segment, such as `/doc/`"),
        segment => Ok(segment.to_owned()),
    });
    let unserved = |cause| element.warning(Code::Missing, format!("nothing is served, since {cause}"));
    let path = element.need("path", Element::expanded_path)?.map_err(unserved).ok()?;
    let folder = element.locate(&path);
    if !folder.is_dir() {
        element.warning(Code::Missing, format!("there is no folder `{path}`; make it, or correct `path`"));
    }
    Some((segment?, folder))
}

fn read_tls(element: &Element) -> Option<Arc<ServerConfig>> {
    let certificate = element.need("certificate", Element::expanded_file);
    let key = element.need("key", Element::expanded_file);
    let chain: Option<Vec<_>> = CertificateDer::pem_file_iter(certificate?).and_then(Iterator::collect).ok();
    let chain = chain.filter(|chain| !chain.is_empty());
    if chain.is_none() {
        element.bad_value("certificate", "use a readable PEM file, with the server's certificate first");
    }
    let key = PrivateKeyDer::from_pem_file(key?).ok();
    if key.is_none() {
        element.bad_value("key", "use a readable PEM file with a private key that is not encrypted");
    }
    let (chain, key) = (chain?, key?);
    let built = ServerConfig::builder_with_provider(crate::tls::provider())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    let mut tls = built
        .map_err(|error| element.bad_value("key", format!("{error}; use the certificate's key")))
        .ok()?;
    tls.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Vec::from).into();
    Some(Arc::new(tls))
}
