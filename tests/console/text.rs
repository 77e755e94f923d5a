use std::collections::BTreeSet;

use quick_xml::escape::escape;

use crate::fixtures::*;
use crate::support::{Answer, Server, Setup};

const MARKUP: &str = r#""'><img src=x>&amp;"#;
const SECRET: &str = "hunter2-x";

/// Everything that links lead to from the first page, by address.
async fn crawl(server: &Server) -> Vec<(String, Answer)> {
    let (mut waiting, mut seen, mut answers) = (vec![String::new()], BTreeSet::new(), Vec::new());
    while let Some(address) = waiting.pop() {
        let answer = open(server, &address).await;
        assert_eq!(answer.status, 200, "{address}: {}", answer.text());
        let links =
            all(&answer, r##"href="([^"#][^"]*)""##).into_iter().filter(|_| !address.starts_with(".."));
        waiting.extend(links.filter(|link| seen.insert(link.clone())));
        answers.push((address, answer));
    }
    answers
}

#[tokio::test]
async fn on_every_page_text_stays_text_and_secrets_stay_masked() {
    let markup = escape(MARKUP);
    let secret = format!(r#"<param name="key" value="{SECRET}" secret="yes"/>"#);
    let chain = format!(
        r#"<job_chain title="{markup}"><job_chain_node state="{markup}" job="odd" next_state="end"/>
           <job_chain_node state="end"/></job_chain>"#
    );
    let job = format!(r#"<job order="yes" title="{markup}"><params>{secret}</params><set/></job>"#);
    let setup = Setup::new(&config("")).file("live/odd.job_chain.xml", chain).file("live/odd.job.xml", job);
    let server = setup.file("live/broken.job.xml", format!(r#"<job tasks="{markup}"/>"#)).start().await;
    for (id, start) in [(format!("{markup}1"), "now"), (format!("{markup}2"), "now+600")] {
        let order = format!(
            r#"<add_order job_chain="echo" id="{id}" title="{markup} {SECRET}" at="{start}">
               <params>{secret}<param name="text" value="{markup} {SECRET}"/><param name="{markup}" value="1"/></params>
               <xml_payload><img src="x">{SECRET}</img></xml_payload></add_order>"#
        );
        server.command(&order).await;
    }
    server.wait_until_ended(&format!("{MARKUP}1")).await;

    let answers = crawl(&server).await;
    let home = server.path("").display().to_string();
    for (address, answer) in answers.iter().filter(|(address, _)| !address.starts_with("..")) {
        let text = answer.text();
        assert!(!text.contains(SECRET), "{address}: {text}");
        assert!(answer.header("content-security-policy").starts_with("default-src 'none'"), "{address}");
        if address.starts_with("download") {
            assert_eq!(answer.header("content-type"), "application/octet-stream");
            assert!(answer.header("content-disposition").starts_with("attachment"));
        } else {
            assert!(!text.contains("<img src=x") && !text.contains(r#"<img src="x"#), "{address}: {text}");
        }
    }
    let seen = |start: &str| answers.iter().filter(|(address, _)| address.starts_with(start)).count();
    assert!(seen("download") >= 5 && seen("chain?chain=odd") == 1 && seen("job?job=odd") == 1);
    assert_eq!(
        all(&order_page(&server, &format!("{MARKUP}1")).await, "<h1>(.*)</h1>"),
        [format!("{MARKUP}1")]
    );
    assert!(!open(&server, "system").await.expect_text("broken.job.xml:1").text().contains(&home));
    open(&server, "").await.expect_text("The configuration has");
}

#[tokio::test]
async fn a_long_list_of_jobs_is_paged_and_can_be_narrowed() {
    let jobs: String = (0..150).map(|number| format!(r#"<job name="Job{number:03}"><set/></job>"#)).collect();
    let server = Server::start(&format!("<jobs>{jobs}</jobs>")).await;
    let names = |page: &Answer| all(page, r#"href="job\?job=(Job\d+)""#);
    let first = open(&server, "jobs").await;
    let listed = [names(&first), names(&open(&server, &address_of(&first, "Next")).await)];
    assert_eq!(listed[0].len(), 100);
    assert_eq!(listed.concat(), Vec::from_iter((0..150).map(|number| format!("Job{number:03}"))));
    assert_eq!(names(&open(&server, "jobs?q=JOB149").await), ["Job149"]);
}
