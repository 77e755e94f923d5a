use crate::fixtures::*;
use crate::support::{Server, Setup, eventually};

#[tokio::test]
async fn orders_are_found_by_id_title_chain_status_time_and_parameter() {
    let server = gateway().await;
    for (id, chain, title, customer) in
        [("a", "quick", "Atlas of Köln", "ann"), ("b", "echo", "Bible", "bob")]
    {
        let params = format!(r#"<params><param name="customer" value="{customer}"/></params>"#);
        let order =
            format!(r#"<add_order job_chain="{chain}" id="{id}" title="{title}">{params}</add_order>"#);
        server.command(&order).await;
        server.wait_until_ended(id).await;
    }
    for (address, expected) in [
        ("orders?id=&title=&status=", "b a"),
        ("orders?id=a", "a"),
        ("orders?title=K%C3%96LN", "a"),
        ("orders?job_chain=Echo", "b"),
        ("orders?status=FAILED", "b"),
        ("orders?status=live", ""),
        ("orders?param=customer%3Dann", "a"),
        ("orders?from=2h&sort=oldest", "a b"),
        ("orders?before=2h", ""),
        ("orders?before=2020-03-04+09:15", ""),
        ("find?q=+bib+", "b"),
        ("find?q=customer%3Dbob", "b"),
    ] {
        assert_eq!(
            listed_ids(&open(&server, address).await.expect_status(200)).join(" "),
            expected,
            "{address}"
        );
    }
    let first = open(&server, "orders?limit=1").await;
    assert_eq!(listed_ids(&open(&server, &address_of(&first, "Next page")).await), ["a"]);
}

#[tokio::test]
async fn a_mistaken_request_is_told_what_would_do() {
    let server = gateway().await;
    for (address, status, remedy) in [
        ("orders?status=broken", 400, "use queued, running"),
        ("orders?from=09:15", 400, "an age such as"),
        ("orders?titel=x", 400, "search by id, title"),
        ("order?run=x", 400, "whole number"),
        ("order?run=99", 404, "there is no order"),
        ("chain?chain=none", 404, "there is no job chain"),
        ("nowhere", 404, "no such page"),
    ] {
        open(&server, address).await.expect_status(status).expect_text(remedy);
    }
}

#[tokio::test]
async fn a_long_log_and_large_payloads_are_cut_and_can_be_downloaded_whole() {
    let server = gateway().await;
    let id = server.add_order("echo", &[("lines", "100000")]).await;
    server.wait_until_ended(&id).await;
    let page = order_page(&server, &id).await.expect_text("\n100000\n").expect_text("the last 6");
    assert!(page.body.len() < 100_000);
    open(&server, &address_of(&page, "Download")).await.expect_text("\n1\n2\n3\n").expect_text("\n100000\n");

    for (id, size, link) in [("large", 1 << 20, "Download"), ("huge", 5 << 20, "Payload")] {
        let payload = format!("<a>{}</a>", "x".repeat(size));
        let order = format!(
            r#"<add_order job_chain="books" id="{id}" at="now+600"><xml_payload>{payload}</xml_payload></add_order>"#
        );
        server.command(&order).await;
        let page = order_page(&server, id).await;
        assert!(page.body.len() < 100_000);
        assert!(open(&server, &address_of(&page, link)).await.text() == payload);
    }
}

#[tokio::test]
async fn an_order_leads_to_its_children_and_reports() {
    let server = Server::start(
        r#"<http_server><web_service name="s" url_path="/s" job_chain="whole"/></http_server>
        <jobs>
          <job name="note" order="yes"><extract name="first" jq=".items[0]" to="report"/></job>
          <job name="split" order="yes"><split jq=".items[]" job_chain="part"/></job>
          <job name="nothing" order="yes"><set/></job>
        </jobs>
        <job_chains>
          <job_chain name="whole">
            <job_chain_node state="note" job="note" next_state="split"/>
            <job_chain_node state="split" job="split" next_state="done"/><job_chain_node state="done"/>
          </job_chain>
          <job_chain name="part">
            <job_chain_node state="work" job="nothing" next_state="done"/><job_chain_node state="done"/>
          </job_chain>
        </job_chains>"#,
    )
    .await;
    let order =
        server.post_as("/s", "application/json", r#"{"items":[41,42]}"#).await.expect_status(200).json();
    let id = order["id"].as_str().unwrap();
    let page = order_page(&server, id).await;
    assert_eq!(listed_ids(&page), [format!("{id}.1"), format!("{id}.2")]);
    assert_eq!(open(&server, &address_of(&page, "first")).await.text().trim(), "41");
    assert_eq!(listed_ids(&order_page(&server, &format!("{id}.2")).await), [id]);
}

#[tokio::test]
async fn the_overview_counts_what_has_ended_and_what_waits() {
    let server = gateway().await;
    for chain in ["quick", "quick", "echo"] {
        server.run_order(chain, &[]).await;
    }
    server.command(r#"<add_order job_chain="books" id="later" at="now+600"/>"#).await;
    let page = eventually("the chart to count them", async || {
        Some(open(&server, "").await).filter(|page| page.text().contains("2 succeeded and 1 failed"))
    })
    .await;
    assert_eq!(all(&page, r"</span> <strong>(\d+)<"), ["0", "1", "0", "2", "1"]);
    assert_eq!(listed_ids(&open(&server, "starts").await), ["later"]);
}

#[tokio::test]
async fn starts_and_actions_go_on_on_a_second_page() {
    let server = gateway().await;
    let add = |number| format!(r#"<add_order job_chain="quick" id="{number}" at="2099-01-01 00:00"/>"#);
    let commands = String::from_iter((0..101).map(add)) + &r#"<modify_spooler cmd="continue"/>"#.repeat(100);
    server.command(&format!(r#"<commands><modify_spooler cmd="pause"/>{commands}</commands>"#)).await;

    let later = address_of(&open(&server, "starts").await, "Later starts");
    assert_eq!(listed_ids(&open(&server, &later).await), ["100"]);
    let older = open(&server, &address_of(&open(&server, "system").await, "Older actions")).await;
    assert_eq!(all(&older, r"(\w+) the gateway</td>"), ["paused"]);
}

#[tokio::test]
async fn an_order_inside_a_nested_chain_counts_at_the_outer_node() {
    let outer = r#"<job_chain>
        <job_chain_node.job_chain state="first" job_chain="quick" next_state="second"/>
        <job_chain_node.job_chain state="second" job_chain="books" next_state="done"/>
        <job_chain_node.end state="done"/></job_chain>"#;
    let server = Setup::new(&config("")).file("live/outer.job_chain.xml", outer).start().await;
    server.add_order("outer", &[]).await;
    server.wait_for_file("checks").await;
    let page = open(&server, "chain?chain=outer").await;
    assert_eq!(all(&page, r#"class="orders"[^>]*>(\d+)<"#), ["1"]);
    assert_eq!(all(&page, r#">([^<]*)</text>\s*<text class="orders""#), ["chain books"]);
}
