//! `<read_request>`, `<send_response>`, and the Java classes that they stand in for.

use crate::fixtures::*;
use crate::support::Setup;

const PARAMS: &str = r#"<ask><params><param name="city" value="Graz"/></params></ask>"#;

/// The service `/s` runs these jobs in turn.
fn service(jobs: &[(&str, &str)]) -> Setup {
    let defined = jobs.iter().filter(|(name, _)| *name != "work");
    let defined: String =
        defined.map(|(name, job)| format!(r#"<job name="{name}" order="yes">{job}</job>"#)).collect();
    let names: Vec<_> = jobs.iter().map(|(name, _)| *name).collect();
    setup(r#"<web_service url_path="/s" job_chain="s"/>"#, &defined, &chain("s", &names))
}

fn java(class: &str) -> String {
    format!(r#"<script language="java" java_class="sos.scheduler.{class}"/>"#)
}

#[tokio::test]
async fn a_response_can_be_any_bytes() {
    let draw = r#"<script language="shell">printf '\211PNG\000\377' > "$SCHEDULER_RETURN_PAYLOAD"</script>"#;
    let server =
        service(&[("draw", draw), ("send", r#"<send_response content_type="image/png"/>"#)]).start().await;
    let answer = server.post("/s", add_order("")).await.expect_status(200);
    assert_eq!((answer.header("content-type"), &answer.body[..]), ("image/png", &b"\x89PNG\0\xff"[..]));
}

#[tokio::test]
async fn a_text_response_is_labelled_with_the_charset_that_it_has() {
    let send = r#"<send_response stylesheet="text.xslt" content_type="text/csv; charset=utf-8"/>"#;
    let text = r#"<xsl:output method="text" encoding="ISO-8859-1"/>
        <xsl:template match="/order">é,<xsl:value-of select="payload/params/param[@name='city']/@value"/></xsl:template>"#;
    let jobs = [("read", "<read_request/>"), ("send", send)];
    let server = service(&jobs).file("text.xslt", stylesheet(text)).start().await;
    let answer = server.post("/s", PARAMS).await.expect_status(200);
    assert_eq!(
        (answer.header("content-type"), &answer.body[..]),
        ("text/csv; charset=ISO-8859-1", &b"\xe9,Graz"[..])
    );
}

#[tokio::test]
async fn the_order_goes_on_after_its_response() {
    let server = service(&[("send", "<send_response/>"), ("work", "")]).start().await;
    let answer = server.post("/s", add_order(&format!("<id>on</id>{}", param("hold", "gate")))).await;
    assert_eq!(answer.xpath("/response[@state='success']/params/param/@value"), "gate");
    server.write("gate", "");
    assert_eq!(server.wait_until_ended("on").await.xpath("//order/@state"), "done");
}

#[tokio::test]
async fn the_stock_java_jobs_read_the_request_and_answer() {
    let read = java("process.JobSchedulerProcessWebServiceRequestJob");
    let send = java("webservice.JobSchedulerWebServiceShellJobResponse");
    let server = service(&[("read", &read), ("work", ""), ("send", &send)]).start().await;
    let answer = server.post("/s", PARAMS).await.expect_status(200);
    assert_eq!(answer.xpath("/response/params/param[@name='seen']/@value"), "Graz");
}

#[tokio::test]
async fn the_stock_java_monitors_do_so_around_one_step() {
    let job = format!(
        r#"<params><param name="request_stylesheet" value="in.xslt"/></params>
           <script language="shell">echo "twice=$SCHEDULER_PARAM_N$SCHEDULER_PARAM_N" >> "$SCHEDULER_RETURN_VALUES"</script>
           <monitor name="in" ordering="0">{}</monitor><monitor name="out" ordering="1">{}</monitor>"#,
        java("process.ProcessWebServiceRequestOrderMonitor"),
        java("process.ProcessWebServiceResponseOrderMonitor"),
    );
    let read = r#"<xsl:template match="/n"><params><param name="n" value="{.}"/></params></xsl:template>"#;
    let server = service(&[("both", &job)]).file("in.xslt", stylesheet(read)).start().await;
    let answer = server.post("/s", "<n>21</n>").await.expect_status(200);
    assert_eq!(answer.xpath("/response/params/param[@name='twice']/@value"), "2121");
}

#[tokio::test]
async fn read_request_refuses_the_names_that_the_service_would() {
    let server = service(&[("read", "<read_request/>"), ("work", "")]).start().await;
    let answer = server.post("/s", PARAMS.replace("city", "target_folder")).await;
    assert_fault(&answer, 500, "Server", "target_folder");
}
