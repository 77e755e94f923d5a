//! Where an order goes when its step fails.

use crate::scene::{FAIL, NOTE, ORDER, Scene};

const GOES_ON: &str = r#"order="yes" stop_on_error="no""#;

#[tokio::test]
async fn by_default_a_failure_stops_the_job_and_the_order_stays_at_its_node() {
    let server = Scene::default().job("j", r#"order="yes""#, FAIL).one_node("").start().await;
    server.add("o", "").await;
    let job = server.wait_for(r#"<show_job job="j"/>"#, "job[@state='stopped']").await;
    assert_eq!(job.xpath("//job/ERROR/@code"), "SCHEDULER-280");
    assert_eq!(server.standing("o").await, "queued at work");

    server.write("fixed", "");
    server.tell_job("j", "unstop").await;
    let ended = server.wait_until_ended("o").await;
    assert_eq!((ended.standing(), ended.steps().len()), ("succeeded at done".into(), 2));
}

#[tokio::test]
async fn without_stop_on_error_the_order_takes_its_error_state() {
    let server = Scene::simple(FAIL).start().await;
    let ended = server.run_order("c", &[]).await;
    assert_eq!(ended.standing(), "failed at broken");
    assert_eq!(ended.xpath("//history.entry/@exit_code"), "3");
    assert_eq!(server.job_state("j").await, "pending");
}

#[tokio::test]
async fn with_no_error_state_the_order_ends_with_an_empty_state() {
    let scene =
        Scene::default().job("j", GOES_ON, FAIL).chain("c", "", r#"<job_chain_node state="a" job="j"/>"#);
    assert_eq!(scene.start().await.run_order("c", &[]).await.standing(), "failed at ");
}

#[tokio::test]
async fn on_error_suspend_holds_the_order_until_it_is_resumed() {
    let server = Scene::default().job("j", GOES_ON, FAIL).one_node(r#"on_error="suspend""#).start().await;
    server.add("o", "").await;
    assert_eq!(server.wait_for_status("o", &["suspended"]).await.standing(), "suspended at work");

    server.write("fixed", "");
    server.modify("o", r#"suspended="no""#).await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}

#[tokio::test]
async fn one_setback_more_than_the_maximum_takes_the_error_state() {
    for (setbacks, runs) in [
        (r#"<delay_order_after_setback setback_count="2" is_maximum="yes"/>"#, 3),
        (r#"<delay_order_after_setback setback_count="1" delay="0"/>"#, 1),
    ] {
        let scene = Scene::default().job_with("j", GOES_ON, FAIL, setbacks).one_node(r#"on_error="setback""#);
        let ended = scene.start().await.run_order("c", &[]).await;
        assert_eq!((ended.standing(), ended.steps().len()), ("failed at broken".into(), runs));
    }
}

#[tokio::test]
async fn a_setback_waits_its_delay_unless_an_operator_ends_it() {
    let setbacks = r#"<delay_order_after_setback setback_count="2" delay="01:00"/>
                      <delay_order_after_setback setback_count="9" is_maximum="yes"/>"#;
    let server = Scene::default()
        .job_with("j", GOES_ON, FAIL, setbacks)
        .one_node(r#"on_error="setback""#)
        .start()
        .await;
    server.add("o", "").await;
    let waiting = server.wait_for(r#"<show_history order="o"/>"#, "history/order[@setback_count=2]").await;
    let wait = waiting.time(&format!("{ORDER}/@setback")).duration_since(waiting.time("//order/@start_time"));
    assert_eq!(wait.as_mins(), 60);

    server.write("fixed", "");
    server.modify("o", r#"setback="no""#).await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}

#[tokio::test]
async fn the_first_matching_return_code_chooses_the_state() {
    let node = r#"<job_chain_node state="work" job="j" next_state="done" error_state="broken"><on_return_codes>
          <on_return_code return_code="0 5..9"><to_state state="first"/></on_return_code>
          <on_return_code return_code="2 7"><to_state state="second"/></on_return_code>
        </on_return_codes></job_chain_node><job_chain_node state="first"/><job_chain_node state="second"/>"#;
    let server =
        Scene::default().job("j", GOES_ON, "exit $SCHEDULER_PARAM_CODE").chain("c", "", node).start().await;
    for (code, standing) in [
        ("0", "succeeded at first"),
        ("7", "succeeded at first"),
        ("2", "succeeded at second"),
        ("4", "failed at broken"),
    ] {
        assert_eq!(server.run_order("c", &[("code", code)]).await.standing(), standing, "{code}");
    }
}

#[tokio::test]
async fn a_return_code_can_add_an_order_that_inherits_id_and_parameters() {
    let node = r#"<job_chain_node state="work" job="j"><on_return_codes><on_return_code return_code="0">
          <add_order xmlns="https://jobscheduler-plugins.sos-berlin.com/NodeOrderPlugin" job_chain="next"/>
        </on_return_code></on_return_codes></job_chain_node>"#;
    let scene = Scene::default().job("j", GOES_ON, NOTE).chain("first", "", node);
    let server = scene.chain("next", "", r#"<job_chain_node state="a" job="j"/>"#).start().await;
    let id = server.add_order("first", &[("colour", "red")]).await;
    let show = format!(r#"<show_history job_chain="next" order="{id}"/>"#);
    assert_eq!(server.wait_for(&show, "history/order[@status='succeeded']").await.param("colour"), "red");
}
