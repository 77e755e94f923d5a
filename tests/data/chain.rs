//! A chain whose jobs get a payload of the test's choice.

use std::ops::Deref;

use crate::support::{Answer, Mock, MockReply, Server, Setup};

/// The chain `c`, with a job for each of these actions.
pub fn chain_of(actions: &[&str]) -> String {
    let (mut jobs, mut nodes) = (String::new(), String::new());
    for (number, action) in actions.iter().enumerate() {
        let next = if number + 1 == actions.len() { "done".into() } else { format!("s{}", number + 1) };
        jobs += &format!(r#"<job name="j{number}" order="yes">{action}</job>"#);
        nodes += &format!(
            r#"<job_chain_node state="s{number}" job="j{number}" next_state="{next}" error_state="broken"/>"#
        );
    }
    let ends = r#"<job_chain_node state="done"/><job_chain_node state="broken"/>"#;
    format!(r#"<jobs>{jobs}</jobs><job_chains><job_chain name="c">{nodes}{ends}</job_chain></job_chains>"#)
}

/// Leaves the payload in the file `payload`.
pub const SAVE_PAYLOAD: &str = r#"<script language="shell">cp "$SCHEDULER_PAYLOAD" @HOME@/payload</script>"#;

pub struct Fed {
    pub server: Server,
    _source: Mock,
}

impl Fed {
    pub async fn start(payload: MockReply, actions: &[&str]) -> Self {
        Self::start_with(payload, actions, |config| Setup::new(&config)).await
    }

    pub async fn start_with(
        payload: MockReply,
        actions: &[&str],
        setup: impl FnOnce(String) -> Setup,
    ) -> Self {
        let source = Mock::start(move |_| payload.clone());
        let fetch = format!(r#"<http url="{}" report="yes"/>"#, source.url("/"));
        let config = chain_of(&[&[fetch.as_str()], actions].concat());
        Self { server: setup(config).start().await, _source: source }
    }

    pub async fn run(&self, params: &[(&str, &str)]) -> Ended {
        Ended(self.server.run_order("c", params).await)
    }
}

/// The history of an order that has ended.
pub struct Ended(pub Answer);

impl Ended {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.xpath("//history/order/@status"), "succeeded", "{}", self.text());
        self
    }

    #[track_caller]
    pub fn failed_with(self, cause: &str) -> Self {
        assert_eq!(self.xpath("//history/order/@status"), "failed", "{}", self.text());
        assert!(self.text().contains(cause), "`{cause}` is not in: {}", self.text());
        self
    }

    #[track_caller]
    pub fn param(&self, name: &str) -> Option<String> {
        self.xpath_all(&format!("//history/order//params/param[@name='{name}']/@value")).into_iter().next()
    }

    #[track_caller]
    pub fn expect_params(&self, expected: &[(&str, &str)]) {
        for (name, value) in expected {
            assert_eq!(self.param(name).as_deref(), Some(*value), "{name}");
        }
    }
}

impl Deref for Ended {
    type Target = Answer;

    fn deref(&self) -> &Answer {
        &self.0
    }
}
