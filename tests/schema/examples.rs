use std::fs;
use std::path::Path;

use jobgate::document::Sandbox;
use jobgate::document::xml::{Node, Schema};
use regex::Regex;

use crate::{files, in_project, parse, parse_file};

/// The roots of examples that have no namespace and are not configuration.
const OTHER_DOCUMENTS: &[&str] = &["workflow", "json", "results", "service_request", "service_response"];

fn schema() -> Schema {
    Schema::from_file(&in_project("schema/jobgate.xsd"), &Sandbox::new([in_project("schema")])).unwrap()
}

fn is_configuration(element: &Node<'_>) -> bool {
    element.namespace().is_none() && !OTHER_DOCUMENTS.contains(&element.name())
}

fn mistake(schema: &Schema, file: &Path, element: Node<'_>) -> Option<String> {
    Some(format!("{}: {}", file.display(), schema.validate(element).err()?))
}

#[test]
fn every_shipped_configuration_is_valid() {
    let schema = schema();
    let shipped = [files("samples", "xml"), files("benches", "xml"), vec![in_project("scheduler.xml")]];
    let mut results = Vec::new();
    for file in shipped.concat() {
        let document = parse_file(&file);
        if is_configuration(&document.root()) {
            results.push(mistake(&schema, &file, document.root()));
        }
    }
    assert!(results.len() >= 6, "only {} files were found", results.len());
    assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_example_in_the_manual_is_valid() {
    let schema = schema();
    let block = Regex::new(r"(?s)```xml\n(?:<\?xml.*?\?>)?(.*?)```").unwrap();
    let mut results = Vec::new();
    for page in files("docs", "md") {
        for example in block.captures_iter(&fs::read_to_string(&page).unwrap()) {
            // An example may show several elements side by side.
            let document = parse(&format!("<example>{}</example>", &example[1]));
            let elements = document.root().children().filter(is_configuration);
            results.extend(elements.map(|element| mistake(&schema, &page, element)));
        }
    }
    assert!(results.len() >= 30, "only {} examples were found", results.len());
    assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn any_order_of_children_and_blank_attributes_are_valid() {
    let schema = schema();
    for xml in [
        "<job tasks='' order='' timeout=' '><run_time/><script language='shell'>true</script><params/></job>",
        "<job><params/><set/><run_time repeat='00:05'/></job>",
        "<order><xml_payload><job unknown='to the schema'/></xml_payload></order>",
        "<settings><job_chain name='c'><order><process state='s'><params/></process></order></job_chain></settings>",
        "<on_return_code return_code='1'><add_order xmlns='urn:plugin' job_chain='c'/></on_return_code>",
    ] {
        assert_eq!(schema.validate(parse(xml).root()), Ok(()), "{xml}");
    }
}

#[test]
fn a_mistake_is_named() {
    let schema = schema();
    for (xml, culprit) in [
        ("<job taks='2'/>", "taks"),
        ("<job tasks='many'/>", "many"),
        ("<job order='maybe'/>", "maybe"),
        ("<job timeout='soon'/>", "soon"),
        ("<job credentials_key='k'/>", "credentials_key"),
        ("<job><job_chain_node state='s'/></job>", "job_chain_node"),
        ("<job_chain><job_chain_node job='j'/></job_chain>", "state"),
        ("<spooler><config><limits body='32 apples'/></config></spooler>", "apples"),
    ] {
        let error = schema.validate(parse(xml).root()).unwrap_err();
        assert!(error.cause.contains(culprit), "{xml}: {error}");
    }
}
