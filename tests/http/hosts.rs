//! `allow_hosts` and redirects.

use jobgate::model::http::hosts::AllowedHosts;
use jobgate::model::template::{Landing, Template, Value};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Mock, MockReply};
use crate::{History, authority, gateway, ok, redirect, run};

#[test]
fn a_list_matches_whole_names_and_ports() {
    let hosts: AllowedHosts = "Shop.example, *.cdn.example:443 [::1]:8080".parse().unwrap();
    let allows = |url: &str| hosts.allow(&url.parse().unwrap());
    for url in
        ["http://shop.example:81/", "https://SHOP.example", "https://a.b.cdn.example/", "http://[::1]:8080"]
    {
        assert!(allows(url), "{url}");
    }
    let others = ["http://myshop.example", "http://shop.example.test", "http://shop.example@other.example"];
    for url in
        others.into_iter().chain(["https://cdn.example", "https://acdn.example", "http://a.cdn.example"])
    {
        assert!(!allows(url), "{url}");
    }
}

#[tokio::test]
async fn a_host_from_the_order_must_be_listed() {
    let (listed, other) = (ok(), ok());
    let overridden = r#"<params><param name="shop" value="MOCK"/></params><http url="${shop}/a"/>"#;
    let server = gateway(&listed, overridden).await;
    server.run_order("call", &[]).await.succeeded();
    server.run_order("call", &[("shop", &other.base_url)]).await.failed_with("allow_hosts");

    let server =
        gateway(&listed, &format!(r#"<http url="${{link}}" allow_hosts="{}"/>"#, authority(&listed))).await;
    server.run_order("call", &[("link", &listed.url("/b?c=d"))]).await.succeeded();
    server.run_order("call", &[("link", &other.base_url)]).await.failed_with("allow_hosts");
    server.run_order("call", &[("link", "nonsense")]).await.failed_with("must begin with");
    assert_eq!(listed.requests()[1].target, "/b?c=d");
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_cannot_leave_the_list() {
    let other = ok();
    let listed = Mock::replying([redirect(302, &other.base_url)]);
    let job = format!(r#"<http url="${{link}}" allow_hosts="{}"/>"#, authority(&listed));
    run(&listed, &job, &[("link", &listed.base_url)]).await.failed_with("not in `allow_hosts`");
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn credentials_follow_a_redirect_within_the_host_only() {
    let other = ok();
    let mock = Mock::replying([redirect(301, "/moved"), redirect(302, &other.url("/away"))]);
    let job = r#"<http url="MOCK/"><auth type="bearer" token="hunter2"/><header name="X-Tenant" value="t"/></http>"#;
    run(&mock, job, &[]).await.succeeded();

    let credentials =
        |mock: &Mock| ["authorization", "x-tenant"].map(|name| mock.requests().pop().unwrap().header(name));
    assert_eq!(credentials(&mock), ["Bearer hunter2", "t"]);
    assert_eq!(credentials(&other), ["", ""]);
}

#[tokio::test]
async fn a_redirected_post_keeps_its_body_or_fails() {
    let other = ok();
    let mock = Mock::replying([
        redirect(307, "/again"),
        redirect(303, "/result"),
        MockReply::status(200),
        redirect(302, "/lost"),
        redirect(307, &other.base_url),
        redirect(308, "/loop"),
    ]);
    let server = gateway(&mock, r#"<http url="MOCK/"><body>data</body></http>"#).await;
    server.run_order("call", &[]).await.succeeded();
    let sent: Vec<_> = mock
        .requests()
        .iter()
        .map(|sent| format!("{} {} {}", sent.method, sent.target, sent.text()))
        .collect();
    assert_eq!(sent, ["POST / data", "POST /again data", "GET /result "]);

    for cause in ["answered 302", "only if it is in `allow_hosts`", "more than 10 times"] {
        server.run_order("call", &[]).await.failed_with(cause);
    }
    assert!(other.requests().is_empty());
}

#[test]
fn no_value_in_a_host_name_leads_out_of_the_listed_domain() {
    let hosts: AllowedHosts = "*.shop.example".parse().unwrap();
    let template = Template::parse("https://${tenant}.shop.example/api").unwrap();
    let config =
        Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::with_cases(2000) };
    let result = TestRunner::new(config).run(&r"([a-z/@:?#.%\\\[\] ]|\.shop\.example){0,8}", |tenant| {
        let filled = template.fill(Landing::Url, |_| Some(Value::of_order(&tenant))).unwrap();
        assert!(filled.host_from_order);
        if let Some(url) = url::Url::parse(&filled.text).ok().filter(|url| hosts.allow(url)) {
            assert!(url.host_str().unwrap().ends_with(".shop.example"), "{url}");
            assert_eq!((url.username(), url.path(), url.query()), ("", "/api", None));
        }
        Ok(())
    });
    result.unwrap();
}
