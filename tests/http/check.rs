//! Mistakes that are found before anything runs.

use crate::chain_with;
use crate::support::Folder;

#[track_caller]
fn refused(job: &str, in_chain: &str, message: &str) {
    let folder = Folder::default();
    folder.configure(&chain_with(job, in_chain).replace("URL", "http://shop.example/"));
    let output = folder.cli(&["check"]);
    let said = output.stdout + &output.stderr;
    assert!(output.code == 1 && said.contains(message), "{job}{in_chain}\n{said}");
    assert_eq!(said.matches("error[").count(), 1, "{said}");
}

#[test]
fn a_faulty_call_is_named_with_its_remedy() {
    let cases = [
        ("<http/>", "needs the attribute `url`"),
        (r#"<http url="shop.example"/>"#, "begin the URL with"),
        (r#"<http url="URL" method="FETCH"/>"#, "use GET"),
        (r#"<http url="URL" accept="ok"/>"#, "list statuses"),
        (r#"<http url="URL" allow_hosts="https://shop.example"/>"#, "`name:port`"),
        (r#"<http url="URL" ca_file="scheduler.xml"/>"#, "PEM"),
        (r#"<http url="URL" max_size="1GiB"/>"#, "use <download>"),
        (r#"<http url="URL"><header name="a b"/></http>"#, "letters, digits"),
        (r#"<http url="URL"><body from="payload">x</body></http>"#, "remove one"),
        (r#"<http url="URL"><auth type="bearer"/></http>"#, "needs the attribute `token`"),
        (r#"<http url="URL"><retry count="0"/></http>"#, "from 1 up"),
        (r#"<download url="URL" to="out/"/>"#, "add the file's name"),
        (r#"<params><param name="request">{"endpoint": </param></params><http/>"#, "correct the JSON"),
        (
            r#"<params><param name="request">{"endpiont": "/"}</param></params><http/>"#,
            "`endpiont` is not known",
        ),
        (
            r#"<params><param name="return_variable">[{"name":"a","path":".["}]</param></params><http url="URL"/>"#,
            "`a`: ",
        ),
    ];
    for (job, message) in cases {
        refused(job, "", message);
    }
}

#[test]
fn a_faulty_source_or_notification_is_named_with_its_remedy() {
    let source = r#"<http_order_source key=".id"><http url="URL"/></http_order_source>"#;
    refused("<set/>", &source.replace(r#"key=".id""#, ""), "add `key`");
    refused("<set/>", &source.repeat(2), "its own `name`");
    refused("<set/>", r#"<notify on="done"><http url="URL"/></notify>"#, "use `ended`");
    refused("<set/>", r#"<notify on="failed"/>"#, "give exactly one");
    refused("<set/>", r#"<notify on="failed"><start_job job="nobody"/></notify>"#, "there is no job");
}
