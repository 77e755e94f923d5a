use reqwest::Method;
use serde_json::json;

use crate::fixtures::*;
use crate::support::{Server, Setup, run, send};

/// Each user's token is its name and `-token-0123456789`.
async fn with_users() -> Server {
    let levels = ["services", "info", "no_add", "all"];
    let users =
        levels.map(|level| format!(r#"<http.user name="{level}" level="{level}" token_env="T_{level}"/>"#));
    let ada = r#"<http.user name="ada" password_env="ADA"/>"#;
    let users = format!(
        "<http_server><http.authentication>{}{ada}</http.authentication></http_server>",
        users.concat()
    );
    let setup = Setup::new(&config(&users)).env("ADA", "pass word");
    levels.iter().fold(setup, |setup, level| setup.env(&format!("T_{level}"), &token(level))).start().await
}

fn token(user: &str) -> String {
    format!("{user}-token-0123456789")
}

#[tokio::test]
async fn each_call_needs_the_level_of_its_xml_command() {
    let server = with_users().await;
    let new = json!({"job_chain": "quick", "id": "x", "at": "never"});
    for (method, path, body, too_low, enough) in [
        (Method::GET, "/api/orders", json!({}), "services", "info"),
        (Method::POST, "/joc/api/orders", json!({}), "services", "info"),
        (Method::POST, "/api/orders", new, "no_add", "all"),
        (
            Method::POST,
            "/joc/api/orders/add",
            json!({"orders": [{"workflowPath": "quick"}]}),
            "no_add",
            "all",
        ),
        (Method::POST, "/api/orders/x/cancel", json!({}), "info", "no_add"),
        (Method::POST, "/api/jobs/quick/stop", json!({}), "info", "no_add"),
        (Method::POST, "/api/chains/quick/stop", json!({}), "no_add", "all"),
    ] {
        let request = || server.request(method.clone(), path).json(&body);
        expect_problem(send(request()).await, 401, "credentials");
        expect_problem(send(request().bearer_auth(token(too_low))).await, 403, "level");
        let allowed = send(request().bearer_auth(token(enough))).await;
        assert!(allowed.status < 300, "{path}: {}", allowed.text());
    }
    let audit = send(server.request(Method::GET, "/api/audit?limit=2").bearer_auth(token("info"))).await;
    assert_eq!(each(&audit.json()["items"], "actor"), json!(["all (127.0.0.1)", "no_add (127.0.0.1)"]));
}

#[tokio::test]
async fn neither_a_proxy_nor_another_site_gets_the_rights_of_loopback() {
    let server = plain().await;
    for (name, value) in [("x-forwarded-for", "127.0.0.1"), ("sec-fetch-site", "cross-site")] {
        for path in ["/api/gateway/pause", "/joc/api/orders"] {
            expect_problem(
                send(server.request(Method::POST, path).header(name, value)).await,
                403,
                "Forbidden",
            );
        }
    }
}

#[tokio::test]
async fn the_client_takes_credentials_from_options_or_the_environment() {
    let server = with_users().await;
    let refused = order(&server, &["list"]);
    assert!(refused.code == 1 && refused.stderr.contains("JOBGATE_TOKEN"), "{refused:?}");

    assert_eq!(order(&server, &["list", "--token", &token("info")]).code, 0);
    let mut as_ada = order_command(&server, &["list", "--user", "ada"]);
    assert_eq!(run(as_ada.env("JOBGATE_PASSWORD", "pass word"), "").code, 0);
    let help = run(order_command(&server, &["--help"]).env("JOBGATE_PASSWORD", "pass word"), "");
    assert!(help.stdout.contains("JOBGATE_PASSWORD") && !help.stdout.contains("pass word"));
}

#[tokio::test]
async fn the_client_trusts_a_private_certificate_only_when_told_to() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let setup = Setup::new(r#"<http_server><tls certificate="cert.pem" key="key.pem"/></http_server>"#);
    let setup = setup.file("cert.pem", made.cert.pem()).file("key.pem", made.signing_key.serialize_pem());
    let server = setup.start().await;

    let refused = order(&server, &["list"]);
    assert!(refused.code == 1 && refused.stderr.contains("certificate"), "{refused:?}");
    assert_eq!(order(&server, &["list", "--ca-file", "cert.pem"]).code, 0);
}
