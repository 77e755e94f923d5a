use crate::fixtures::*;
use crate::support::xpath;

#[tokio::test]
async fn a_command_needs_no_terminator_and_the_connection_stays_open() {
    let server = plain().await;
    let mut wire = Wire::to(&server).await;
    for id in ["first", "second"] {
        wire.send(format!(
            r#"<add_order job_chain="quick" id="{id}"><xml_payload><a/></xml_payload></add_order>"#
        ))
        .await;
        let answer = wire.raw_answer().await;
        assert!(answer.ends_with("</spooler>\n"), "{answer}");
        assert_eq!(xpath(answer, "/spooler/answer/ok/order/@id"), id);
    }
}

#[tokio::test]
async fn commands_sent_together_are_answered_in_turn_however_they_are_saved() {
    let server = plain().await;
    let mut wire = Wire::to(&server).await;
    let commands: [&[u8]; 3] = [
        "\u{feff}<add_order job_chain='quick' title='Köln >'/>\r\n\r\n".as_bytes(),
        b"<?xml version='1.0' encoding='ISO-8859-1'?>\n<add_order job_chain='quick' title='K\xf6ln >'/>\0",
        "<!-- <a> --><add_order job_chain='quick' title='Köln >'></add_order\n>\n".as_bytes(),
    ];
    wire.send(commands.concat()).await;
    wire.half_close().await;
    for _ in commands {
        assert_eq!(xpath(wire.raw_answer().await, "/spooler/answer/ok/order/@title"), "Köln >");
    }
    assert_eq!(wire.rest().await, "");
}

#[tokio::test]
async fn a_failed_command_leaves_the_connection_usable() {
    let server = plain().await;
    let mut wire = Wire::to(&server).await;
    wire.send(format!("<add_order job_chain='absent'/>{ADD_ORDER}")).await;
    assert_eq!(xpath(wire.raw_answer().await, "//ERROR/@code"), "SCHEDULER-161");
    assert_eq!(xpath(wire.raw_answer().await, "count(//ok/order)"), "1");
}

#[tokio::test]
async fn what_cannot_be_framed_is_named_and_nothing_after_it_runs() {
    let server = limited(r#"body="1000" silence="500ms""#).await;
    for (sent, cause) in [
        (format!("x / HTTP/1.1\r\nHost: evil.example\r\n\r\n{ADD_ORDER}"), "neither"),
        (format!("<!DOCTYPE a>{ADD_ORDER}"), "DOCTYPE"),
        (format!("<commands>{}", ADD_ORDER.repeat(100)), "too large"),
        (format!("<commands>{ADD_ORDER}"), "timed out"),
    ] {
        let mut wire = Wire::to(&server).await;
        wire.send(sent).await;
        let text = xpath(wire.raw_answer().await, "/spooler/answer/ERROR/@text");
        assert!(text.contains(cause), "{text}");
        assert_eq!(wire.rest().await, "");
    }
    assert_eq!(metric(&server, "jobgate_orders_added_total").await, Some(0.0));
}

#[tokio::test]
async fn a_client_may_idle_between_commands() {
    let server = limited(r#"silence="300ms""#).await;
    let mut wire = Wire::to(&server).await;
    for _ in 0..2 {
        wire.send(SHOW_STATE).await;
        assert_eq!(xpath(wire.raw_answer().await, "count(/spooler/answer/state)"), "1");
        for _ in 0..2 {
            Wire::to(&server).await.rest().await;
        }
    }
}
