//! Small jobs and chains, and ways to watch them. Scripts run in the gateway's folder.

use crate::support::{Answer, Server, Setup, eventually, until};

/// Adds a line to the file `ran`: the order's id, or else the job's name.
pub const NOTE: &str = r#"echo "${SCHEDULER_ORDER_ID:-$SCHEDULER_JOB_NAME}" >> ran"#;
/// As [`NOTE`], and then waits for the file `go`.
pub const HOLD: &str = r#"echo "${SCHEDULER_ORDER_ID:-$SCHEDULER_JOB_NAME}" >> ran
                          until [ -e go ]; do sleep 0.02; done"#;
/// As [`NOTE`], and then fails with 3 unless the file `fixed` exists.
pub const FAIL: &str = r#"echo "${SCHEDULER_ORDER_ID:-$SCHEDULER_JOB_NAME}" >> ran; [ -e fixed ] || exit 3"#;

pub const ORDER: &str = "/spooler/answer/history/order";

/// A configuration in the hot folder.
pub struct Scene(pub Setup);

impl Default for Scene {
    fn default() -> Self {
        Self::with("")
    }
}

impl Scene {
    /// `settings` stand in `<config>`.
    pub fn with(settings: &str) -> Self {
        Self(Setup::new(settings)).file("bystander.job.xml", "<job><set/></job>")
    }

    pub fn file(self, name: &str, xml: &str) -> Self {
        Self(self.0.file(&format!("live/{name}"), xml))
    }

    pub fn job(self, name: &str, attributes: &str, script: &str) -> Self {
        self.job_with(name, attributes, script, "")
    }

    pub fn job_with(self, name: &str, attributes: &str, script: &str, children: &str) -> Self {
        let script = format!(r#"<script language="shell"><![CDATA[{script}]]></script>"#);
        self.file(&format!("{name}.job.xml"), &format!("<job {attributes}>{script}{children}</job>"))
    }

    /// The nodes are followed by the end nodes `done` and `broken`.
    pub fn chain(self, name: &str, attributes: &str, nodes: &str) -> Self {
        let ends = r#"<job_chain_node state="done"/><job_chain_node state="broken"/>"#;
        self.file(
            &format!("{name}.job_chain.xml"),
            &format!("<job_chain {attributes}>{nodes}{ends}</job_chain>"),
        )
    }

    /// The chain `c`, whose node `work` runs the job `j`.
    pub fn one_node(self, node_attributes: &str) -> Self {
        let node =
            format!(r#"<job_chain_node state="work" job="j" error_state="broken" {node_attributes}/>"#);
        self.chain("c", "", &node)
    }

    /// [`Self::one_node`] with this script.
    pub fn simple(script: &str) -> Self {
        Self::default().job("j", r#"order="yes" stop_on_error="no""#, script).one_node("")
    }

    pub async fn start(self) -> Server {
        self.0.start().await
    }
}

impl Server {
    /// To the chain `c`.
    pub async fn add(&self, id: &str, attributes: &str) -> Answer {
        self.command(&format!(r#"<add_order job_chain="c" id="{id}" {attributes}/>"#)).await
    }

    /// In the chain `c`.
    pub async fn modify(&self, id: &str, attributes: &str) {
        self.command(&format!(r#"<modify_order job_chain="c" order="{id}" {attributes}/>"#)).await;
    }

    pub async fn tell_job(&self, job: &str, cmd: &str) -> Answer {
        self.command(&format!(r#"<modify_job job="{job}" cmd="{cmd}"/>"#)).await
    }

    /// Returns the task's id.
    pub async fn start_job(&self, job: &str, attributes: &str) -> String {
        let answer = self.command(&format!(r#"<start_job job="{job}" {attributes}/>"#)).await;
        answer.xpath("/spooler/answer/ok/task/@id")
    }

    pub async fn wait_for_task(&self, id: &str) -> Answer {
        self.wait_for(&format!(r#"<show_task id="{id}" what="log"/>"#), "task[@state='closed']").await
    }

    /// Repeats a command until its `<answer>` has what the XPath selects.
    pub async fn wait_for(&self, command: &str, selection: &str) -> Answer {
        eventually(&format!("{selection} from {command}"), async || {
            let answer = self.try_command(command).await;
            (answer.xpath(&format!("boolean(/spooler/answer/{selection})")) == "true").then_some(answer)
        })
        .await
    }

    pub async fn job_state(&self, job: &str) -> String {
        self.command(&format!(r#"<show_job job="{job}"/>"#)).await.xpath("/spooler/answer/job/@state")
    }

    /// The order's status and state, as in `queued at work`.
    pub async fn standing(&self, id: &str) -> String {
        self.history(id).await.standing()
    }

    /// The lines of the file `ran`.
    pub fn ran(&self) -> Vec<String> {
        self.read("ran").lines().map(str::to_owned).collect()
    }

    pub async fn wait_for_runs(&self, count: usize) -> Vec<String> {
        until(&format!("{count} runs"), async || self.ran().len() >= count).await;
        self.ran()
    }

    /// When it returns, the gateway has begun all that it could have begun before.
    pub async fn settle(&self) {
        self.wait_for_task(&self.start_job("bystander", "").await).await;
    }

    pub async fn error_code(&self, command: &str) -> String {
        self.try_command(command).await.expect_status(200).xpath("/spooler/answer/ERROR/@code")
    }
}

impl Answer {
    pub fn standing(&self) -> String {
        self.xpath(&format!("concat({ORDER}/@status, ' at ', {ORDER}/@state)"))
    }

    /// The states of an order's steps.
    pub fn steps(&self) -> Vec<String> {
        self.xpath_all(&format!("{ORDER}/history.entry/@state"))
    }

    pub fn param(&self, name: &str) -> String {
        self.xpath(&format!("//order/payload/params/param[@name='{name}']/@value"))
    }

    pub fn time(&self, attribute: &str) -> jiff::Timestamp {
        self.xpath(attribute).parse().unwrap_or_else(|_| panic!("no time at {attribute}: {}", self.text()))
    }
}
