//! Outgoing calls, made by the real binary to mock services.

#[path = "../support/mod.rs"]
pub mod support;

mod auth;
mod check;
mod deliveries;
mod download;
mod hosts;
mod js7;
mod notifications;
mod polling;
mod requests;
mod responses;
mod retries;

use support::{Answer, History, Mock, MockReply, Server};

/// A chain `call` of one job, with `extra` inside the chain.
fn chain_with(job: &str, extra: &str) -> String {
    format!(
        r#"<jobs><job name="call" order="yes">{job}</job></jobs>
           <job_chains><job_chain name="call">{extra}
             <job_chain_node state="call" job="call" next_state="done" error_state="error"/>
             <job_chain_node.end state="done"/><job_chain_node.end state="error"/>
           </job_chain></job_chains>"#
    )
}

/// A gateway whose chain `call` runs this job, in which `MOCK` stands for the mock's address.
async fn gateway(mock: &Mock, job: &str) -> Server {
    Server::start(&chain_with(job, "").replace("MOCK", &mock.base_url)).await
}

/// Runs one order through such a gateway.
async fn run(mock: &Mock, job: &str, params: &[(&str, &str)]) -> Answer {
    gateway(mock, job).await.run_order("call", params).await
}

fn ok() -> Mock {
    Mock::replying([MockReply::status(200)])
}

fn redirect(status: u16, location: &str) -> MockReply {
    MockReply::status(status).header("location", location)
}

fn authority(mock: &Mock) -> &str {
    mock.base_url.trim_start_matches("http://")
}
