use futures_util::future::join_all;

use crate::fixtures::*;
use crate::support::{Folder, Server, Setup, envelope, jobgate, run, send, xpath};

const ANN: &str = r#"<http.user name="ann" password="ann-secret"/>"#;

fn users(attributes: &str, users: &str) -> String {
    format!("<http.authentication {attributes}><http.users>{users}</http.users></http.authentication>")
}

fn hash(typed: &str) -> String {
    run(jobgate().arg("hash-password"), typed).stdout.trim().to_owned()
}

async fn status(server: &Server, path: &str, name: &str, password: &str) -> u16 {
    send(post(server, path, add_order()).basic_auth(name, Some(password))).await.status
}

#[tokio::test]
async fn each_form_of_password_admits_its_user_only() {
    let list = format!(
        r#"<http.user name="old" password_md5="5EBE2294ECD0E0F08EAB7690D2A6EE69"/>
           <http.user name="new" password_hash="{}"/>
           <http.user name="env" password_env="TEST_PASSWORD"/>
           <http.user name="file" password_file="password.txt"/>"#,
        hash("\u{feff}pä:ss word\r\n")
    );
    let setup = Setup::new(&config("", "", &users(r#"scheme="basic""#, &list)));
    let server = setup.env("TEST_PASSWORD", "from-env").file("password.txt", "from-file\r\n").start().await;
    let checks = [("old", "secret"), ("new", "pä:ss word"), ("env", "from-env"), ("file", "from-file")].map(
        async |(name, password)| {
            for (given, expected) in [("wrong", 401), (password, 200), (password, 200), ("", 401)] {
                assert_eq!(status(&server, "/async", name, given).await, expected, "{name}:{given}");
            }
            assert_eq!(status(&server, "/async", "nobody", password).await, 401);
        },
    );
    join_all(checks).await;
}

#[tokio::test]
async fn users_guard_every_path_but_the_probes() {
    let server = Server::start(&config("", "", &users("", ANN))).await;
    let refused = server.post("/async", add_order()).await.expect_status(401);
    assert!(refused.header("www-authenticate").starts_with(r#"Basic realm="Scheduler""#));
    assert!(fault_text(&refused).contains("credentials"));
    for path in ["/metrics", "/async?wsdl", "/async/orders/1", "/%3Cshow_state/%3E"] {
        server.get(path).await.expect_status(401);
    }
    for malformed in ["Basic", "Basic !!!", "Basic YW5u", "Digest abc", "Bearer ann-secret"] {
        post_with(&server, "/", SHOW_STATE, &[("authorization", malformed)]).await.expect_status(401);
    }
    server.get("/health").await.expect_status(200);
    server.get("/ready").await.expect_status(200);
}

#[tokio::test]
async fn a_token_names_its_user_and_the_user_has_a_level() {
    let list = r#"<http.user name="viewer" token_file="token" level="info"/>"#;
    let server = Setup::new(&config("", "", &users("", list))).file("token", "t0ken\n").start().await;
    let with =
        async |token: &str, command| post_with(&server, "/", command, &[("authorization", token)]).await;
    assert_eq!(error_text(&with("bearer t0ken", SHOW_STATE).await), "");
    assert!(error_text(&with("Bearer t0ken", ADD_ORDER).await).contains("SCHEDULER-121"));
    assert!(
        with("Bearer t0ke", SHOW_STATE)
            .await
            .expect_status(401)
            .header("www-authenticate")
            .starts_with("Bearer")
    );
}

#[tokio::test]
async fn a_service_may_have_its_own_users_or_be_open() {
    let own = users("", r#"<http.user name="bob" password="b"/><http.user name="eve" password="e"/>"#);
    let services = format!(
        r#"<web_service url_path="/own" name="own" job_chain="quick">{own}</web_service>
           <web_service url_path="/open" name="open" job_chain="quick"><http.authentication scheme="none"/></web_service>"#
    );
    let server = Server::start(&config("", "", &(users("", ANN) + &services))).await;
    assert_eq!(status(&server, "/own", "ann", "ann-secret").await, 401);
    assert_eq!(status(&server, "/sync", "bob", "b").await, 401);
    server.post("/open", add_order()).await.expect_status(200);

    let id = send(post(&server, "/own", add_order()).basic_auth("bob", Some("b"))).await.order_id();
    let look_up = envelope(&format!("<sos:showHistory><orderId>{id}</orderId></sos:showHistory>"));
    let by = async |name, password| {
        send(post(&server, "/own", look_up.clone()).basic_auth(name, Some(password))).await
    };
    assert_eq!(by("bob", "b").await.order_id(), id);
    assert_ne!(fault_text(&by("eve", "e").await), "");
}

#[tokio::test]
async fn raw_tcp_needs_explicit_permission() {
    for (attribute, states) in [("", "0"), (r#"allow_raw_tcp="yes""#, "1")] {
        let server = Server::start(&config("", "", &users(attribute, ANN))).await;
        let mut wire = Wire::to(&server).await;
        wire.send(SHOW_STATE).await;
        assert_eq!(xpath(wire.raw_answer().await, "count(/spooler/answer/state)"), states);
    }
}

#[tokio::test]
async fn credentials_are_neither_stored_nor_logged() {
    let setup = Setup::new(&config("", "", &users("", r#"<http.user name="ann" token="t0ken-value"/>"#)));
    let mut server = setup.on_sqlite().args(&["--log-level", "debug"]).file("release", "").start().await;
    let headers =
        [("authorization", "Bearer t0ken-value"), ("cookie", "a=t0ken-value"), ("x-kept", "plain-value")];
    post_with(&server, "/held", &add_order(), &headers).await.expect_status(200);
    server.kill();

    let files =
        std::fs::read_dir(server.path("data")).unwrap().map(|entry| std::fs::read(entry.unwrap().path()));
    let stored = String::from_utf8_lossy(&files.flatten().collect::<Vec<_>>().concat()).into_owned();
    assert!(stored.contains("plain-value"));
    assert!(![stored, server.stderr(), server.read("env")].concat().contains("t0ken-value"));
}

#[tokio::test]
async fn a_flood_of_wrong_passwords_does_not_shut_others_out() {
    let list = format!(
        r#"<http.user name="a" password_hash="{}"/><http.user name="b" password_hash="{}"/>"#,
        hash("a"),
        hash("b")
    );
    let server = Server::start(&config("", "", &users("", &list))).await;
    let flood = join_all((0..200).map(|_| status(&server, "/async", "a", "wrong")));
    tokio::select! {
        biased;
        _ = flood => panic!("the other user had to wait for the whole flood"),
        status = status(&server, "/async", "b", "b") => assert_eq!(status, 200),
    }
}

#[test]
fn a_user_who_could_not_be_checked_is_an_error_that_quotes_no_secret() {
    let folder = Folder::default();
    for user in [
        r#"name="a""#,
        r#"name="a" password_md5="hunter2""#,
        r#"name="a" password_hash="hunter2""#,
        r#"name="a" password_env="TEST_UNSET""#,
        r#"name="a" token_file="empty""#,
        r#"name="a:b" password="hunter2""#,
    ] {
        folder.write("empty", "\n");
        folder.configure(&config("", "", &users("", &format!("<http.user {user}/>"))));
        let checked = folder.cli(&["check"]);
        assert!(checked.code == 1 && !checked.stdout.contains("hunter2"), "{user}: {checked:?}");
    }
}
