//! Credentials and TLS.

use std::sync::Arc;

use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::support::{Mock, MockReply, Setup};
use crate::{History, authority, chain_with, gateway, ok, redirect, run};

const OAUTH: &str = r#"<http url="MOCK/api">
    <auth type="oauth2" token_url="MOCK/token" client_id="shop" client_secret="hunter2" scope="read write"/>
  </http>"#;

fn token(number: usize, seconds: u32) -> MockReply {
    MockReply::json(format!(r#"{{"access_token":"issued-{number}","expires_in":{seconds}}}"#))
}

fn count(mock: &Mock, path: &str) -> usize {
    mock.requests().iter().filter(|request| request.path() == path).count()
}

#[tokio::test]
async fn credentials_reach_the_service_and_no_log_or_listing() {
    let mock = ok();
    let job = r#"<settings><log_level>debug</log_level></settings>
        <params><param name="pin" value="pin-4711" secret="yes"/></params>
        <http url="MOCK/${pin}">
          <auth type="basic" user="ada" password="hunter2"/>
          <header name="X-Api-Key" value="header-key"/><header name="X-Own" value="own-key" secret="yes"/>
          <query name="access_token" value="query-key"/>
          <body>{"pin":"${pin}","password":"${env.SHOP_PASSWORD}"}</body>
        </http>"#;
    let config = chain_with(job, "").replace("MOCK", &mock.base_url);
    let server = Setup::new(&config).env("SHOP_PASSWORD", "from-env").start().await;
    let history = server.run_order("call", &[]).await.succeeded();

    let request = &mock.requests()[0];
    assert_eq!(request.header("authorization"), "Basic YWRhOmh1bnRlcjI=");
    assert_eq!(request.target, "/pin-4711?access_token=query-key");
    assert_eq!(request.text(), r#"{"pin":"pin-4711","password":"from-env"}"#);
    let listing = server.command(r#"<show_job job="call" what="source job_params"/>"#).await;
    let shown = history.text() + &listing.text() + &server.stderr();
    for secret in ["hunter2", "YWRhOmh1bnRlcjI", "header-key", "own-key", "query-key", "pin-4711", "from-env"]
    {
        assert!(!shown.contains(secret), "{secret} is in {shown}");
    }
}

#[tokio::test]
async fn a_bearer_token_may_come_from_the_order() {
    let mock = ok();
    run(&mock, r#"<http url="MOCK/"><auth type="bearer" token="${t}"/></http>"#, &[("t", "abc.def")])
        .await
        .succeeded();
    assert_eq!(mock.requests()[0].header("authorization"), "Bearer abc.def");
}

#[tokio::test]
async fn one_token_serves_all_orders_until_it_is_refused() {
    let (mut issued, mut served) = (0, 0);
    let mock = Mock::start(move |request| {
        if request.path() == "/token" {
            issued += 1;
            return token(issued, 3600);
        }
        served += 1;
        let valid = if served <= 5 { "Bearer issued-1" } else { "Bearer issued-2" };
        MockReply::status(if request.header("authorization") == valid { 200 } else { 401 })
    });
    let server = gateway(&mock, OAUTH).await;
    let orders = (0..12).map(|_| server.run_order("call", &[]));
    for history in futures_util::future::join_all(orders).await {
        assert!(!history.succeeded().text().contains("issued-"));
    }

    assert_eq!(count(&mock, "/token"), 2);
    let asked = &mock.requests()[0];
    assert_eq!(asked.text(), "grant_type=client_credentials&scope=read+write");
    assert_eq!(asked.header("authorization"), "Basic c2hvcDpodW50ZXIy");
}

#[tokio::test]
async fn an_expired_token_is_replaced_and_a_refused_client_is_named() {
    let refusal = MockReply::json(r#"{"error":"invalid_client"}"#).with_status(401);
    let mock = Mock::replying([token(1, 0), MockReply::status(200), refusal]);
    let server = gateway(&mock, &OAUTH.replace("scope=", r#"credentials="body" scope="#)).await;
    server.run_order("call", &[]).await.succeeded();
    server.run_order("call", &[]).await.failed_with("invalid_client");
    assert_eq!((count(&mock, "/token"), count(&mock, "/api")), (2, 1));
    assert!(mock.requests()[0].text().ends_with("&client_id=shop&client_secret=hunter2"));
}

/// Puts TLS in front of a mock. Returns its URL, and its certificate as PEM.
async fn behind_tls(mock: &Mock) -> (String, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let config = rustls::ServerConfig::builder_with_provider(jobgate::tls::provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into());
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, inner) = (format!("https://{}", listener.local_addr().unwrap()), authority(mock).to_owned());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut outside) = acceptor.accept(stream).await else { continue };
            let mut inside = TcpStream::connect(&inner).await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut outside, &mut inside).await });
        }
    });
    (url, identity.cert.pem())
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_where_it_is_named_and_tls_is_never_left() {
    let plain = ok();
    let mock = Mock::replying([MockReply::status(200), redirect(302, &plain.base_url)]);
    let (url, certificate) = behind_tls(&mock).await;
    run(&mock, &format!(r#"<http url="{url}"/>"#), &[]).await.failed_with("certificate");

    let config = chain_with(&format!(r#"<http url="{url}" ca_file="ca.pem"/>"#), "");
    let saved_on_windows = format!("\u{feff}{}", certificate.replace('\n', "\r\n"));
    let server = Setup::new(&config).file("ca.pem", saved_on_windows).start().await;
    server.run_order("call", &[]).await.succeeded();
    server.run_order("call", &[]).await.failed_with("would drop TLS");
    assert!(plain.requests().is_empty());
}
