//! `<notify>`.

use crate::support::{Mock, MockReply, Server, until};
use crate::{chain_with, ok};

/// It fails unless the order has the parameter `good`.
const JOB: &str = r#"<set><param name="seen" value="${good}"/></set>"#;

fn notify(mock: &Mock, attributes: &str, when: &str) -> String {
    let body = "${order.id} ${order.job_chain} ${order.state} ${order.status} ${who}";
    format!(r#"<notify {attributes}>{when}<http url="{}"><body>{body}</body></http></notify>"#, mock.base_url)
}

#[tokio::test]
async fn each_notification_hears_of_its_own_event() {
    let (failed, succeeded, reached) = (ok(), ok(), ok());
    let only_ada = r#"<when param="who" is="equals" value="ada"/>"#;
    let in_chain =
        notify(&succeeded, r#"on="succeeded""#, only_ada) + &notify(&reached, r#"state="error""#, "");
    let server = Server::start(&(chain_with(JOB, &in_chain) + &notify(&failed, r#"on="failed""#, ""))).await;
    let mut ids = Vec::new();
    for params in [&[("who", "bob"), ("good", "1")][..], &[("who", "ada"), ("good", "1")], &[("who", "eve")]]
    {
        ids.push(server.run_order("call", params).await.xpath("//history/order/@id"));
    }

    let heard =
        async |mock: &Mock| mock.wait_for(1).await.iter().map(|request| request.text()).collect::<Vec<_>>();
    assert_eq!(heard(&succeeded).await, [format!("{} call done succeeded ada", ids[1])]);
    assert_eq!(heard(&failed).await, [format!("{} call error failed eve", ids[2])]);
    assert!(heard(&reached).await[0].starts_with(&format!("{} call error", ids[2])));
}

#[tokio::test]
async fn a_notification_with_the_payload_is_retried_across_a_crash_under_one_key() {
    let mock = Mock::replying([MockReply::status(500), MockReply::silence(), MockReply::status(204)]);
    let notify =
        format!(r#"<notify on="ended"><http url="{}"><body from="payload"/></http></notify>"#, mock.base_url);
    let mut server = Server::start(&chain_with("<set/>", &notify)).await;
    server.command(r#"<add_order job_chain="call"><xml_payload><book/></xml_payload></add_order>"#).await;
    mock.wait_for(2).await;
    server.restart().await;

    let requests = mock.wait_for(3).await;
    let key = requests[0].header("idempotency-key");
    assert!(
        requests
            .iter()
            .all(|request| request.text() == "<book/>" && request.header("idempotency-key") == key)
    );
}

#[tokio::test]
async fn a_jobs_failure_starts_another_job() {
    let mock = ok();
    let config = format!(
        r#"<jobs>
             <job name="nightly">{JOB}<notify on="failed">
               <start_job job="alarm"><params><param name="to" value="ops"/></params></start_job>
             </notify></job>
             <job name="alarm"><http url="{}"><body>${{to}}: ${{order.job}}: ${{order.error}}</body></http></job>
           </jobs>"#,
        mock.base_url
    );
    let server = Server::start(&config).await;
    server.command(r#"<start_job job="nightly"/>"#).await;
    assert!(mock.wait_for(1).await[0].text().starts_with("ops: nightly: ${good} has no value"));
}

/// A notification to `/a` is waiting when its list is edited. Returns the gateway, with the list `edited`.
async fn edit_while_waiting(mock: &Mock, at_top: bool, edited: &[(&str, &str)]) -> Server {
    let config = |list: &[(&str, &str)]| {
        let notify = |(on, path): &(&str, &str)| {
            format!(r#"<notify on="{on}"><http url="{}"/></notify>"#, mock.url(path))
        };
        let list: String = list.iter().map(notify).collect();
        if at_top { chain_with("<set/>", "") + &list } else { chain_with("<set/>", &list) }
    };
    let mut server = Server::start(&config(&[("failed", "/x"), ("ended", "/b"), ("ended", "/a")])).await;
    server.run_order("call", &[]).await;
    until("both calls", async || calls_to(mock, "/a") > 0 && calls_to(mock, "/b") > 0).await;
    server.terminate().await;
    server.configure(&config(edited));
    server.restart().await;
    server
}

fn refusing_a() -> Mock {
    Mock::start(|request| MockReply::status(if request.target == "/a" { 500 } else { 200 }))
}

fn calls_to(mock: &Mock, path: &str) -> usize {
    mock.requests().iter().filter(|request| request.target == path).count()
}

#[tokio::test]
async fn a_waiting_notification_follows_its_element_through_edits() {
    let check = async |at_top, edited: &[(&str, &str)], expected: &str| {
        let mock = refusing_a();
        let _server = edit_while_waiting(&mock, at_top, edited).await;
        let before = usize::from(expected == "/a") * calls_to(&mock, "/a");
        until(expected, async || calls_to(&mock, expected) > before).await;
        assert_eq!([calls_to(&mock, "/b"), calls_to(&mock, "/x")], [1, 0], "{edited:?}");
    };
    tokio::join!(
        check(false, &[("ended", "/a"), ("ended", "/b"), ("failed", "/x")], "/a"),
        check(true, &[("ended", "/a"), ("failed", "/x"), ("ended", "/b")], "/a"),
        check(false, &[("failed ended", "/a")], "/a"),
        check(false, &[("ended", "/corrected"), ("failed", "/y"), ("ended", "/b")], "/corrected"),
    );
}

#[tokio::test]
async fn a_waiting_notification_whose_element_is_gone_goes_to_no_other() {
    let mock = refusing_a();
    let server =
        edit_while_waiting(&mock, false, &[("failed", "/x"), ("ended", "/b"), ("failed", "/y")]).await;
    until("the next try", async || server.get("/api/deliveries").await.text().contains("JOBGATE-NOTIFY"))
        .await;
    assert_eq!(["/b", "/x", "/y"].map(|path| calls_to(&mock, path)), [1, 0, 0]);
}
