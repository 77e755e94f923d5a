//! Pieces of configuration, and ways to start and watch orders.

use crate::support::{Answer, History, Server, until};

pub const ORDER: &str = "/spooler/answer/history/order";
pub const PAYLOAD: &str = "/spooler/answer/history/order/xml_payload";

/// Adds the order's id to the file `ran`, waits while `hold.ID` or `hold` exists, and fails if `bad.ID` does.
pub const WORK: &str = r#"id=$SCHEDULER_ORDER_ID; echo "$id" >> ran
    while [ -e hold ] || [ -e "hold.$id" ]; do sleep 0.02; done
    [ ! -e "bad.$id" ]"#;

pub fn job(name: &str, action: &str) -> String {
    format!(r#"<job name="{name}" order="yes">{action}</job>"#)
}

pub fn script(name: &str, text: &str) -> String {
    let script = format!(r#"<script language="shell"><![CDATA[{text}]]></script>"#);
    format!(r#"<job name="{name}" order="yes" tasks="8" stop_on_error="no">{script}</job>"#)
}

/// A node for each job, named after it.
pub fn chain(name: &str, jobs: &[&str]) -> String {
    let node = |job: &&str| format!(r#"<job_chain_node state="{job}" job="{job}" error_state="broken"/>"#);
    let nodes: String = jobs.iter().map(node).collect();
    format!(
        r#"<job_chain name="{name}">{nodes}<job_chain_node state="done"/><job_chain_node state="broken"/></job_chain>"#
    )
}

/// The chain `main` also has the synchronous service `/main`.
pub fn config(jobs: &[String], chains: &[String]) -> String {
    let service =
        r#"<http_server><web_service name="main" url_path="/main" job_chain="main"/></http_server>"#;
    format!("{service}<jobs>{}</jobs><job_chains>{}</job_chains>", jobs.concat(), chains.concat())
}

/// `main` splits by `/list/*` into the chain `parts`, whose one job is `work`.
pub fn splitting(attributes: &str, work: String) -> String {
    let split = job("split", &format!(r#"<split xpath="/list/*" job_chain="parts" {attributes}/>"#));
    config(&[split, work], &[chain("main", &["split"]), chain("parts", &["work"])])
}

pub fn list(count: usize) -> String {
    format!("<list>{}</list>", (1..=count).map(|number| format!("<i>{number}</i>")).collect::<String>())
}

impl Server {
    /// To the chain `main`, with the parameter `colour`.
    pub async fn submit(&self, id: &str, payload: &str) {
        let (id, params) =
            (quick_xml::escape::escape(id), r#"<params><param name="colour" value="red"/></params>"#);
        let cargo = format!("{params}<xml_payload>{payload}</xml_payload>");
        self.command(&format!(r#"<add_order job_chain="main" id="{id}">{cargo}</add_order>"#)).await;
    }

    /// Returns the history of the order `p`, once it has ended.
    pub async fn process(&self, payload: &str) -> Answer {
        self.submit("p", payload).await;
        self.wait_until_ended("p").await
    }

    /// Gives a command about the order `p`.
    pub async fn tell(&self, command: &str, attributes: &str) {
        self.command(&format!(r#"<{command} job_chain="main" order="p" {attributes}/>"#)).await;
    }

    /// Empty if there is no such order.
    pub async fn status(&self, id: &str) -> String {
        self.history(id).await.order("status")
    }

    /// Returns its status, and lets it go on if three crashes in one step have suspended it.
    pub async fn resume(&self, id: &str) -> String {
        let history = self.history(id).await;
        if history.order("status") == "suspended" {
            let chain = history.order("job_chain");
            self.command(&format!(r#"<modify_order job_chain="{chain}" order="{id}" suspended="no"/>"#))
                .await;
        }
        history.order("status")
    }

    pub fn ran(&self) -> Vec<String> {
        self.read("ran").lines().map(str::to_owned).collect()
    }

    pub fn ran_sorted(&self) -> Vec<String> {
        let mut ran = self.ran();
        ran.sort();
        ran
    }

    pub async fn wait_for_runs(&self, count: usize) {
        until(&format!("{count} runs"), async || self.ran().len() >= count).await;
    }

    pub fn remove(&self, file: &str) {
        std::fs::remove_file(self.path(file)).unwrap();
    }

    /// The names in a folder, hidden ones included.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Kills and restarts it at moments that the seed picks.
    pub async fn crash(&mut self, times: usize, longest_pause_ms: u64, random: &mut fastrand::Rng) {
        for _ in 0..times {
            tokio::time::sleep(std::time::Duration::from_millis(random.u64(..longest_pause_ms))).await;
            self.restart().await;
        }
    }
}

impl Answer {
    pub fn in_payload(&self, path: &str) -> Vec<String> {
        self.xpath_all(&format!("{PAYLOAD}/{path}"))
    }
}
