//! The promises about orders, under crashes and shutdowns, and what is done with a store.

#[path = "../support/postgres.rs"]
pub mod postgres;
#[path = "../support/mod.rs"]
pub mod support;

mod crashes;
mod large;
mod stores;

/// The chain `held` has the steps `first` and `second`. Each notes its start in `starts`, and `second` then
/// waits for the file `go`. The chain `quick` has one empty step, and the service `/quick` adds to it.
fn config(job_attributes: &str, more: &str) -> String {
    format!(
        r#"{more}
        <http_server>
          <web_service name="quick" url_path="/quick"><params><param name="jobchain" value="quick"/></params></web_service>
          <web_service name="held" url_path="/held" job_chain="held"/>
        </http_server>
        <jobs>
          <job name="empty" order="yes"><set/></job>
          <job name="note" order="yes" {job_attributes}><script language="shell">
            echo "$SCHEDULER_ORDER_STATE" >> @HOME@/starts
            echo "began $SCHEDULER_ORDER_STATE"
            [ "$SCHEDULER_ORDER_STATE" = first ] || until [ -e @HOME@/go ]; do sleep 0.02; done
          </script></job>
        </jobs>
        <job_chains>
          <job_chain name="quick"><job_chain_node state="only" job="empty"/></job_chain>
          <job_chain name="held">
            <job_chain_node state="first" job="note"/><job_chain_node state="second" job="note"/>
            <job_chain_node.end state="done"/>
          </job_chain>
        </job_chains>"#
    )
}

async fn wait_for_starts(server: &support::Server, count: usize) {
    support::until("a step to start", async || server.read("starts").lines().count() >= count).await;
}

const STATUS: &str = "/spooler/answer/history/order/@status";
