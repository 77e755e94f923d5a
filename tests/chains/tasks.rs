//! Jobs that run outside any chain.

use crate::scene::{FAIL, HOLD, NOTE, Scene};

#[tokio::test]
async fn a_task_gets_its_parameters_and_environment() {
    let server = Scene::default().job("j", "", r#"echo "$SCHEDULER_PARAM_WHO in $TOWN""#).start().await;
    let start = r#"<start_job job="/J"><params><param name="who" value="Ada"/></params>
                     <environment><variable name="TOWN" value="Köln"/></environment></start_job>"#;
    let id = server.command(start).await.xpath("//ok/task/@id");
    assert!(server.wait_for_task(&id).await.xpath("//task/log").contains("Ada in Köln"));
}

#[tokio::test]
async fn tasks_beyond_the_limit_queue_up_and_keep_their_ids() {
    let server = Scene::default().job("j", "", HOLD).start().await;
    let (first, second) = (server.start_job("j", "").await, server.start_job("j", "").await);
    server.wait_for_runs(1).await;

    let job = server.command(r#"<show_job job="j"/>"#).await;
    assert_eq!(job.xpath_all("//tasks/task/@id"), [first]);
    assert_eq!(job.xpath_all("//queued_tasks[@length=1]/queued_task/@id"), [&*second]);
    server.write("go", "");
    assert_eq!(server.wait_for_task(&second).await.xpath("//task/@id"), second);
}

#[tokio::test]
async fn a_later_start_waits_for_its_time() {
    let server = Scene::default().job("j", "", NOTE).start().await;
    let answer = server.command(r#"<start_job job="j" at="never" after="1"/>"#).await;
    let ended = server.wait_for_task(&answer.xpath("//task/@id")).await;
    assert!(ended.time("//task/@start_time") >= answer.time("//task/@start_at"));
    assert!(answer.time("//task/@start_at") > answer.time("//task/@enqueued"));
}

#[tokio::test]
async fn a_failure_stops_the_job_and_only_a_forced_start_restarts_it() {
    let server = Scene::default().job("j", "", FAIL).start().await;
    let failed = server.wait_for_task(&server.start_job("j", "").await).await;
    assert_eq!(failed.xpath("//task/ERROR/@code"), "SCHEDULER-280");
    assert_eq!(server.job_state("j").await, "stopped");

    let patient = server.start_job("j", r#"force="no""#).await;
    server.settle().await;
    assert_eq!(
        server.command(&format!(r#"<show_task id="{patient}"/>"#)).await.xpath("//task/@state"),
        "none"
    );

    server.write("fixed", "");
    server.wait_for_task(&server.start_job("j", "").await).await;
    server.wait_for_task(&patient).await;
    assert_eq!(server.job_state("j").await, "pending");
}

#[tokio::test]
async fn a_start_that_is_not_forced_waits_for_the_run_time() {
    let closed =
        r#"<run_time time_zone="UTC"><date date="2099-01-01"><period begin="08:00"/></date></run_time>"#;
    let server = Scene::default().job_with("j", "", NOTE, closed).start().await;
    for attributes in [r#"at="period""#, r#"force="no""#] {
        let answer = server.command(&format!(r#"<start_job job="j" {attributes}/>"#)).await;
        assert_eq!(answer.xpath("//task/@start_at"), "2099-01-01T08:00:00.000Z", "{attributes}");
    }
    server.wait_for_task(&server.start_job("j", "").await).await;
    assert_eq!(server.ran().len(), 1);
}

#[tokio::test]
async fn delay_after_error_tries_again_until_it_says_stop() {
    let delays = r#"<delay_after_error error_count="1" delay="0.1"/><delay_after_error error_count="3" delay="stop"/>"#;
    let server = Scene::default().job_with("j", "", FAIL, delays).start().await;
    server.start_job("j", "").await;
    server.wait_for(r#"<show_job job="j"/>"#, "job[@state='stopped']").await;

    let history = server.command(r#"<show_history job="j"/>"#).await;
    assert_eq!(
        history.xpath_all("//history.entry/@cause"),
        ["delay_after_error", "delay_after_error", "queue_at"]
    );
}

#[tokio::test]
async fn a_disabled_job_loads_stopped() {
    let server = Scene::default().job("j", r#"order="yes" enabled="no""#, NOTE).one_node("").start().await;
    server.add("o", "").await;
    server.settle().await;
    assert_eq!(
        (server.job_state("j").await, server.standing("o").await),
        ("stopped".into(), "queued at work".into())
    );

    server.tell_job("j", "enable").await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}
