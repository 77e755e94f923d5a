//! Children through failures, retries, cancellations, crashes and pruning.

use crate::scene::{WORK, chain, config, job, list, script, splitting};
use crate::support::{History, Server, Setup, until};

const CONCURRENT: &str = r#"mode="concurrent""#;

#[tokio::test]
async fn a_sequential_split_stops_at_a_failure_and_a_retry_goes_on_from_there() {
    let server = Server::start(&splitting("", script("work", WORK))).await;
    server.write("bad.p.2", "");
    server.process(&list(3)).await.failed_with("Order p.2 failed");
    assert_eq!(server.ran(), ["p.1", "p.2"]);

    server.remove("bad.p.2");
    server.tell("retry_order", "").await;
    assert_eq!(
        server.wait_until_ended("p").await.succeeded().in_payload("results/result/i"),
        ["1", "2", "3"]
    );
    assert_eq!(server.ran(), ["p.1", "p.2", "p.2", "p.3"]);
}

#[tokio::test]
async fn a_retry_of_a_concurrent_split_runs_only_the_children_that_failed() {
    let server = Server::start(&splitting(r#"mode="concurrent" limit="2""#, script("work", WORK))).await;
    ["bad.p.1", "bad.p.2", "bad.p.4"].iter().for_each(|file| server.write(file, ""));
    server.process(&list(4)).await.failed_with("2 more did not succeed");

    ["bad.p.1", "bad.p.2"].iter().for_each(|file| server.remove(file));
    server.tell("retry_order", "").await;
    server.wait_until_ended("p").await.failed_with("Order p.4 failed");
    server.remove("bad.p.4");
    server.tell("retry_order", "").await;
    assert_eq!(
        server.wait_until_ended("p").await.succeeded().in_payload("results/result/i"),
        ["1", "2", "3", "4"]
    );
    assert_eq!(server.ran_sorted(), ["p.1", "p.1", "p.2", "p.2", "p.3", "p.4", "p.4", "p.4"]);
}

fn on_error(handling: &str) -> String {
    let node = r#"job="split" error_state="broken""#;
    splitting(CONCURRENT, script("work", WORK)).replace(node, &format!(r#"{node} on_error="{handling}""#))
}

#[tokio::test]
async fn a_parent_that_was_suspended_by_a_failure_does_not_make_its_children_again() {
    let server = Server::start(&on_error("suspend")).await;
    server.write("bad.p.2", "");
    server.submit("p", &list(2)).await;
    server.wait_for_status("p", &["suspended"]).await;

    server.remove("bad.p.2");
    server.tell("modify_order", r#"suspended="no""#).await;
    server.wait_until_ended("p").await.succeeded();
    assert_eq!(server.ran_sorted(), ["p.1", "p.2", "p.2"]);
}

#[tokio::test]
async fn each_setback_of_a_parent_repeats_only_the_failed_child() {
    let setbacks = r#"<delay_order_after_setback setback_count="1" delay="0"/>
        <delay_order_after_setback setback_count="2" is_maximum="yes"/><split "#;
    let server = Server::start(&on_error("setback").replace("<split ", setbacks)).await;
    server.write("bad.p.2", "");
    server.process(&list(2)).await.failed_with("Order p.2 failed");
    assert_eq!(server.ran_sorted(), ["p.1", "p.2", "p.2", "p.2"]);
}

#[tokio::test]
async fn children_still_get_their_parents_secrets_after_it_was_suspended() {
    let hide = job("hide", r#"<set><param name="pin" value="open-sesame" secret="yes"/></set>"#);
    let split = job("split", r#"<split xpath="/list/*" job_chain="parts"/>"#);
    let work = script("work", &format!(r#"echo "$SCHEDULER_PARAM_PIN" >> pins; {WORK}"#));
    let main =
        chain("main", &["hide", "split"]).replace(r#"job="split""#, r#"job="split" on_error="suspend""#);
    let server = Server::start(&config(&[hide, split, work], &[main, chain("parts", &["work"])])).await;
    server.write("bad.p.1", "");
    server.submit("p", &list(2)).await;
    server.wait_for_status("p", &["suspended"]).await;

    server.remove("bad.p.1");
    server.tell("modify_order", r#"suspended="no""#).await;
    server.wait_until_ended("p").await.succeeded();
    assert_eq!(server.read("pins"), "open-sesame\n".repeat(3));
}

#[tokio::test]
async fn cancelling_a_parent_cancels_its_descendants_and_a_retry_brings_them_back() {
    let outer = job("outer", r#"<split xpath="/*/list" job_chain="middle"/>"#);
    let inner = job("inner", r#"<split xpath="/list/*" job_chain="parts" mode="concurrent"/>"#);
    let chains = [chain("main", &["outer"]), chain("middle", &["inner"]), chain("parts", &["work"])];
    let server = Server::start(&config(&[outer, inner, script("work", WORK)], &chains)).await;
    server.write("hold.p.1.2", "");
    server.submit("p", &format!("<lists>{}{}</lists>", list(2), list(1))).await;
    server.wait_until_ended("p.1.1").await;
    server.wait_for_runs(2).await;

    server.tell("cancel_order", "").await;
    for id in ["p", "p.1", "p.1.2"] {
        assert_eq!(server.wait_until_ended(id).await.order("status"), "cancelled", "{id}");
    }
    assert_eq!(server.status("p.2").await, "");

    server.remove("hold.p.1.2");
    server.tell("retry_order", "").await;
    assert_eq!(server.wait_until_ended("p").await.succeeded().in_payload("/i"), ["1", "2", "1"]);
    assert_eq!(server.ran_sorted(), ["p.1.1", "p.1.2", "p.1.2", "p.2.1"]);
}

#[tokio::test]
async fn a_second_split_counts_on_and_is_cancelled_apart_from_the_first() {
    let loose = job("loose", r#"<split xpath="/list/*" job_chain="parts" wait="no"/>"#);
    let awaited = job("awaited", r#"<split xpath="/list/*" job_chain="parts"/>"#);
    let chains = [chain("main", &["loose", "awaited"]), chain("parts", &["work"])];
    let server = Server::start(&config(&[loose, awaited, script("work", WORK)], &chains)).await;
    (1..=4).for_each(|number| server.write(&format!("hold.p.{number}"), ""));
    server.submit("p", &list(2)).await;
    server.wait_for_runs(2).await;
    // The two splits' children now come in turns.
    for (number, runs) in [(1, 3), (3, 4)] {
        server.remove(&format!("hold.p.{number}"));
        server.wait_for_runs(runs).await;
    }

    server.tell("cancel_order", "").await;
    assert_eq!(server.wait_until_ended("p.4").await.order("status"), "cancelled");
    server.remove("hold.p.2");
    server.wait_until_ended("p.2").await.succeeded();
    server.remove("hold.p.4");
    server.tell("retry_order", "").await;
    assert_eq!(
        server.wait_until_ended("p").await.succeeded().in_payload("results/result/@order"),
        ["p.3", "p.4"]
    );
}

#[tokio::test]
async fn crashes_neither_lose_nor_double_a_child() {
    const COUNT: usize = 900;
    let mut random = fastrand::Rng::with_seed(6);
    for mode in ["", CONCURRENT] {
        let mut server = Server::start(&splitting(mode, job("work", "<set/>"))).await;
        server.submit("p", &list(COUNT)).await;
        server.crash(6, 60, &mut random).await;

        let parent = server.wait_until_ended("p").await.succeeded();
        assert_eq!(parent.xpath("count(//results/result)"), COUNT.to_string());
        assert_eq!(
            parent.xpath("count(//result[i != position() or @order != concat('p.', position())])"),
            "0"
        );
        let steps = server.command(r#"<show_history job="work" prev="all"/>"#).await;
        assert_eq!(steps.xpath("count(//history.entry)"), COUNT.to_string());
    }
}

#[tokio::test]
async fn a_child_is_pruned_only_after_its_parent() {
    let config = format!(r#"<history keep_days="0"/>{}"#, splitting(CONCURRENT, script("work", WORK)));
    let server = Server::start(&config).await;
    server.write("hold.p.2", "");
    server.submit("p", &list(2)).await;
    server.wait_until_ended("p.1").await;
    server.submit("witness", "<list/>").await;
    until("a pass of pruning", async || server.status("witness").await.is_empty()).await;
    assert_eq!(server.status("p.1").await, "succeeded");

    server.remove("hold.p.2");
    for id in ["p", "p.1", "p.2"] {
        until("the family to be pruned", async || server.status(id).await.is_empty()).await;
    }
}

#[tokio::test]
async fn pruning_leaves_the_children_that_are_still_to_be_made() {
    let config = format!(r#"<history keep_days="0"/>{}"#, splitting(r#"wait="no""#, script("work", WORK)));
    let server = Server::start(&config).await;
    server.write("hold", "");
    server.process(&list(3)).await.succeeded();
    server.submit("witness", "<list/>").await;
    until("a pass of pruning", async || server.status("witness").await.is_empty()).await;

    server.remove("hold");
    server.wait_for_runs(3).await;
    until("the parent to be pruned", async || server.status("p").await.is_empty()).await;
}

fn rows_in(server: &Server, table: &str) -> i64 {
    let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

#[tokio::test]
async fn pruning_leaves_nothing_of_a_split_that_found_no_items() {
    let config = format!(r#"<history keep_days="0"/>{}"#, splitting("", script("work", WORK)));
    let server = Setup::new(&config).on_sqlite().start().await;
    server.post("/main", "<list/>").await.expect_status(200);
    until("the order to be pruned", async || rows_in(&server, "orders") == 0).await;
    assert_eq!(rows_in(&server, "families"), 0);
}

#[tokio::test]
async fn items_that_hold_a_secret_are_erased_when_their_parent_ends() {
    let server = Setup::new(&splitting("", script("work", WORK))).on_sqlite().start().await;
    server.write("bad.p.1", "");
    let cargo = r#"<params><param name="pin" value="open-sesame" secret="yes"/></params>
        <xml_payload><list><i>1</i><i>open-sesame</i></list></xml_payload>"#;
    server.command(&format!(r#"<add_order job_chain="main" id="p">{cargo}</add_order>"#)).await;
    server.wait_for_status("p", &["failed"]).await;
    assert_eq!(rows_in(&server, "items"), 0);
}

#[tokio::test]
async fn a_split_goes_on_when_its_children_s_chain_is_back() {
    let whole = splitting("", script("work", WORK));
    let server = Server::start(&whole).await;
    server.write("hold", "");
    server.submit("p", &list(2)).await;
    server.wait_for_runs(1).await;
    server.configure(&whole.replace(&chain("parts", &["work"]), ""));
    server.command("<check_folders/>").await;
    server.remove("hold");
    server.wait_until_ended("p.1").await;
    assert_eq!(server.status("p.2").await, "");

    server.configure(&whole);
    server.wait_for_status("p", &["succeeded"]).await;
}
