//! The way to the database: outages, passwords and TLS.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::postgres::Postgres;
use crate::support::{Setup, envelope, eventually};
use crate::work;

fn on(url: &str) -> Setup {
    Setup::new(&work("", "true")).on_sqlite().env("JOBGATE_DATABASE", url)
}

#[tokio::test]
async fn an_outage_gives_503_and_service_resumes_by_itself() {
    let mut database = Postgres::start();
    let server = on(&database.create_database()).start().await;
    let before = server.run_order("work", &[]).await.xpath("//order/@id");

    database.crash();
    let refusal = server.post("/work", envelope("<sos:addOrder/>")).await.expect_status(503);
    assert_ne!(refusal.header("retry-after"), "");
    server.get("/ready").await.expect_status(503);

    database.run();
    eventually("service", async || {
        (server.post("/work", envelope("<sos:addOrder/>")).await.status == 200).then_some(())
    })
    .await;
    server.get("/ready").await.expect_status(200);
    server.wait_for_status(&before, &["succeeded"]).await;
}

#[tokio::test]
async fn the_password_is_used_and_never_shown() {
    let mut database = Postgres::create_in(&std::env::temp_dir());
    database.write(
        "pg_hba.conf",
        "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n",
    );
    database.run();
    database.sql("CREATE USER gate PASSWORD 'sesame/7'");
    database.sql("CREATE DATABASE gate OWNER gate");
    let url = |password: &str| database.url("gate").replace("postgres@", &format!("gate:{password}@"));

    let server = on(&url("sesame%2F7")).start().await;
    let shown = server.command("<show_state/>").await.text() + &server.stderr();
    assert!(!shown.contains("sesame"), "{shown}");
    for wrong in [
        url("sesame8"),
        url("sesame%2F7") + "?nonsense",
        url("sesame%2F7").replace("127.0.0.1:", "127.0.0.1:x"),
    ] {
        let refusal = on(&wrong).try_start().await.err().expect("it does not start");
        assert!(refusal.contains("PostgreSQL") && !refusal.contains("sesame"), "{refusal}");
    }
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CommonName, "authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[tokio::test]
async fn sslmode_means_what_it_does_to_libpq() {
    let (trusted, stranger, key) = (authority(), authority(), KeyPair::generate().unwrap());
    let certificate =
        CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &trusted).unwrap();
    let mut database = Postgres::create_in(&std::env::temp_dir());
    database.write("server.crt", &certificate.pem());
    database.write("server.key", &key.serialize_pem());
    database.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 trust\n");
    database.configure("ssl = on");
    database.run();
    let plain = Postgres::shared();
    let (by_address, without_tls) = (database.create_database(), plain.create_database());
    let by_name = by_address.replace("127.0.0.1", "localhost");

    for (url, settings, connects) in [
        (&by_address, "sslmode=disable", false),
        (&by_address, "sslmode=allow", true),
        (&by_address, "sslmode=prefer", true),
        (&by_address, "sslmode=require", true),
        (&by_address, "sslmode=require&sslrootcert=stranger.pem", false),
        (&by_address, "sslmode=verify-ca", false),
        (&by_address, "sslmode=verify-ca&sslrootcert=trusted.pem", true),
        (&by_address, "sslmode=verify-full&sslrootcert=trusted.pem", false),
        (&by_name, "sslmode=verify-full&sslrootcert=trusted.pem", true),
        (&by_name, "sslmode=verify-full&sslrootcert=stranger.pem", false),
        (&without_tls, "sslmode=prefer", true),
        (&without_tls, "sslmode=require", false),
    ] {
        let setup = on(&format!("{url}?{settings}"))
            .file("trusted.pem", trusted.pem())
            .file("stranger.pem", stranger.pem());
        assert_eq!(setup.try_start().await.is_ok(), connects, "{url}?{settings}");
    }
}
