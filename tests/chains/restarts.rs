//! What operators and failures have stopped stays stopped after `kill -9`.

use crate::scene::{FAIL, NOTE, Scene};

#[tokio::test]
async fn each_kind_of_stop_survives_a_restart() {
    let node = |action| format!(r#"<job_chain_node.modify job_chain="c" state="work" action="{action}"/>"#);
    let chain = |state| format!(r#"<job_chain.modify job_chain="c" state="{state}"/>"#);
    let job = |cmd| format!(r#"<modify_job job="j" cmd="{cmd}"/>"#);
    let mut server = Scene::simple(NOTE).start().await;
    for (stop, resume) in
        [(node("stop"), node("process")), (chain("stopped"), chain("running")), (job("stop"), job("unstop"))]
    {
        server.command(&stop).await;
        let id = server.add_order("c", &[]).await;
        server.restart().await;
        server.settle().await;
        assert_eq!(server.standing(&id).await, "queued at work", "{stop}");

        server.command(&resume).await;
        assert_eq!(server.wait_until_ended(&id).await.standing(), "succeeded at done");
    }
}

#[tokio::test]
async fn a_pause_survives_a_restart() {
    let mut server = Scene::simple(NOTE).start().await;
    server.command(r#"<modify_spooler cmd="pause"/>"#).await;
    server.add("o", "").await;
    server.restart().await;
    assert_eq!(server.command("<s/>").await.xpath("//state/@state"), "paused");
    assert_eq!(server.standing("o").await, "queued at work");

    server.command(r#"<modify_spooler cmd="continue"/>"#).await;
    assert_eq!(server.wait_until_ended("o").await.standing(), "succeeded at done");
}

#[tokio::test]
async fn suspended_orders_and_a_job_that_failed_stay_as_they_are() {
    let scene =
        Scene::simple(NOTE).job("failing", "", FAIL).file("c,p.order.xml", "<order><run_time/></order>");
    let mut server = scene.start().await;
    server.add("o", r#"suspended="yes""#).await;
    server.modify("p", r#"suspended="yes" at="now""#).await;
    server.wait_for_task(&server.start_job("failing", "").await).await;

    server.restart().await;
    server.settle().await;
    assert_eq!([server.standing("o").await, server.standing("p").await], ["suspended at work"; 2]);
    assert_eq!(server.job_state("failing").await, "stopped");
}
