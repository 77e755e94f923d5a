//! Large bodies lie apart from their orders, in pieces.

use crate::STATUS;
use crate::support::{Server, Setup, until};

/// `grow` doubles the payload. `measure` waits for the file `go`, and then copies the payload to `seen`.
fn config(more: &str) -> String {
    format!(
        r#"{more}<http_server><web_service name="large" url_path="/large" job_chain="large"/></http_server>
        <jobs>
          <job name="grow" order="yes"><script language="shell">
            cat "$SCHEDULER_PAYLOAD" "$SCHEDULER_PAYLOAD" | tr -d '&lt;/>' > "$SCHEDULER_RETURN_PAYLOAD"
          </script></job>
          <job name="measure" order="yes"><script language="shell">
            echo began > @HOME@/measuring
            until [ -e @HOME@/go ]; do sleep 0.02; done
            cp "$SCHEDULER_PAYLOAD" @HOME@/seen
          </script></job>
        </jobs>
        <job_chains><job_chain name="large">
          <job_chain_node state="grow" job="grow"/><job_chain_node state="measure" job="measure"/>
        </job_chain></job_chains>"#
    )
}

/// Returns the text that the second step must see.
async fn add_large_order(server: &Server, attributes: &str) -> String {
    let mut rng = fastrand::Rng::with_seed(3);
    let text: String = (0..700_000).map(|_| rng.alphanumeric()).collect();
    let order = format!(
        r#"<add_order job_chain="large" id="o" {attributes}><xml_payload><t>{text}</t></xml_payload></add_order>"#
    );
    server.try_command(&order).await;
    format!("t{text}t").repeat(2)
}

#[tokio::test]
async fn a_large_payload_comes_through_steps_and_a_crash_whole() {
    let mut server = Server::start(&config("")).await;
    let expected = add_large_order(&server, "").await;
    server.wait_for_file("measuring").await;

    server.restart().await;
    server.write("go", "");

    let history = server.wait_until_ended("o").await;
    assert_eq!(history.xpath(STATUS), "succeeded");
    assert!(server.read("seen") == expected && history.text().contains(&expected));
}

#[tokio::test]
async fn the_pieces_of_replaced_refused_and_pruned_bodies_are_deleted() {
    let server = Setup::new(&config(r#"<history keep_days="0"/>"#)).on_sqlite().start().await;
    let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    let stored = || {
        store.query_row("SELECT total(length(bytes)) FROM pieces", [], |row| row.get::<_, f64>(0)).unwrap()
            as usize
    };

    let payload = add_large_order(&server, "").await;
    server.wait_for_file("measuring").await;
    add_large_order(&server, r#"replace="no""#).await;
    until("only the present payload to be left", async || stored() == payload.len()).await;

    server.write("go", "");
    until("nothing to be left", async || stored() == 0).await;
}

const SPLITTING: &str = r#"
    <jobs>
      <job name="split" order="yes"><split xpath="/list/i" job_chain="parts" mode="concurrent"/></job>
      <job name="work" order="yes"><set/></job>
    </jobs>
    <job_chains>
      <job_chain name="main"><job_chain_node state="split" job="split"/></job_chain>
      <job_chain name="parts"><job_chain_node state="work" job="work"/></job_chain>
    </job_chains>"#;

async fn add_large_list(server: &Server) {
    let items: String = (1..=300).map(|number| format!("<i n='{number}'>{}</i>", "x".repeat(6000))).collect();
    let payload = format!("<xml_payload><list>{items}</list></xml_payload>");
    server.command(&format!(r#"<add_order job_chain="main" id="o">{payload}</add_order>"#)).await;
}

#[tokio::test]
async fn the_items_of_a_large_split_all_become_children_in_order() {
    let server = Server::start(SPLITTING).await;
    add_large_list(&server).await;

    let history = server.wait_until_ended("o").await;
    assert_eq!(history.xpath("count(//result[i/@n = position() and string-length(i) = 6000])"), "300");
}

#[tokio::test]
async fn items_that_a_crash_left_half_written_are_deleted() {
    let mut server = Setup::new(SPLITTING).on_sqlite().start().await;
    let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    // As a node leaves them that has died.
    let half_written = "INSERT INTO loose_bodies VALUES (-5, (SELECT id FROM nodes), NULL);
        INSERT INTO items VALUES (-5, 1, '[[{}, 0]]', x'')";
    store.execute_batch(half_written).unwrap();

    server.restart().await;
    add_large_list(&server).await;
    assert_eq!(server.wait_until_ended("o").await.xpath(STATUS), "succeeded");

    let left = "SELECT (SELECT count(*) FROM items) + (SELECT count(*) FROM loose_bodies)";
    until("no item to be left", async || store.query_row(left, [], |row| row.get::<_, i64>(0)).unwrap() == 0)
        .await;
}
