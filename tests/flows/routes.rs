//! `<route>`.

use crate::scene::{config, script};
use crate::support::{History, Server};

async fn start() -> Server {
    let decide = script(
        "decide",
        r#"echo "size=$SCHEDULER_PARAM_N" > "$SCHEDULER_RETURN_VALUES"; [ -z "$SCHEDULER_PARAM_FAIL" ]"#,
    );
    let ends = ["usual", "huge", "large", "odd", "child", "broken"]
        .map(|end| format!(r#"<job_chain_node state="{end}"/>"#));
    let main = format!(
        r#"<job_chain name="main">
          <job_chain_node state="decide" job="decide" next_state="usual" error_state="broken">
            <route to="child"><when param="order.id" is="like" value="*.*"/></route>
            <route to="huge"><when param="size" is="greater" value="1000"/><when param="rush" is="not_empty"/></route>
            <route to="large"><when param="size" is="greater" value="100"/></route>
            <route to="odd" match="any"><when param="size" is="equals" value="1"/><when param="size" is="equals" value="3"/></route>
          </job_chain_node>{}
        </job_chain>"#,
        ends.concat()
    );
    Server::start(&config(&[decide], &[main])).await
}

#[tokio::test]
async fn the_first_route_that_holds_after_the_step_wins() {
    let server = start().await;
    for (params, end) in [
        (&[("n", "2000"), ("rush", "yes")][..], "huge"),
        (&[("n", "2000")], "large"),
        (&[("n", "3")], "odd"),
        (&[("n", "20")], "usual"),
    ] {
        assert_eq!(server.run_order("main", params).await.succeeded().order("state"), end);
    }
}

#[tokio::test]
async fn a_failed_step_takes_no_route() {
    let history = start().await.run_order("main", &[("n", "2000"), ("fail", "yes")]).await;
    assert_eq!(history.order("state"), "broken");
}

#[tokio::test]
async fn a_route_can_test_the_orders_id() {
    let server = start().await;
    for (id, end) in [("7.1", "child"), ("71", "usual")] {
        server.submit(id, "<a/>").await;
        assert_eq!(server.wait_until_ended(id).await.order("state"), end);
    }
}
