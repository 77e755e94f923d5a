//! A PostgreSQL URL, with `sslmode` and `sslrootcert` meaning what they do to libpq.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Connection, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::{Error, Result, Role};

type Stream = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

/// It has no `Debug`, since it holds the password.
#[derive(Clone)]
pub struct Address {
    config: Config,
    tls: MakeRustlsConnect,
    /// Tried in turn.
    attempts: &'static [SslMode],
}

/// The settings that the driver does not know, from the URL or else from libpq's variables.
struct TlsSettings(Vec<(String, String)>);

impl TlsSettings {
    const NAMES: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

    /// Returns them, and the URL without them.
    fn cut_from(url: &str) -> (Self, String) {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut own, mut rest) = (Vec::new(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=').filter(|(name, _)| Self::NAMES.contains(name)) {
                Some((name, value)) => {
                    own.push((name.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()))
                }
                None => rest.push(pair),
            }
        }
        (Self(own), if rest.is_empty() { base.to_owned() } else { format!("{base}?{}", rest.join("&")) })
    }

    fn get(&self, name: &str) -> Option<String> {
        let given = self.0.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
        given.or_else(|| env::var(format!("PG{}", name.to_uppercase())).ok())
    }

    fn roots(&self) -> Result<Option<RootCertStore>> {
        let usual =
            || env::home_dir().map(|home| home.join(".postgresql/root.crt")).filter(|file| file.exists());
        let certificates = match self.get("sslrootcert").map(PathBuf::from).or_else(usual) {
            None => return Ok(None),
            Some(file) if file.as_os_str() == "system" => rustls_native_certs::load_native_certs().certs,
            Some(file) => read_certificates("sslrootcert", file)?,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates);
        Ok(Some(roots))
    }
}

fn bad(setting: &str, cause: impl std::fmt::Display) -> Error {
    Error::Postgres(format!("{setting}: {cause}"))
}

fn read_certificates(setting: &str, file: PathBuf) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(|error| bad(setting, error))
}

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(bad("the database URL", "it must start with postgres://"));
        }
        let (settings, url) = TlsSettings::cut_from(url);
        // The driver's message may quote a piece of the URL, and so of the password.
        let malformed = |_| {
            bad(
                "the database URL",
                "write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, percent-encoded",
            )
        };
        let mut config: Config = url.parse().map_err(malformed)?;
        if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(5));
        }
        config.keepalives_idle(Duration::from_secs(30));

        let trusts_system = settings.get("sslrootcert").as_deref() == Some("system");
        let mode = settings
            .get("sslmode")
            .unwrap_or(if trusts_system { "verify-full" } else { "prefer" }.to_owned());
        let attempts: &[SslMode] = match mode.as_str() {
            "disable" => &[SslMode::Disable],
            "allow" => &[SslMode::Disable, SslMode::Require],
            "prefer" => &[SslMode::Prefer, SslMode::Disable],
            "require" | "verify-ca" | "verify-full" => &[SslMode::Require],
            _ => return Err(bad("sslmode", "use disable, allow, prefer, require, verify-ca or verify-full")),
        };
        Ok(Self { config, tls: MakeRustlsConnect::new(tls_config(&settings, &mode)?), attempts })
    }

    pub(super) async fn connect(&self, role: Role) -> Result<(Client, Connection<Socket, Stream>)> {
        let mut config = self.config.clone();
        if config.get_application_name().is_none() {
            config.application_name(if role == Role::Writer { "jobgate writer" } else { "jobgate reader" });
        }
        let mut first_error = None;
        for mode in self.attempts {
            match config.ssl_mode(*mode).connect(self.tls.clone()).await {
                Ok(connected) => return Ok(connected),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.expect("each mode makes an attempt").into())
    }
}

fn tls_config(settings: &TlsSettings, mode: &str) -> Result<ClientConfig> {
    let roots = settings.roots()?;
    if roots.is_none() && mode.starts_with("verify") {
        return Err(bad(
            "sslmode",
            format!("{mode} needs `sslrootcert`: a file of trusted certificates, or `system`"),
        ));
    }
    let builder =
        ClientConfig::builder_with_provider(crate::tls::provider()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| bad("TLS", error))?;
    let algorithms = builder.crypto_provider().signature_verification_algorithms;
    let verifier = Verifier { roots, checks_name: mode == "verify-full", algorithms };
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let (Some(certificate), Some(key)) = (settings.get("sslcert"), settings.get("sslkey")) else {
        return Ok(builder.with_no_client_auth());
    };
    let key = PrivateKeyDer::from_pem_file(key).map_err(|error| bad("sslkey", error))?;
    builder
        .with_client_auth_cert(read_certificates("sslcert", certificate.into())?, key)
        .map_err(|error| bad("sslcert", error))
}

/// Checks the issuer if there are roots to check it against, and the host name only for `verify-full`.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if let Some(roots) = &self.roots {
            let certificate = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.checks_name {
                verify_server_name(&certificate, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
