//! What becomes of a node's work when the node dies, freezes or is restarted.

use std::path::Path;

use futures_util::future::join_all;
use nix::sys::signal::Signal;

use crate::support::{Server, envelope, until};
use crate::{Cluster, STATUS, work};

/// Hangs at the node `old`, and succeeds at any other.
const HANGS_AT_OLD: &str = r#"echo "node=$NODE" >> "$SCHEDULER_RETURN_VALUES"
    if [ "$NODE" = old ]; then echo $$ > pid; until [ -e go ]; do sleep 0.05; done; fi"#;

/// Returns the node `old`, and the id of the order whose script hangs there.
async fn hanging_at_old() -> (Cluster, Server, String) {
    let cluster = Cluster::new(&work("", HANGS_AT_OLD));
    let old = cluster.node("old").await;
    let id = old.add_order("work", &[]).await;
    old.wait_for_file("pid").await;
    (cluster, old, id)
}

fn is_script_alive(old: &Server) -> bool {
    let status = std::fs::read_to_string(Path::new("/proc").join(old.read("pid").trim()).join("status"));
    status.is_ok_and(|status| !status.contains("(zombie)"))
}

#[tokio::test]
async fn a_dead_nodes_order_resumes_elsewhere() {
    let (cluster, mut old, id) = hanging_at_old().await;
    let new = cluster.node("new").await;

    old.kill();

    let history = new.wait_until_ended(&id).await;
    assert_eq!(
        (history.xpath(STATUS), history.xpath("//param[@name = 'node']/@value")),
        ("succeeded".into(), "new".into())
    );
}

#[tokio::test]
async fn a_frozen_nodes_script_is_killed_before_its_step_runs_elsewhere() {
    let (cluster, mut old, id) = hanging_at_old().await;
    let new = cluster.node("new").await;

    old.signal(Signal::SIGSTOP);
    new.wait_for_status(&id, &["succeeded"]).await;

    assert!(!is_script_alive(&old));
    old.signal(Signal::SIGCONT);
    old.write("go", "");
    drop(new);
    assert_eq!(old.run_order("work", &[]).await.xpath("//param[@name = 'node']/@value"), "old");
}

#[tokio::test]
async fn the_late_result_of_a_frozen_node_does_not_count() {
    let (cluster, mut old, id) = hanging_at_old().await;
    let new = cluster.node("new").await;

    old.signal(Signal::SIGSTOP);
    old.write("go", "");
    until("the script to succeed", async || !is_script_alive(&old)).await;
    new.wait_for_status(&id, &["succeeded"]).await;
    old.signal(Signal::SIGCONT);
    old.run_order("work", &[]).await;

    let history = old.history(&id).await;
    assert_eq!(history.xpath("//param[@name = 'node']/@value"), "new");
    assert_eq!(history.xpath_all("//history.entry/@error"), ["1", "0"]);
}

#[tokio::test]
async fn nodes_can_be_restarted_one_by_one_with_no_step_cut_off() {
    let cluster = Cluster::new(&work(r#"tasks="4""#, "sleep 0.05"));
    let mut nodes = [cluster.node("a").await, cluster.node("b").await, cluster.node("c").await];
    let mut ids = Vec::new();
    for turn in 0..nodes.len() {
        ids.extend(join_all((0..20).map(|_| nodes[turn].add_order("work", &[]))).await);
        let [node, other] = nodes.get_disjoint_mut([turn, (turn + 1) % 3]).unwrap();
        let (answer, exit) = tokio::join!(other.post("/work", envelope("<sos:addOrder/>")), node.terminate());
        assert!(exit.success() && answer.status == 200);
        node.restart().await;
    }
    for id in ids {
        assert_eq!(nodes[0].wait_until_ended(&id).await.xpath_all("//history.entry/@error"), ["0"]);
    }
}
