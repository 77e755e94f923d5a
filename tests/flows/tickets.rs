//! `<run_ticket>`.

use crate::scene::{chain, config, job, script};
use crate::support::{History, Server};

/// Notes `text` in the file `ran`, waits while `hold.TEXT` exists, fails if `bad.TEXT` does, and returns `loud`.
const SHOUT: &str = r#"text=$SCHEDULER_PARAM_TEXT; echo "$text" >> ran
    while [ -e "hold.$text" ]; do sleep 0.02; done
    echo "loud=$text!" > "$SCHEDULER_RETURN_VALUES"; [ ! -e "bad.$text" ]"#;

async fn start() -> Server {
    let services = ["shout", "keep", "look", "rewrite", "guarded"]
        .map(|name| format!(r#"<service name="{name}" job="{name}"/>"#));
    let jobs = [
        job("run", &format!("<run_ticket>{}</run_ticket>", services.concat())),
        script("shout", SHOUT),
        script("unlisted", SHOUT),
        job("keep", "<set/>"),
        script("look", r#"cp "$SCHEDULER_PAYLOAD" seen; env | grep ^SCHEDULER_PARAM_ | sort > values"#),
        script("rewrite", r#"cp reply "$SCHEDULER_RETURN_PAYLOAD"; cp returns "$SCHEDULER_RETURN_VALUES""#),
        job("guarded", r#"<params><param name="target_folder" value="safe"/></params><set/>"#),
    ];
    Server::start(&config(&jobs, &[chain("main", &["run"])])).await
}

fn shout(tag: &str, source: &str) -> String {
    format!(r#"<{tag}><request tag="{tag}" name="shout"><text type="string" {source}/></request></{tag}>"#)
}

fn say(text: &str) -> String {
    format!(r#"<first><request name="shout"><text>{text}</text></request></first>"#)
}

/// A list of `a`, `b` and `c`, a workflow that is repeated for it, and a last request.
fn repeating(attributes: &str, steps: &str) -> String {
    format!(
        r#"<workflow>
          <fetch><request name="keep"><docs type="xml"><files>
            <file><name>a</name></file><file><name>b</name></file><file><name>c</name></file>
          </files></docs><owner>Ann</owner></request></fetch>
          <workflow for-each-item="fetch/request/docs/files" {attributes}>{steps}</workflow>
          {}
        </workflow>"#,
        say("end")
    )
}

fn twice() -> String {
    shout("one", r#"from-item="name""#) + &shout("two", r#"from="one/request[@tag='one']/loud""#)
}

#[tokio::test]
async fn a_job_gets_its_request_as_payload_and_its_values_as_parameters() {
    let server = start().await;
    let values = "<local-path type=\"string\">\n c:\\a b </local-path><force type=\"bool\">True</force>\
        <pages type=\"int\">3</pages><tree type=\"xml\"><leaf/></tree><out type=\"bool\"/>";
    let request = format!(r#"<request tag="t" name="look">{values}</request>"#);
    server.process(&format!("<workflow><step>{request}</step></workflow>")).await.succeeded();

    assert_eq!(server.read("seen"), request);
    let values = server.read("values");
    for value in ["LOCAL_PATH=c:\\a b", "FORCE=1", "PAGES=3", "TREE=<leaf/>", "OUT=", "COLOUR=red"] {
        assert!(values.contains(&format!("SCHEDULER_PARAM_{value}\n")), "{value} in {values}");
    }
}

#[tokio::test]
async fn returned_values_and_elements_are_written_into_the_request() {
    let server = start().await;
    server.write("reply", r#"<request><list type="xml"><new/></list><both>payload</both></request>"#);
    server.write("returns", "FOUND=1\nboth=value\nfresh=a <b> & c\ntree=<leaf>x</leaf>\n");
    let values =
        r#"<kept>k</kept><list type="xml"><old/></list><found type="bool">0</found><tree type="xml"/>"#;
    let done = server
        .process(&format!(r#"<workflow><s><request name="rewrite">{values}</request></s></workflow>"#))
        .await;

    let value = |path: &str| done.in_payload(&format!("workflow/s/request[@status='done']/{path}")).join("|");
    let found = ["kept", "found", "both", "fresh", "tree/leaf", "@order"].map(value);
    assert_eq!(found, ["k", "1", "value", "a <b> & c", "x", "p.1"]);
    assert_eq!(done.xpath("concat(count(//list/*), name(//list/*))"), "1new");
}

#[tokio::test]
async fn items_run_one_after_another_and_each_sees_its_own_results() {
    let server = start().await;
    let done = server.process(&repeating("", &twice())).await.succeeded();
    assert_eq!(server.ran(), ["a", "a!", "b", "b!", "c", "c!", "end"]);
    assert_eq!(done.in_payload("workflow/workflow/item/two/request/loud"), ["a!!", "b!!", "c!!"]);
    assert_eq!(done.in_payload("workflow/workflow/item/@order"), ["p.2", "p.3", "p.4"]);
}

#[tokio::test]
async fn an_item_can_refer_to_results_outside_its_workflow_but_does_not_carry_the_ticket() {
    let server = start().await;
    let paths = ["fetch/request/owner", "../fetch/request/owner", "/workflow/fetch/request/owner", "//owner"];
    let steps = paths.map(|path| shout("s", &format!(r#"from="{path}""#)));
    server.process(&repeating("", &steps.concat())).await.succeeded();
    assert_eq!(server.ran()[..12], ["Ann"; 12]);
    assert!(server.history("p.2").await.succeeded().in_payload("/file").is_empty());
}

#[tokio::test]
async fn a_workflow_can_be_repeated_inside_an_item() {
    let server = start().await;
    server.write("reply", "<request><pages><page>1</page><page>2</page></pages></request>");
    server.write("returns", "");
    let inner = shout("page", r#"from-item="concat('page', .)""#)
        + &shout("of", r#"from="one/request/loud""#)
        + &shout("for", r#"from="fetch/request/owner""#);
    let steps = shout("one", r#"from-item="name""#)
        + &format!(
            r#"<s><request name="rewrite"/></s><workflow for-each-item="s/request/pages">{inner}</workflow>"#
        );
    server.process(&repeating("", &steps)).await.succeeded();
    assert_eq!(server.ran()[7..14], ["b", "page1", "b!", "Ann", "page2", "b!", "Ann"]);
}

#[tokio::test]
async fn an_empty_list_repeats_nothing() {
    let server = start().await;
    for mode in ["do-sequential", "do-concurrent"] {
        let ticket = repeating(&format!(r#"for-each="{mode}""#), &twice());
        server.process(&ticket.replace("docs/files", "owner")).await.succeeded();
    }
    assert_eq!(server.ran(), ["end", "end"]);
}

#[tokio::test]
async fn concurrent_items_are_orders_of_their_own_that_the_ticket_does_not_wait_for() {
    let server = start().await;
    ["hold.a", "hold.b", "bad.b"].iter().for_each(|file| server.write(file, ""));
    let done = server.process(&repeating(r#"for-each="do-concurrent""#, &twice())).await.succeeded();
    assert_eq!(done.in_payload("workflow/workflow/item/@order"), ["p.2", "p.3", "p.4"]);
    let last = server.wait_until_ended("p.4").await.succeeded();
    assert_eq!(
        (last.order("job_chain"), last.in_payload("item/two/request/loud")),
        ("/main".into(), vec!["c!!".into()])
    );

    ["hold.a", "hold.b"].iter().for_each(|file| server.remove(file));
    server.wait_until_ended("p.2").await.succeeded();
    server.wait_until_ended("p.3").await.failed_with("Order p.3.1 failed");
    assert_eq!(server.ran_sorted(), ["a", "a!", "b", "c", "c!", "end"]);
}

#[tokio::test]
async fn after_a_crash_a_ticket_resumes_at_the_request_that_it_had_reached() {
    let mut server = start().await;
    server.write("hold.b!", "");
    server.submit("p", &repeating("", &twice())).await;
    server.wait_for_runs(4).await;
    server.restart().await;
    server.wait_for_runs(5).await;
    server.remove("hold.b!");
    server.wait_until_ended("p").await.succeeded();
    assert_eq!(server.ran(), ["a", "a!", "b", "b!", "b!", "c", "c!", "end"]);
}

#[tokio::test]
async fn a_failed_request_fails_the_ticket_and_a_retry_begins_with_it() {
    let server = start().await;
    server.write("bad.b!", "");
    server.process(&repeating("", &twice())).await.failed_with("Order p.3.2 failed");
    server.remove("bad.b!");
    server.tell("retry_order", "").await;
    server.wait_until_ended("p").await.succeeded();
    assert_eq!(server.ran(), ["a", "a!", "b", "b!", "b!", "c", "c!", "end"]);
}

#[tokio::test]
async fn a_faulty_ticket_is_refused_before_anything_runs() {
    let server = start().await;
    let request = |name: &str, values: &str| format!(r#"<s><request name="{name}">{values}</request></s>"#);
    let repeated = |attributes: &str, steps: &str| format!("<workflow {attributes}>{steps}</workflow>");
    for (fault, cause) in [
        (request("unlisted", ""), "no service is named `unlisted`"),
        (repeated(r#"for-each-item="first""#, &request("unlisted", "")), "no service is named"),
        ("<s><request/></s>".to_owned(), "`name` is missing"),
        (shout("s", r#"from="first/request[""#), "bad XPath"),
        (shout("s", r#"from="count(first)""#), "not nodes"),
        (shout("s", r#"from-item="name""#), "needs a workflow with `for-each-item`"),
        (repeated(r#"for-each-item="first""#, &shout("s", r#"from-item="no-such()""#)), "bad XPath"),
        (repeated(r#"for-each-item="]""#, ""), "bad XPath"),
        (repeated(r#"for-each-item="first" for-each="do-both""#, ""), "do-both"),
        (repeated(r#"for-each="do-concurrent""#, ""), "nothing to repeat"),
        (request("keep", r#"<n type="int">1.5</n>"#), "not a whole number"),
        (request("keep", r#"<n type="bool">maybe</n>"#), "not a bool"),
        (request("guarded", "<Target-Folder>other</Target-Folder>"), "configuration sets it"),
        (request("keep", "<colour>blue</colour>"), "cannot set the parameter `colour`"),
        (request("keep", "<scheduler_file_path/>"), "reserved"),
        (request("keep", "").repeat(1000), "more than 1000"),
    ] {
        server.process(&format!("<workflow>{}{fault}</workflow>", say("early"))).await.failed_with(cause);
    }
    server.process("<other/>").await.failed_with("not a <workflow>");
    assert!(server.ran().is_empty());
}

#[tokio::test]
async fn a_reference_must_select_one_node() {
    let server = start().await;
    let ticket = format!("<workflow>{}{}</workflow>", say("a"), shout("s", r#"from="first/request/quiet""#));
    let failed = server.process(&ticket).await.failed_with("selects 0 nodes");
    assert_eq!(failed.in_payload("workflow/first/request/loud"), ["a!"]);
    server
        .process(&repeating("", &shout("s", r#"from-item="../file""#)))
        .await
        .failed_with("selects 3 nodes");
    assert_eq!(server.ran(), ["a"]);
}

#[tokio::test]
async fn a_small_ticket_cannot_grow_without_bound() {
    let server = start().await;
    let list = format!("<list>{}</list>", "<i/>".repeat(1000));
    let step = format!(r#"<request name="keep"><v>{}</v></request>"#, "x".repeat(100_000));
    let ticket = format!(r#"<workflow>{list}<workflow for-each-item="list">{step}</workflow></workflow>"#);
    server.process(&ticket).await.failed_with("past the limit");
}
