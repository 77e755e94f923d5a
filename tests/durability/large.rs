//! Large bodies lie apart from their orders, in pieces.

use serde_json::json;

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

fn large_text(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..700_000).map(|_| rng.alphanumeric()).collect()
}

/// Returns the text that the second step must see.
async fn add_large_order(server: &Server, attributes: &str) -> String {
    let text = large_text(3);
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

fn bytes_in_pieces(server: &Server) -> usize {
    let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    store.query_row("SELECT total(length(bytes)) FROM pieces", [], |row| row.get::<_, f64>(0)).unwrap()
        as usize
}

#[tokio::test]
async fn the_pieces_of_replaced_refused_and_pruned_bodies_are_deleted() {
    let server = Setup::new(&config(r#"<history keep_days="0"/>"#)).on_sqlite().start().await;
    let payload = add_large_order(&server, "").await;
    server.wait_for_file("measuring").await;
    add_large_order(&server, r#"replace="no""#).await;
    until("only the present payload to be left", async || bytes_in_pieces(&server) == payload.len()).await;

    server.write("go", "");
    until("nothing to be left", async || bytes_in_pieces(&server) == 0).await;
}

/// `echo` logs the parameter `Scan`, and doubles `note`. The order is then suspended before it reports its payload.
const RECORDING: &str = r#"
    <jobs>
      <job name="echo" order="yes"><script language="shell">
        cat "$SCHEDULER_PARAMFILE_SCAN"
        { printf note=; cat "$SCHEDULER_PARAMFILE_NOTE" "$SCHEDULER_PARAMFILE_NOTE"; } > "$SCHEDULER_RETURN_VALUES"
      </script></job>
      <job name="report" order="yes"><extract name="whole" xpath="string(/)" to="report"/></job>
    </jobs>
    <job_chains><job_chain name="c">
      <job_chain_node state="echo" job="echo"/>
      <job_chain_node state="report" job="report" suspend="yes"/>
      <job_chain_node state="last" job="report" suspend="yes"/>
    </job_chain></job_chains>"#;

/// Returns `Scan`, `note` and the payload's text, once the order has made its first report.
async fn record_large_values(server: &mut Server, secret: &str) -> [String; 3] {
    let [scan, note, text] = [4, 5, 6].map(large_text);
    let order = format!(
        r#"<add_order job_chain="c" id="o"><params>
             <param name="Scan" value="{scan}ö"/><param name="small" value="7"/><param name="note" value="{note}"/>
             <param name="key" value="{secret}" secret="yes"/>
           </params><xml_payload><t>{text}</t></xml_payload></add_order>"#
    );
    server.command(&order).await;
    server.wait_for_status("o", &["suspended"]).await;
    server.restart().await;
    resume(server).await;
    until("the report", async || server.history("o").await.xpath("//order/@state") == "last").await;
    [scan + "ö", note.repeat(2), text]
}

async fn resume(server: &Server) {
    server.command(r#"<modify_order job_chain="c" order="o" suspended="no"/>"#).await;
}

#[tokio::test]
async fn large_parameters_logs_and_reports_come_through_a_crash_whole() {
    let mut server = Server::start(RECORDING).await;
    let [scan, note, text] = record_large_values(&mut server, "").await;

    let order = server.get("/api/orders/o").await.json();
    assert!(order["params"] == json!({"Scan": scan, "small": "7", "note": note, "key": "***"}));
    assert!(server.get("/api/orders/o/log").await.text().contains(&scan));
    let report = &order["reports"][0];
    let content = server.get(&format!("/api/orders/o/reports/{}/whole", report["task"])).await.text();
    assert!(content.trim() == text && report["size"] == content.len());
    for (condition, found) in [("scan", 1), ("small=7", 1), ("scan=", 0)] {
        let page = server.get(&format!("/api/orders?param={condition}")).await.json();
        assert_eq!(page["items"].as_array().unwrap().len(), found, "{condition}");
    }
}

#[tokio::test]
async fn a_secret_is_erased_from_a_large_parameter() {
    let (mut server, secret) = (Setup::new(RECORDING).on_sqlite().start().await, &large_text(4)[100..130]);
    let [scan, ..] = record_large_values(&mut server, secret).await;
    resume(&server).await;
    assert!(server.wait_until_ended("o").await.text().contains(&scan.replace(secret, "***")));

    let store = rusqlite::Connection::open(server.path("data/jobgate.db")).unwrap();
    let holding = "SELECT 1 FROM pieces WHERE instr(bytes, CAST(?1 AS BLOB))";
    until("the secret to be gone", async || !store.prepare(holding).unwrap().exists([secret]).unwrap()).await;
}

#[tokio::test]
async fn large_parameters_logs_and_reports_are_stored_once_and_go_with_their_order() {
    let mut server = Setup::new(&format!(r#"<history keep_days="0"/>{RECORDING}"#)).on_sqlite().start().await;
    let [scan, note, text] = record_large_values(&mut server, "").await;
    // The log repeats `Scan`, and the report the payload.
    let expected = 2 * scan.len() + note.len() + 2 * text.len();
    until("each to be there once", async || bytes_in_pieces(&server).abs_diff(expected) < 1000).await;

    resume(&server).await;
    until("nothing to be left", async || bytes_in_pieces(&server) == 0).await;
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
