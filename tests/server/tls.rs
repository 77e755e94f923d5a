use reqwest::{Certificate, ClientBuilder, Version};

use crate::fixtures::*;
use crate::support::{Folder, Setup, http_client, send, until};

const TLS: &str = r#"<tls certificate="cert.pem" key="key.pem"/>"#;

/// Writes a new certificate and key, and returns a client that trusts only them.
fn certify(folder: &Folder) -> impl Fn() -> ClientBuilder + use<> {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    folder.write("cert.pem", made.cert.pem().replace('\n', "\r\n"));
    folder.write("key.pem", made.signing_key.serialize_pem());
    move || http_client().tls_certs_only([Certificate::from_der(made.cert.der()).unwrap()])
}

#[tokio::test]
async fn tls_carries_http_1_and_2_and_nothing_in_the_clear() {
    let setup = Setup::new(&config("", "", TLS));
    let trusting = certify(&setup.folder);
    let server = setup.start().await;
    assert!(server.base_url.starts_with("https://"));
    for (client, version) in [(trusting(), Version::HTTP_2), (trusting().http1_only(), Version::HTTP_11)] {
        let response =
            client.build().unwrap().post(server.url("/sync")).body(add_order()).send().await.unwrap();
        assert_eq!((response.status().as_u16(), response.version()), (200, version));
    }
    let mut wire = Wire::to(&server).await;
    wire.send(ADD_ORDER).await;
    assert!(wire.rest().await.contains("only HTTPS"));
}

#[tokio::test]
async fn https_port_stands_beside_the_plain_one() {
    let setup = Setup::new(&config("", "", TLS).replace("<config ", r#"<config https_port="0" "#));
    let trusting = certify(&setup.folder);
    let server = setup.start().await;
    server.command(SHOW_STATE).await;
    let url = server.stdout().lines().nth(1).unwrap().replace("listening on ", "");
    send(trusting().build().unwrap().get(url + "/health")).await.expect_status(200);
}

#[tokio::test]
async fn a_renewed_certificate_needs_no_restart() {
    let setup = Setup::new(&config("", "", TLS));
    let _ = certify(&setup.folder);
    let server = setup.start().await;
    let client = certify(&server)().build().unwrap();
    until("the new certificate", async || client.get(server.url("/health")).send().await.is_ok()).await;
}

#[test]
fn a_key_of_another_certificate_is_an_error() {
    let folder = Folder::default();
    folder.configure(&config("", "", TLS));
    let _ = certify(&folder);
    folder.write("key.pem", rcgen::KeyPair::generate().unwrap().serialize_pem());
    let checked = folder.cli(&["check"]);
    assert!(checked.code == 1 && checked.stdout.contains("certificate's key"), "{checked:?}");
}
