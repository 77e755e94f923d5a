use crate::fixtures::*;
use crate::support::{Mock, MockReply, Server, eventually};

#[tokio::test]
async fn an_order_is_suspended_resumed_started_and_cancelled_on_record() {
    let server = gateway().await;
    server.command(r#"<add_order job_chain="books" id="a" at="now+600"/>"#).await;
    let mut page = order_page(&server, "a").await.expect_text("Its next step is due in");
    let steps =
        [("Suspend", "suspended"), ("Resume", "queued"), ("Start now", "running"), ("Cancel", "cancelled")];
    for (button, status) in steps {
        page = press(&server, &page, button).await;
        server.wait_for_status("a", &[status]).await;
    }
    let record = all(&page, r#">127\.0\.0\.1</td><td[^>]*>([^<]*)<"#);
    assert_eq!(
        record,
        ["cancelled the order", "changed the order", "resumed the order", "suspended the order"]
    );
}

#[tokio::test]
async fn an_order_says_what_holds_it_up_until_that_is_started_again() {
    let server = gateway().await;
    for (address, stop, cause, start) in [
        ("job?job=nothing", "Stop the job", "The job is stopped", "Start the job again"),
        ("chain?chain=quick", "Stop the chain", "Its chain is stopped", "Start the chain again"),
        ("chain?chain=quick", "Stop", "Its node is stopped", "Run again"),
        ("system", "Pause the gateway", "The gateway is paused", "Continue"),
    ] {
        let stopped = press(&server, &open(&server, address).await, stop).await;
        let id = server.add_order("quick", &[]).await;
        order_page(&server, &id).await.expect_text(cause);
        assert_eq!(all(&open(&server, "chain?chain=quick").await, r#"class="orders"[^>]*>(\d+)<"#), ["1"]);
        press(&server, &stopped, start).await;
        server.wait_for_status(&id, &["succeeded"]).await;
    }
}

#[tokio::test]
async fn a_job_is_run_by_hand() {
    let server = gateway().await;
    press(&server, &open(&server, "job?job=nightly").await, "Run now")
        .await
        .expect_text("started job /nightly");
    assert_eq!(server.wait_for_file("nightly").await, "ran\n");
}

#[tokio::test]
async fn a_failed_delivery_is_sent_again() {
    let partner = Mock::replying([500, 500, 200].map(MockReply::status));
    let server = Server::start(
        r#"<jobs><job name="scheduler_service_forwarder">
          <delay_order_after_setback setback_count="1" is_maximum="yes" delay="0"/>
        </job></jobs>"#,
    )
    .await;
    let url = partner.url("/results");
    server
        .command(&format!(r#"<service_request url="{url}"><content><result/></content></service_request>"#))
        .await;
    let page = eventually("the delivery to fail", async || {
        Some(open(&server, "deliveries").await).filter(|page| page.text().contains("Send again"))
    });
    press(&server, &page.await.expect_text("500"), "Send again").await;
    assert!(partner.wait_for(3).await[2].text().contains("<result"));
    open(&server, "deliveries").await.expect_text("No delivery has failed");
}

#[tokio::test]
async fn a_stopped_node_can_be_skipped() {
    let server = gateway().await;
    let stopped = press(&server, &open(&server, "chain?chain=echo").await, "Stop").await;
    press(&server, &stopped, "Skip").await.expect_text("skipped");
    server.wait_for_status(&server.add_order("echo", &[]).await, &["succeeded"]).await;
}
