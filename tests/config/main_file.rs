//! `scheduler.xml`: bases, amendments, variables, and the errors that stop start-up.

use crate::support::{Server, Setup};
use crate::{assert_problems, chain_of, check, marking_job, param, seen};

fn base(content: &str) -> String {
    format!("<spooler><config>{content}</config></spooler>")
}

fn marking_chain(value: &str) -> String {
    let (job, chain) = (marking_job(r#"name="mark""#, value), chain_of(r#"name="flow""#, "mark"));
    format!("<jobs>{job}</jobs><job_chains>{chain}</job_chains>")
}

#[tokio::test]
async fn a_job_amends_the_one_of_its_base() {
    let original = format!(
        r#"<params><param name="global" value="base"/></params>
        <jobs><job name="say" order="yes" title="Kept">
          <params><param name="a" value="1"/><param name="b" value="1"/></params>
          <script language="shell">echo "seen=$SCHEDULER_PARAM_A $SCHEDULER_PARAM_B $SCHEDULER_PARAM_GLOBAL" > "$SCHEDULER_RETURN_VALUES"</script>
        </job></jobs><job_chains>{}</job_chains>"#,
        chain_of(r#"name="flow""#, "say")
    );
    let config = r#"<base file="parts/original.xml"/><params><param name="GLOBAL" value="main"/></params>
        <jobs><job name="SAY"><params><param name="B" value="2"/></params></job></jobs>"#;
    let server = Setup::new(config).file("parts/original.xml", base(&original)).start().await;

    assert_eq!(seen(&server, "flow").await, "1 2 main");
    assert_eq!(server.command(r#"<show_job job="say"/>"#).await.xpath("//job/@title"), "Kept");
}

#[test]
fn an_amendment_can_replace_a_script_that_cannot_run() {
    let java = base(r#"<jobs><job name="a"><script language="java" java_class="x.Y"/></job></jobs>"#);
    let config =
        r#"<base file="old.xml"/><jobs><job name="a"><script language="shell">true</script></job></jobs>"#;
    assert_problems(&check(config, &[("old.xml", &java)]), &[]);
}

#[test]
fn the_forwarder_can_be_amended() {
    let config = r#"<jobs><job name="scheduler_service_forwarder">
        <delay_order_after_setback setback_count="1" delay="00:01"/>
        <delay_order_after_setback setback_count="9" is_maximum="yes"/></job></jobs>"#;
    assert_problems(&check(config, &[]), &[]);
}

#[test]
fn a_loop_of_bases_is_named_and_a_shared_base_is_read_once() {
    let (to_b, to_a) = (base(r#"<base file="b.xml"/>"#), base(r#"<base file="a.xml"/>"#));
    let looping = check(r#"<base file="a.xml"/>"#, &[("a.xml", &to_b), ("b.xml", &to_a)]);
    assert_problems(&looping, &[("b.xml:1: error[conflict]", "a.xml -> b.xml -> a.xml")]);

    let files = [("a.xml", &*to_b), ("b.xml", &base(&marking_chain("1")))];
    assert_problems(&check(r#"<base file="a.xml"/><base file="b.xml"/>"#, &files), &[]);
}

#[tokio::test]
async fn only_the_config_of_this_instance_applies() {
    let (test, live) = (marking_chain("test"), marking_chain("live"));
    let config = format!(
        r#"<spooler><config spooler_id="test">{test}</config><config spooler_id="live">{live}</config></spooler>"#
    );
    assert_eq!(seen(&Setup::new(&config).env("SCHEDULER_ID", "").start().await, "flow").await, "test");
    assert_eq!(seen(&Setup::new(&config).env("SCHEDULER_ID", "live").start().await, "flow").await, "live");
}

#[tokio::test]
async fn variables_are_replaced_in_the_configuration_and_never_in_a_callers_text() {
    let global = r#"<params><param name="place" value="$TOWN/${TOWN}/\$TOWN"/></params>"#;
    let server =
        Setup::new(&format!("{global}{}", marking_chain("${place}"))).env("TOWN", "Köln").start().await;

    let history = server.run_order("flow", &[("mine", "$TOWN")]).await;
    assert_eq!(param(&history, "seen"), "Köln/Köln/$TOWN");
    assert_eq!(param(&history, "mine"), "$TOWN");
}

#[tokio::test]
async fn a_caller_can_read_neither_a_file_nor_the_environment() {
    let setup = Setup::new(&marking_chain("1")).env("TOWN", "Bonn");
    let server = setup.file("p.xml", r#"<params><param name="a" value="Bonn"/></params>"#).start().await;
    let attempts = [
        r#"<include file="p.xml"/>"#,
        r#"<param name="a" value_env="TOWN"/>"#,
        r#"<param name="a" value_file="p.xml"/>"#,
    ];
    for attempt in attempts {
        let command = format!(r#"<add_order job_chain="flow"><params>{attempt}</params></add_order>"#);
        let error = server.try_command(&command).await.xpath("/spooler/answer/ERROR/@text");
        assert!(error.contains("cannot read files or the environment"), "{attempt}: {error}");
    }
}

#[tokio::test]
async fn start_up_commands_can_define_objects_and_use_them() {
    let (job, chain) = (marking_job(r#"name="mark""#, "at start"), chain_of(r#"name="flow""#, "mark"));
    let commands = format!(
        r#"<commands><add_jobs>{job}</add_jobs>{chain}<add_order job_chain="flow" id="first"/></commands>"#
    );
    let server = Server::start(&commands).await;
    assert_eq!(param(&server.wait_until_ended("first").await, "seen"), "at start");
}

#[tokio::test]
async fn a_mistake_that_could_leave_the_gateway_more_open_stops_start_up() {
    let mistakes = [
        r#"<security><allowed_host host="127.0.0.1" level="inof"/></security>"#,
        r#"<securty><allowed_host host="127.0.0.1" level="info"/></securty>"#,
        r#"<http_server><http.authentification/></http_server>"#,
        r#"<http_server><http.authentication><http.user name="a" password_env="NOT_SET_ANYWHERE"/></http.authentication></http_server>"#,
        r#"<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="security.xml"/>"#,
        r#"<base file="security.xml"/>"#,
        r#"<plugins><plugin java_class="JettyPlugin"><plugin.config><loginService/></plugin.config></plugin></plugins>"#,
        r#"<limits body="lots"/>"#,
    ];
    for mistake in mistakes {
        let refusal =
            Setup::new(mistake).try_start().await.err().unwrap_or_else(|| panic!("started with {mistake}"));
        assert!(refusal.contains("scheduler.xml:1: error["), "{refusal}");
    }
}

#[tokio::test]
async fn a_listing_shows_no_secret_of_the_source() {
    let job = r#"<job><params><param name="key" value="hunter2" secret="yes"/></params>
        <http url="${shop}/orders?token=hunter2"/></job>"#;
    let server = Setup::new("").file("live/a.job.xml", job).start().await;
    let listing = server.command(r#"<show_job job="a" what="source job_params"/>"#).await.text();
    assert!(listing.contains("<http") && !listing.contains("hunter2"), "{listing}");
}
