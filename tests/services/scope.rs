//! A bound service reaches only its chain and its own orders.

use http::Method;

use crate::fixtures::*;
use crate::support::{Server, envelope, send};

#[tokio::test]
async fn other_chains_and_jobs_are_out_of_reach() {
    let server = setup("", "", &chain("payroll", &["work"])).start().await;
    let bodies = [
        operation("addOrder", "<jobchain>payroll</jobchain>"),
        operation("startJob", "<job>work</job>"),
        operation("modifyJob", "<job>work</job><cmd>stop</cmd>"),
        operation("showOrder", "<jobChain>payroll</jobChain><order>1</order>"),
        r#"<show_history job="work"/>"#.to_owned(),
    ];
    for path in ["/later", "/now"] {
        for body in &bodies {
            assert_fault(&server.post(path, envelope(body)).await, 500, "Client", "only its own orders");
        }
        server.post(path, add_order("<jobchain>/Work</jobchain>")).await.expect_status(200);
    }
    assert_eq!(orders_in(&server, "payroll").await, 0);
}

#[tokio::test]
async fn orders_that_came_another_way_can_be_neither_seen_nor_replaced_nor_cancelled() {
    let server = start().await;
    server.command(r#"<add_order job_chain="work" id="theirs" at="now+3600"/>"#).await;
    server.post("/later", add_order("<id>sibling</id><at>now+3600</at>")).await.expect_status(200);
    for id in ["theirs", "sibling"] {
        let query = envelope(&format!(r#"<show_history order="{id}"/>"#));
        assert_fault(&server.post("/now", query).await, 500, "Client", "no order");
        assert_fault(
            &server.post("/now", add_order(&format!("<id>{id}</id>"))).await,
            500,
            "Client",
            "in use",
        );
        let path = format!("/now/orders/{id}");
        server.get(&path).await.expect_status(404);
        send(server.request(Method::DELETE, &path)).await.expect_status(404);
        assert_eq!(server.history(id).await.xpath("//order/@status"), "queued");
    }
}

#[tokio::test]
async fn a_caller_cannot_set_what_the_configuration_sets() {
    let server = start().await;
    let reserved = ["Scheduler_file_path", "scheduler-file-path", "order.id", "env.HOME", "work/city"];
    for name in ["target-folder", "TARGET_FOLDER"].into_iter().chain(reserved) {
        assert_fault(&server.post("/later", add_order(&param(name, "x"))).await, 500, "Client", name);
        let json = format!(r#"{{"{name}":"x"}}"#);
        server.post_as("/now", "application/json", json).await.expect_status(400).expect_text(name);
    }
    assert_eq!(orders_in(&server, "work").await, 0);
    let overriding = add_order(&format!("<jobchain>work</jobchain>{}", param("target-folder", "x")));
    server.post("/any", overriding).await.expect_status(200);
}

#[tokio::test]
async fn no_other_spelling_or_way_lets_a_caller_replace_a_configured_value() {
    let server = Server::start(
        r#"<jobs><job name="a" order="yes"><params><param name="key" value="ours"/></params><set/>
             <commands on_exit_code="success"><start_job job="b"><params>
               <param name="folder" value="ours"/><copy_params from="order"/>
             </params></start_job></commands></job>
             <job name="b"><set/></job></jobs>
           <job_chains><job_chain name="c"><job_chain_node state="a" job="a"/></job_chain></job_chains>
           <http_server><web_service url_path="/c" job_chain="c"/></http_server>"#,
    )
    .await;
    // The Kelvin sign is its own upper case, and its lower case is `k`.
    for name in ["\u{212a}ey", "folder"] {
        let json = format!(r#"{{"{name}":"theirs"}}"#);
        server.post_as("/c", "application/json", json).await.expect_text("the configuration sets it");
    }
}

#[tokio::test]
async fn only_the_generic_service_shows_logs() {
    let server = start().await;
    let id = server.post("/now", add_order("")).await.order_id();
    let query = envelope(&format!(r#"<show_history order="{id}" what="log"/>"#));
    server.post("/any", query.clone()).await.expect_text("a line for the operator");
    assert!(!server.post("/now", query).await.expect_status(200).text().contains("a line for the operator"));
}

#[tokio::test]
async fn each_user_has_orders_and_keys_of_their_own() {
    let service = r#"<web_service url_path="/members" job_chain="work"><http.authentication><http.users>
        <http.user name="ann" password="a-secret"/><http.user name="bob" password="b-secret"/>
      </http.users></http.authentication></web_service>"#;
    let server = setup(service, "", "").start().await;
    let call = |method, path: &str, user: &str| {
        let request = server.request(method, path).basic_auth(user, Some(format!("{}-secret", &user[..1])));
        send(request.header("Idempotency-Key", "same"))
    };
    let anns = call(Method::POST, "/members", "ann").await.expect_status(200);
    assert_ne!(call(Method::POST, "/members", "bob").await.json()["id"], anns.json()["id"]);
    call(Method::GET, anns.header("location"), "ann").await.expect_status(200);
    call(Method::GET, anns.header("location"), "bob").await.expect_status(404);
}
