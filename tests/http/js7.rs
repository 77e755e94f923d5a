//! JS7's `request` and `return_variable`.

use serde_json::{Value, json};

use crate::support::{Mock, MockReply, Setup};
use crate::{History, chain_with, run};

fn added() -> Mock {
    Mock::replying([MockReply::json(r##"{"deliveryDate":"2027-01-02","orderIds":["#a","#b"]}"##)])
}

#[tokio::test]
async fn a_job_is_configured_by_its_two_arguments() {
    let mock = added();
    let job = r#"<params>
          <param name="url" value="MOCK/joc/api/"/>
          <param name="request">{
            "_comment": "adds an order", "endpoint": "/orders/add", "method": "POST",
            "headers": [{"key": "X-From", "value": "${js7WorkflowPath}"}, {"_key": "X-Off", "_value": "1"}],
            "body": {"controllerId": "${js7ControllerId}", "orders": [{"workflowPath": "${workflow}", "price": 1.10}]}
          }</param>
          <param name="return_variable">[
            {"_comment": "an earlier try", "_name": "off", "_path": "[.orderIds]"},
            {"name": "ids", "path": ".orderIds"},
            {"name": "quoted", "path": ".orderIds[0]"},
            {"name": "raw", "path": ".orderIds[0] || --raw-output"},
            {"name": "file", "path": ".orderIds[] || -r || >> @HOME@/ids.txt"},
          ]</param>
        </params><http/>"#;
    let config = format!(r#"<spooler><config spooler_id="east">{}</config></spooler>"#, chain_with(job, ""));
    let server = Setup::new(&config.replace("MOCK", &mock.base_url)).start().await;
    let history = server.run_order("call", &[("workflow", r#"/a"b"#)]).await.succeeded();

    let request = &mock.requests()[0];
    assert_eq!(
        [&request.method, &request.target, &request.header("x-from")],
        ["POST", "/joc/api/orders/add", "/call"]
    );
    assert_eq!(request.text(), r#"{"controllerId":"east","orders":[{"workflowPath":"/a\"b","price":1.10}]}"#);
    let values = ["off", "ids", "quoted", "raw"].map(|name| history.param(name));
    assert_eq!(values, ["", r##"["#a","#b"]"##, r##""#a""##, "#a"]);
    assert_eq!(std::fs::read_to_string(history.param("file")).unwrap(), "#a\n#b\n");
}

#[tokio::test]
async fn the_element_adds_to_the_arguments_and_an_order_cannot_replace_them() {
    let mock = added();
    let job = r#"<params><param name="request">{"endpoint": "orders"}</param></params>
                 <http url="MOCK/api"><auth type="bearer" token="hunter2"/></http>"#;
    run(&mock, job, &[("request", r#"{"endpoint": "other"}"#)]).await.succeeded();
    let request = &mock.requests()[0];
    assert_eq!(
        [&request.method, &request.target, &request.header("authorization")],
        ["GET", "/api/orders", "Bearer hunter2"]
    );
}

#[tokio::test]
async fn the_sample_hands_the_new_ids_to_its_script() {
    let mock = added();
    let sample = include_str!("../../samples/add_orders.xml").replace("${gateway.url}", &mock.base_url);
    let server = Setup::new(r#"<base file="sample.xml"/>"#).file("sample.xml", sample).start().await;
    server.run_order("add_orders", &[]).await.succeeded().expect_text("Added #a").expect_text("Added #b");
    let body: Value = serde_json::from_slice(&mock.requests()[0].body).unwrap();
    assert_eq!(body["orders"][1]["arguments"], json!({"name": "Grace"}));
}
