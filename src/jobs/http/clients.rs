//! Connection pools that outlive steps: one for each combination of proxy and private CA.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use dashmap::DashMap;
use reqwest::{Client, Proxy, redirect};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use url::Url;

use super::error::Error;

/// Servers commonly drop an idle connection after five seconds, and a request that meets the drop is lost.
const LONGEST_IDLE: Duration = Duration::from_secs(4);

static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Route {
    pub proxy: Option<Url>,
    /// Trusted beside the system's.
    pub authorities: Arc<[CertificateDer<'static>]>,
}

#[derive(Default)]
pub struct Clients(DashMap<Route, Client>);

impl Clients {
    pub async fn get(&self, route: &Route) -> Result<Client, Error> {
        if let Some(client) = self.0.get(route) {
            return Ok(client.clone());
        }
        let wanted = route.clone();
        // The first one reads the system's certificates from disk.
        let built = tokio::task::spawn_blocking(move || build(&wanted)).await;
        let client = built.map_err(Error::setup)??;
        Ok(self.0.entry(route.clone()).or_insert(client).clone())
    }
}

fn build(route: &Route) -> Result<Client, Error> {
    let builder = Client::builder()
        .tls_backend_preconfigured(tls(&route.authorities).map_err(Error::setup)?)
        .user_agent(concat!("jobgate/", env!("CARGO_PKG_VERSION")))
        .http1_title_case_headers()
        .pool_idle_timeout(LONGEST_IDLE)
        // Each hop is judged by the call's own rules.
        .redirect(redirect::Policy::none())
        .no_proxy();
    let builder = match &route.proxy {
        Some(proxy) => builder.proxy(Proxy::all(proxy.clone()).map_err(Error::setup)?),
        None => builder,
    };
    builder.build().map_err(Error::setup)
}

fn tls(authorities: &[CertificateDer<'static>]) -> Result<ClientConfig, rustls::Error> {
    let mut roots = SYSTEM_ROOTS.clone();
    for authority in authorities {
        roots.add(authority.clone())?;
    }
    let mut config = ClientConfig::builder_with_provider(crate::tls::provider())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}
