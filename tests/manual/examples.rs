//! `jobgate check` reads each example of configuration. `tests/schema` also validates them.

use regex::Regex;

use crate::page::Page;
use crate::support::Folder;

/// The roots of examples that are requests, payloads or stylesheets.
const OTHER_DOCUMENTS: [&str; 6] =
    ["soap:Envelope", "xsl:stylesheet", "quote", "service_request", "results", "workflow"];

/// Puts an element into one parent after another, until it is a whole file. Returns the file's path and text.
fn as_file(xml: &str) -> (String, String) {
    let start = Regex::new(r#"^<([\w.]+)(?: name="(\w+)")?"#).unwrap().captures(xml).unwrap();
    let (root, name) = (&start[1], start.get(2).map_or("example", |name| name.as_str()));
    let parent = match root {
        "spooler" => return ("scheduler.xml".to_owned(), xml.to_owned()),
        "job" | "job_chain" | "schedule" => return (format!("live/{name}.{root}.xml"), xml.to_owned()),
        "settings" => return (format!("live/{name}.config.xml"), xml.to_owned()),
        "config" => "<spooler>@</spooler>",
        "web_service" | "http.authentication" => "<http_server>@</http_server>",
        "job_chain_node.end" => r#"<job_chain><job_chain_node state="a" job="a"/>@</job_chain>"#,
        "route" => r#"<job_chain><job_chain_node state="a" job="a">@</job_chain_node></job_chain>"#,
        "http" | "download" => "<job>@</job>",
        "commands" => "<job><set/>@</job>",
        "auth" => r#"<http url="https://shop.example/">@</http>"#,
        _ => "<config>@</config>",
    };
    as_file(&parent.replace('@', xml))
}

/// An example may show several elements side by side, each from the start of a line.
fn elements(example: &str) -> Vec<String> {
    let marked = Regex::new(r"(?m)^<\w").unwrap().replace_all(example, "\0$0");
    marked.split('\0').skip(1).map(str::to_owned).collect()
}

/// An example may name jobs, files and variables that it does not show.
fn problems(element: &str) -> Vec<String> {
    let folder = Folder::default();
    folder.configure("");
    let (file, text) = as_file(element);
    folder.write(&file, text);
    let report = folder.cli(&["check"]).stdout;
    assert!(report.contains("No problems") || report.contains("]: "), "{element}\n{report}");
    let problems = report.lines().filter(|line| line.contains("]: ") && !line.contains("[missing]: "));
    problems.map(str::to_owned).collect()
}

#[test]
fn the_configuration_shown_has_no_mistake() {
    let mut count = 0;
    for page in Page::all() {
        let blocks = page.blocks().into_iter().filter(|block| block.language == "xml");
        for element in blocks.flat_map(|block| elements(block.text)) {
            if !OTHER_DOCUMENTS.iter().any(|root| element[1..].starts_with(root)) {
                assert_eq!(problems(&element), [""; 0], "{}:\n{element}", page.name);
                count += 1;
            }
        }
    }
    assert!(count >= 40, "only {count} examples were found");
}

#[test]
fn a_mistake_in_an_example_is_noticed() {
    assert_eq!(problems(r#"<auth type="bearer" token="t" realm="r"/>"#).len(), 1);
}
