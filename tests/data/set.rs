use crate::chain::{Ended, chain_of};
use crate::support::{Server, Setup};

#[tokio::test]
async fn values_come_from_the_order_the_environment_and_earlier_values() {
    let set = r#"<set title="For ${greeting}">
        <param name="greeting" value="${env.GREETING} ${who}"/>
        <param name="where">${order.job_chain}/${order.state}: ${greeting}</param></set>"#;
    let server = Setup::new(&chain_of(&[set])).env("GREETING", "Hello").start().await;
    let order = Ended(server.run_order("c", &[("who", "${env.HOME}")]).await).succeeded();
    order.expect_params(&[("greeting", "Hello ${env.HOME}"), ("where", "c/s0: Hello ${env.HOME}")]);
    assert_eq!(order.xpath("//history/order/@title"), "For Hello ${env.HOME}");
}

#[tokio::test]
async fn an_unknown_name_fails_the_step() {
    let server = Server::start(&chain_of(&[r#"<set><param name="a" value="${missing}"/></set>"#])).await;
    Ended(server.run_order("c", &[]).await).failed_with("${missing} has no value");
}

#[tokio::test]
async fn a_secret_stays_one_in_what_is_made_of_it() {
    let first = r#"<set><param name="key" value="s3same" secret="yes"/></set>"#;
    let second = r#"<set title="with ${key}"><param name="header" value="Bearer ${key}"/></set>"#;
    let show = r#"<script language="shell">echo "$SCHEDULER_PARAM_HEADER" | tee @HOME@/seen</script>"#;
    let server = Server::start(&chain_of(&[first, second, show])).await;
    let order = Ended(server.run_order("c", &[]).await).succeeded();
    assert_eq!(server.read("seen"), "Bearer s3same\n");
    assert_eq!(order.param("header").as_deref(), Some("***"));
    assert!(!order.text().contains("s3same"));
}

#[tokio::test]
async fn the_limit_on_parameters_holds() {
    let chain = chain_of(&[r#"<set><param name="a" value="1"/><param name="b" value="2"/></set>"#]);
    let server = Server::start(&format!(r#"<limits params="2"/>{chain}"#)).await;
    Ended(server.run_order("c", &[("a", "0")]).await).succeeded();
    Ended(server.run_order("c", &[("c", "0")]).await).failed_with("3 parameters");
}
