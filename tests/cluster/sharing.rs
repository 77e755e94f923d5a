//! Any node accepts, runs and reports; limits and duties hold for all together.

use futures_util::future::join_all;
use reqwest::Method;

use crate::support::{Mock, MockReply, envelope, eventually, send, until};
use crate::{Cluster, STATUS, work};

const NO_PROCESSES: &str = r#"<process_classes><process_class max_processes="0"/></process_classes>"#;

#[tokio::test]
async fn a_caller_gets_the_answer_of_a_step_that_another_node_ran() {
    let config = work("", r#"echo "node=$NODE" >> "$SCHEDULER_RETURN_VALUES"; echo ran"#);
    let cluster = Cluster::new(&config);
    let (front, _back) =
        (cluster.node_with("front", &format!("{NO_PROCESSES}{config}")).await, cluster.node("back").await);

    let answer = front.post("/work", envelope("<sos:addOrder/>")).await.expect_status(200);

    assert_eq!(answer.xpath("//sos:param[sos:name = 'node']/sos:value"), "back");
    front.history(&answer.xpath("//sos:order/sos:id")).await.expect_text("ran");
}

#[tokio::test]
async fn a_step_can_be_watched_and_killed_from_another_node() {
    let cluster = Cluster::new(&work(r#"stop_on_error="no""#, "echo under way; sleep 600"));
    let here = cluster.node("here").await;
    let id = here.add_order("work", &[]).await;
    let there = cluster.node("there").await;

    let history = eventually("the log", async || {
        Some(there.history(&id).await).filter(|it| it.text().contains("under way"))
    })
    .await;
    there
        .command(&format!(
            r#"<kill_task job="job" id="{}" immediately="yes"/>"#,
            history.xpath("//history.entry/@id")
        ))
        .await;

    assert_eq!(here.wait_until_ended(&id).await.xpath(STATUS), "failed");
}

#[tokio::test]
async fn a_node_takes_no_work_for_a_job_that_it_does_not_have() {
    let cluster = Cluster::new(&work("", r#"echo "$NODE" >> ran"#));
    let chain_alone = r#"<job_chains><job_chain name="work"><job_chain_node state="only" job="job"/></job_chain></job_chains>"#;
    let without = cluster.node_with("without", chain_alone).await;
    let id = without.add_order("work", &[]).await;
    assert_eq!(without.history(&id).await.xpath(STATUS), "queued");

    let with = cluster.node("with").await;

    assert_eq!(without.wait_until_ended(&id).await.xpath(STATUS), "succeeded");
    assert_eq!(with.read("ran"), "with\n");
}

/// The script fails if it meets another copy of itself.
async fn runs_one_at_a_time(config: impl FnOnce(String) -> String) {
    let cluster = Cluster::new(&config(work(r#"tasks="9""#, "mkdir busy || exit 1; sleep 0.02; rmdir busy")));
    let nodes = [cluster.node("a").await, cluster.node("b").await, cluster.node("c").await];
    let calls = nodes.iter().cycle().take(24).map(|node| node.post("/work", envelope("<sos:addOrder/>")));
    for answer in join_all(calls).await {
        assert_eq!(answer.xpath("//sos:order/sos:status"), "succeeded");
    }
}

#[tokio::test]
async fn tasks_is_a_limit_for_all_nodes_together() {
    runs_one_at_a_time(|config| config.replace(r#"tasks="9""#, r#"tasks="1""#)).await;
}

#[tokio::test]
async fn max_orders_is_a_limit_for_all_nodes_together() {
    runs_one_at_a_time(|config| config.replace("<job_chain name", r#"<job_chain max_orders="1" name"#)).await;
}

#[tokio::test]
async fn a_lock_excludes_the_other_nodes() {
    let lock = r#"<locks><lock name="l"/></locks>"#;
    runs_one_at_a_time(|config| {
        format!("{lock}{}", config.replace("<script", r#"<lock.use lock="l"/><script"#))
    })
    .await;
}

#[tokio::test]
async fn one_key_makes_one_order_whichever_nodes_get_it() {
    let cluster = Cluster::new(&work("", "echo once >> ran"));
    let nodes = [cluster.node("a").await, cluster.node("b").await];
    let call = |node: &crate::support::Server| {
        send(
            node.request(Method::POST, "/work")
                .header("idempotency-key", "k")
                .body(envelope("<sos:addOrder/>")),
        )
    };

    let mut ids: Vec<_> = join_all(nodes.iter().cycle().take(10).map(call))
        .await
        .iter()
        .map(|it| it.xpath("//sos:order/sos:id"))
        .collect();

    ids.dedup();
    assert!(ids.len() == 1 && !ids[0].is_empty(), "{ids:?}");
    assert_eq!(nodes[0].read("ran"), "once\n");
}

#[tokio::test]
async fn a_schedule_starts_once_and_not_once_for_each_node() {
    let job = r#"<jobs><job name="tick" tasks="9"><script language="shell">true</script>
        <run_time><period absolute_repeat="1"/></run_time></job></jobs>"#;
    let cluster = Cluster::new(job);
    let nodes = [cluster.node("a").await, cluster.node("b").await, cluster.node("c").await];

    let mut starts = eventually("four starts", async || {
        Some(nodes[0].command(r#"<show_history job="tick"/>"#).await.xpath_all("//history.entry/@start_time"))
            .filter(|starts| starts.len() >= 4)
    })
    .await;

    let count = starts.len();
    starts.dedup();
    assert_eq!(starts.len(), count, "two starts in one second");
}

#[tokio::test]
async fn one_node_polls_and_another_takes_over_with_its_cursor() {
    let shop =
        Mock::start(|request| match request.target.rsplit('=').next().unwrap().parse::<u32>().unwrap_or(0) {
            after if after < 5 => MockReply::json(format!(r#"{{"id":{}}}"#, after + 1)),
            _ => MockReply::status(204),
        });
    let source = format!(
        r#"<http_order_source interval="1" key=".id" cursor=".id"><http url="{}?after=${{source.cursor}}">
        <header name="node" value="${{env.NODE}}"/></http></http_order_source><job_chain_node "#,
        shop.url("/orders")
    );
    let cluster = Cluster::new(&work("", "echo order >> ran").replace("<job_chain_node ", &source));
    let mut first = cluster.node("first").await;
    shop.wait_for(1).await;
    let second = cluster.node("second").await;
    assert!(shop.wait_for(8).await.iter().all(|request| request.header("node") == "first"));

    first.terminate().await;

    let taken_over = eventually("a poll", async || {
        shop.requests().into_iter().find(|request| request.header("node") == "second")
    })
    .await;
    assert!(taken_over.target.ends_with("after=5"), "{}", taken_over.target);
    until("five orders", async || second.read("ran").lines().count() == 5).await;
}

#[tokio::test]
async fn a_file_makes_one_order_and_each_node_reaches_the_orders_files() {
    let config = r#"
        <jobs>
          <job name="put" order="yes" process_class="put"><script language="shell">echo "$NODE" > "$SCHEDULER_ORDER_DIR/by"</script></job>
          <job name="get" order="yes" process_class="get"><script language="shell">echo "$(cat "$SCHEDULER_ORDER_DIR/by") $NODE" >> @HOME@/ran</script></job>
        </jobs>
        <job_chains><job_chain name="work">
          <file_order_source directory="@HOME@/in" repeat="1"/>
          <job_chain_node state="put" job="put"/><job_chain_node state="get" job="get"/>
          <file_order_sink state="done" remove="yes"/>
        </job_chain></job_chains>"#;
    let only = |class: &str, other: &str| {
        format!(
            r#"<process_classes><process_class name="{class}"/><process_class name="{other}" max_processes="0"/></process_classes>{config}"#
        )
    };
    let cluster = Cluster::new("");
    cluster.setup.folder.write("in/.keep/.keep", "");
    let (a, _b) = (
        cluster.node_with("a", &only("put", "get")).await,
        cluster.node_with("b", &only("get", "put")).await,
    );

    a.write("in/invoice", "1");

    until("the sink", async || !a.path("in/invoice").exists()).await;
    assert_eq!(a.read("ran"), "a b\n");
}
