//! `<http_order_source>`. Each order tells a second mock of its payload.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::support::{Mock, MockReply, Server, eventually, until};
use crate::{chain_with, ok};

fn config(source: &str, shop: &Mock, sink: &Mock) -> String {
    let job = format!(r#"<http url="{}"><body from="payload"/></http>"#, sink.base_url);
    chain_with(&job, &source.replace("SHOP", &shop.base_url))
}

/// The payloads of the orders, once there are that many.
async fn payloads(sink: &Mock, count: usize) -> Vec<String> {
    let mut payloads: Vec<_> = sink.wait_for(count).await.iter().map(|request| request.text()).collect();
    payloads.sort();
    payloads
}

async fn more_polls(shop: &Mock) {
    shop.wait_for(shop.requests().len() + 3).await;
}

/// A step that a crash cuts off runs again, but under the same key.
fn orders(sink: &Mock) -> usize {
    sink.requests().iter().map(|request| request.header("idempotency-key")).collect::<BTreeSet<_>>().len()
}

#[tokio::test]
async fn a_consuming_service_is_asked_again_at_once_while_it_has_orders() {
    let (shop, sink) = (Mock::replying(["1", "2", "3", ""].map(MockReply::json)), ok());
    let source = r#"<http_order_source interval="1h" consumes="yes"><http url="SHOP"/></http_order_source>"#;
    let _server = Server::start(&config(source, &shop, &sink)).await;
    assert_eq!(payloads(&sink, 3).await, ["1", "2", "3"]);
    assert_eq!(shop.wait_for(4).await.len(), 4);
}

#[tokio::test]
async fn empty_answers_errors_and_silence_make_no_order() {
    let nothing =
        [MockReply::status(204), MockReply::json(" []"), MockReply::json("{}"), MockReply::silence()];
    let errors = [MockReply::json(r#"{"error":1}"#).with_status(500), MockReply::hang_up()];
    let shop =
        Mock::replying([&nothing[..], &errors, &[MockReply::json("7"), MockReply::status(204)]].concat());
    let source = r#"<http_order_source interval="10ms" consumes="yes"><http url="SHOP" timeout="1"/></http_order_source>"#;
    let sink = ok();
    let server = Server::start(&config(source, &shop, &sink)).await;
    shop.wait_for(9).await;
    assert_eq!(payloads(&sink, 1).await, ["7"]);
    server.wait_for_log("answered 500").await;
}

#[tokio::test]
async fn each_language_finds_items_and_their_keys() {
    let json = r#"{"orders":[{"id":1},{"id":2},{"id":1}]}"#;
    let cases = [
        (r#"jq=".orders[]" key=".id""#, json, [r#"{"id":1}"#, r#"{"id":2}"#]),
        (r#"jsonpath="$.orders[*]" key="$.id""#, json, [r#"{"id":1}"#, r#"{"id":2}"#]),
        (
            r#"xpath="//o" key="/o/@id""#,
            r#"<r><o id="1"/><o id="2"/><o id="1"/></r>"#,
            [r#"<o id="1"/>"#, r#"<o id="2"/>"#],
        ),
        (
            r#"xpath="//o" key="@id""#,
            r#"<r><o id="1"/><o id="2"/></r>"#,
            [r#"<o id="1"/>"#, r#"<o id="2"/>"#],
        ),
    ];
    for (attributes, body, expected) in cases {
        let (shop, sink) = (Mock::replying([MockReply::status(200).body(body)]), ok());
        let source = format!(
            r#"<http_order_source interval="10ms" {attributes}><http url="SHOP"/></http_order_source>"#
        );
        let _server = Server::start(&config(&source, &shop, &sink)).await;
        more_polls(&shop).await;
        assert_eq!(payloads(&sink, 2).await, expected, "{attributes}");
    }
}

#[tokio::test]
async fn keys_the_cursor_and_acknowledgements_hold_across_a_crash() {
    let shop = Mock::start(|request| match &*request.target {
        "/?after=" => MockReply::json(r#"{"next":"p 2","orders":[{"id":"a","receipt":"r1"}]}"#),
        _ => {
            MockReply::json(r#"{"next":null,"orders":[{"id":"a","receipt":"r1"},{"id":"b","receipt":"r2"}]}"#)
        }
    });
    let (sink, acks) = (ok(), ok());
    let source = format!(
        r#"<http_order_source interval="20ms" jq=".orders[]" key=".id" cursor=".next">
             <http url="SHOP/?after=${{source.cursor}}"><extract name="receipt" jq=".receipt || -r"/></http>
             <ack><http method="DELETE" url="{}/${{source.key}}/${{receipt}}"/></ack>
           </http_order_source>"#,
        acks.base_url
    );
    let mut server = Server::start(&config(&source, &shop, &sink)).await;
    acks.wait_for(2).await;
    sink.wait_for(2).await;
    server.restart().await;
    more_polls(&shop).await;

    assert!(shop.requests()[1..].iter().all(|request| request.target == "/?after=p%202"));
    assert_eq!((orders(&sink), orders(&acks)), (2, 2));
    assert_eq!([&acks.requests()[0].target, &acks.requests()[1].target], ["/a/r1", "/b/r2"]);
}

#[tokio::test]
async fn what_cannot_be_read_becomes_a_suspended_order() {
    let replies = [r#"{"orders":[{"no":"key"},{"id":1}]}"#, r#"{"orders":[{"id":"#, ""];
    let (shop, sink) = (Mock::replying(replies.map(MockReply::json)), ok());
    let source = r#"<http_order_source consumes="yes" jq=".orders[]" key=".id"><http url="SHOP"/></http_order_source>"#;
    let server = Server::start(&config(source, &shop, &sink)).await;
    let held = eventually("two suspended orders", async || {
        let chain =
            server.command(r#"<show_job_chain job_chain="call" what="job_chain_orders payload"/>"#).await;
        let errors = chain.xpath_all("//order[@suspended='yes']//param[@name='source.error']/@value");
        (errors.len() == 2).then_some(errors)
    });
    assert!(held.await.iter().any(|error| error.contains("`key` finds nothing")));
    assert_eq!(payloads(&sink, 1).await, [r#"{"id":1}"#]);
}

#[tokio::test]
async fn reloads_and_a_shutdown_lose_and_double_nothing() {
    let shop = Mock::start(|request| MockReply::json(request.index).after(Duration::from_millis(30)));
    let sink = ok();
    let source = |round| {
        format!(r#"<http_order_source consumes="yes"><http url="SHOP/{round}"/></http_order_source>"#)
    };
    let mut server = Server::start(&config(&source(0), &shop, &sink)).await;
    for round in 1..=3 {
        server.configure(&config(&source(round), &shop, &sink));
        let path = format!("/{round}");
        until("the new source", async || shop.requests().iter().any(|request| request.target == path)).await;
    }
    server.terminate().await;
    server.configure(&config("", &shop, &sink));
    server.restart().await;

    let polls = shop.requests();
    assert!(polls.is_sorted_by_key(|request| request.target.clone()), "two pollers took turns");
    let mut expected: Vec<_> = (0..polls.len()).map(|index| index.to_string()).collect();
    expected.sort();
    assert_eq!(payloads(&sink, polls.len()).await, expected);
}

#[tokio::test]
async fn an_item_in_flight_outlives_the_removal_of_its_chain() {
    let shop = Mock::replying([MockReply::json("7").after(Duration::from_secs(3))]);
    let source = r#"<http_order_source consumes="yes"><http url="SHOP"/></http_order_source>"#;
    let server = Server::start(&config(source, &shop, &ok())).await;
    shop.wait_for(1).await;
    server.configure("");
    server.wait_for_log("a polled order is kept in").await;
    let kept = std::fs::read_dir(server.path("data/refused")).unwrap().next().unwrap().unwrap();
    assert_eq!(std::fs::read_to_string(kept.path()).unwrap(), "7");
}

#[tokio::test]
async fn an_item_that_is_refused_at_each_poll_is_kept_once() {
    let item = format!(r#"{{"id":1,"text":"{}"}}"#, "x".repeat(200 << 10));
    let shop = Mock::replying([MockReply::json(item)]);
    let source = format!(
        r#"<http_order_source interval="10ms" key=".id">
             <http url="{}"><extract name="too_large_for_a_script" jq=".text"/></http>
           </http_order_source>"#,
        shop.base_url
    );
    let server = Server::start(&chain_with(r#"<script language="shell">true</script>"#, &source)).await;
    server.wait_for_log("a polled order is kept in").await;
    more_polls(&shop).await;
    assert_eq!(std::fs::read_dir(server.path("data/refused")).unwrap().count(), 1);
}
