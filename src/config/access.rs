//! `<security>`, `<http.authentication>` and `<trusted_proxy>`.

use std::io;
use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::sync::Arc;

use argon2::password_hash::phc::PasswordHash;
use hex::FromHex;
use ipnet::{IpNet, Ipv4Net};

use super::{Code, Element};
use crate::model::access::{
    Access, Authentication, Level, Password, ProxyHeaders, Scheme, TrustedProxy, User, sha256,
};
use crate::model::words;

const LEVELS: [(&str, Level); 6] = [
    ("none", Level::None),
    ("signal", Level::None),
    ("services", Level::Services),
    ("info", Level::Info),
    ("no_add", Level::NoAdd),
    ("all", Level::All),
];

/// Adds to what the bases allow.
pub(super) fn read_security(element: &Element, access: &mut Access) {
    let ignore_unknown = element.boolean("ignore_unknown_hosts").unwrap_or(true);
    let security = access.security.get_or_insert_default();
    for allowed in element.children("allowed_host") {
        let level = allowed.need_choice("level", &LEVELS);
        let networks = read_networks(&allowed, ignore_unknown);
        let Some(level) = level else { continue };
        for network in networks {
            security.hosts.extend(as_jobscheduler_reads(network).map(|network| (network, level)));
        }
    }
}

pub(super) fn read_trusted_proxy(element: &Element) -> Vec<TrustedProxy> {
    let kinds = [("x-forwarded", ProxyHeaders::XForwarded), ("forwarded", ProxyHeaders::Forwarded)];
    let headers = element.choice("headers", &kinds).unwrap_or(ProxyHeaders::XForwarded);
    let networks = read_networks(element, false).into_iter();
    networks.map(|host| TrustedProxy { network: host.network, headers }).collect()
}

struct Host {
    network: IpNet,
    /// It was written with a prefix length.
    exact: bool,
}

/// `host`: a network, an address or a name.
fn read_networks(element: &Element, ignore_unknown: bool) -> Vec<Host> {
    let Some(host) = element.required("host").map(str::trim) else { return Vec::new() };
    if host.contains('/') {
        let network =
            element.parsed("host", |text| text.parse().or(Err("use a network such as `10.1.0.0/16`")));
        return network.into_iter().map(|network| Host { network, exact: true }).collect();
    }
    let addresses = resolve(host).unwrap_or_else(|_| {
        let text = format!("the host `{host}` has no address; correct it, or write its address");
        match ignore_unknown {
            true => element.warning(Code::Missing, text),
            false => element.error(Code::Missing, text),
        }
        Vec::new()
    });
    addresses.into_iter().map(|address| Host { network: address.into(), exact: false }).collect()
}

/// IPv4 first.
pub(super) fn resolve(host: &str) -> io::Result<Vec<IpAddr>> {
    let found = (host.trim_matches(['[', ']']), 0).to_socket_addrs()?;
    let mut addresses: Vec<IpAddr> = found.map(|found| found.ip().to_canonical()).collect();
    addresses.sort();
    Ok(addresses)
}

/// A bare address that is that of a classful network stands for the network too, and `0.0.0.0` for everyone.
fn as_jobscheduler_reads(host: Host) -> impl Iterator<Item = IpNet> {
    let wider = match host.network.addr() {
        _ if host.exact => None,
        address if address.is_unspecified() => IpNet::new(address, 0).ok(),
        IpAddr::V4(address) => classful_network(address).map(IpNet::V4),
        IpAddr::V6(_) => None,
    };
    [host.network].into_iter().chain(wider)
}

fn classful_network(address: Ipv4Addr) -> Option<Ipv4Net> {
    let prefix_len = match address.octets()[0] {
        ..128 => 8,
        128..192 => 16,
        192.. => 24,
    };
    Ipv4Net::new(address, prefix_len).ok().filter(|network| network.network() == address)
}

/// The `<http.authentication>` of a `<web_service>`, if it has one.
pub fn read_authentication(service: &Element) -> Option<Authentication> {
    let mut authentication = Authentication::default();
    read_users(&service.child("http.authentication")?, &mut authentication);
    Some(authentication)
}

/// Adds to the users that are known.
pub(super) fn read_users(element: &Element, authentication: &mut Authentication) {
    let schemes = element.parsed("scheme", parse_schemes);
    let lists: Vec<Element> = element.children("http.users").collect();
    for entry in lists.iter().chain([element]).flat_map(|parent| parent.children("http.user")) {
        let Some(user) = read_user(&entry) else { continue };
        if let Some(conflict) = authentication.users.values().find_map(|known| conflict(known, &user)) {
            entry.error(Code::Conflict, conflict);
        }
        authentication.users.insert(user.name.clone(), Arc::new(user));
    }
    if schemes.as_ref().is_some_and(Vec::is_empty) && !authentication.users.is_empty() {
        element.error(Code::Conflict, "scheme=\"none\" lets everyone in; remove it, or remove the users");
    }
    authentication.schemes = schemes.unwrap_or_else(|| schemes_in_use(authentication));
}

fn conflict(known: &User, new: &User) -> Option<String> {
    if known.name == new.name {
        return Some(format!("there are two users `{}`; remove one", new.name));
    }
    let same_token = known.token_digest.is_some() && known.token_digest == new.token_digest;
    same_token.then(|| format!("`{}` and `{}` have the same token; give each its own", known.name, new.name))
}

fn parse_schemes(text: &str) -> Result<Vec<Scheme>, &'static str> {
    if text.eq_ignore_ascii_case("none") {
        return Ok(Vec::new());
    }
    let schemes = words(text).map(|word| match word.to_ascii_lowercase().as_str() {
        "basic" => Some(Scheme::Basic),
        "bearer" => Some(Scheme::Bearer),
        "wsse" => Some(Scheme::UsernameToken),
        _ => None,
    });
    let schemes: Option<Vec<Scheme>> = schemes.collect();
    schemes.filter(|schemes| !schemes.is_empty()).ok_or("use any of `basic`, `bearer` and `wsse`, or `none`")
}

/// Never none: an empty list of users lets nobody in.
fn schemes_in_use(authentication: &Authentication) -> Vec<Scheme> {
    let users = || authentication.users.values();
    match (users().any(|user| user.password.is_some()), users().any(|user| user.token_digest.is_some())) {
        (true, true) => vec![Scheme::Basic, Scheme::Bearer],
        (false, true) => vec![Scheme::Bearer],
        (_, false) => vec![Scheme::Basic],
    }
}

fn read_user(element: &Element) -> Option<User> {
    let name = element.required("name");
    if name.is_some_and(|name| name.contains(':')) {
        element.bad_value("name", "Basic authentication cannot carry a `:` in a name");
    }
    let level = element.choice("level", &LEVELS).unwrap_or(Level::All);
    let (password, token) =
        element.checked(|| (read_password(element), element.secret("token", "token_env", "token_file")))?;
    if password.is_none() && token.is_none() {
        let remedy = "add `password_hash`, which `jobgate hash-password` makes, or `token_env`";
        element.error(Code::Syntax, format!("the user has no password and no token; {remedy}"));
    }
    if token.as_ref().is_some_and(|token| token.trim().is_empty())
        || password == Some(Password::Plain(String::new()))
    {
        element.error(Code::BadValue, "the user's password or token is empty; set it");
    }
    let token_digest = token.map(|token| sha256(token.trim().as_bytes()));
    Some(User { name: name?.to_owned(), password, token_digest, level })
}

fn read_password(element: &Element) -> Option<Password> {
    let plain = element.secret("password", "password_env", "password_file").map(Password::Plain);
    let md5 = read_hash(element, "password_md5", "write 32 hexadecimal digits", |text| {
        <[u8; 16]>::from_hex(text).ok().map(Password::Md5)
    });
    let argon2 = read_hash(element, "password_hash", "write what `jobgate hash-password` prints", |text| {
        let parsed = PasswordHash::new(text).ok().filter(|parsed| parsed.hash.is_some())?;
        argon2::Algorithm::new(parsed.algorithm.as_str()).ok()?;
        argon2::Params::try_from(&parsed).ok()?;
        Some(Password::Argon2(text.to_owned()))
    });
    let mut given = [plain, md5, argon2].into_iter().flatten();
    let password = given.next();
    if given.next().is_some() {
        element.error(Code::Conflict, "the user has two passwords; keep one");
    }
    password
}

/// A bad value is not quoted, since it may be the password itself.
fn read_hash(
    element: &Element,
    name: &'static str,
    remedy: &str,
    parse: impl FnOnce(&str) -> Option<Password>,
) -> Option<Password> {
    let password = parse(element.text(name)?.trim());
    if password.is_none() {
        element.error(Code::BadValue, format!("`{name}` does not hold a hash; {remedy}"));
    }
    password
}
