use crate::fixtures::*;
use crate::support::Server;

#[tokio::test]
async fn pages_of_other_sites_are_refused() {
    let server = plain().await;
    for header in [
        ("origin", "https://evil.example"),
        ("origin", "null"),
        ("origin", "http://127.0.0.1:1"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
    ] {
        post_with(&server, "/", ADD_ORDER, &[header]).await.expect_status(403);
        post_with(&server, "/async", &add_order(), &[header]).await.expect_status(403);
    }
    assert_eq!(metric(&server, "jobgate_orders_added_total").await, Some(0.0));
}

#[tokio::test]
async fn our_own_pages_and_the_address_bar_are_not() {
    let server = plain().await;
    for header in
        [("origin", &*server.base_url), ("sec-fetch-site", "same-origin"), ("sec-fetch-site", "none")]
    {
        post_with(&server, "/", ADD_ORDER, &[header]).await.expect_status(200).order_id();
    }
}

#[tokio::test]
async fn a_foreign_host_name_does_not_reach_loopback() {
    let server = Server::start(&config("", r#"host_names="gateway.example""#, "")).await;
    for (host, status) in [
        ("evil.example:4444", 403),
        ("localhost.evil.example", 403),
        ("127.0.0.1.evil.example", 403),
        ("evil.example@localhost", 400),
        ("LocalHost:4444", 200),
        ("[::1]:4444", 200),
        ("Gateway.example", 200),
    ] {
        assert_eq!(post_with(&server, "/", SHOW_STATE, &[("host", host)]).await.status, status, "{host}");
    }
    let posing_as_proxy = [("host", "evil.example"), ("x-forwarded-for", "192.0.2.1")];
    post_with(&server, "/async", &add_order(), &posing_as_proxy).await.expect_status(403);
}
