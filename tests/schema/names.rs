//! The readers name what they ask for in string literals, so their source is compared with the schema.

use std::collections::BTreeSet;
use std::fs;

use jobgate::document::query::Language;
use regex::Regex;

use crate::{files, parse_file};

/// Parts of `src/config` whose words belong to values, messages or other formats.
const NOT_READERS: &str = "commands/what.rs http/js7.rs javascript/habits.rs live.rs problem.rs reading.rs \
    run_time/names.rs source.rs values.rs variables.rs";

/// Words in the readers that are values, names of parameters, or parts of a WSDL.
const NOT_NAMES: &str = "binding ecmascript encoded ended failed h2 https javax.script jobchain jobgate js live \
    location mail message nashorn orders parts request_stylesheet response_stylesheet rhino rpc shell_command \
    style succeeded use wsse xsd";

fn words_of_readers(skipped: &str) -> BTreeSet<String> {
    let literal = Regex::new(r#"[^\\=]"([a-z](?:[a-z0-9_.]*[a-z0-9])?)""#).unwrap();
    let mut words = BTreeSet::new();
    for file in files("src/config", "rs") {
        if !skipped.split_whitespace().any(|name| file.ends_with(format!("config/{name}"))) {
            let source = fs::read_to_string(file).unwrap();
            words.extend(literal.captures_iter(&source).map(|found| found[1].to_owned()));
        }
    }
    let languages = [Language::JsonPath, Language::XPath, Language::XQuery, Language::JavaScript];
    words.extend(languages.map(|language| language.name().to_owned()));
    words
}

/// The values of an attribute on these kinds of declaration.
fn declared(kinds: &[&str], attribute: &str) -> BTreeSet<String> {
    let mut values = BTreeSet::new();
    for file in files("schema", "xsd") {
        let document = parse_file(&file);
        let declarations = document.root().descendants().filter(|node| kinds.contains(&node.name()));
        values.extend(declarations.filter_map(|node| Some(node.attribute(attribute)?.into_owned())));
    }
    values
}

#[test]
fn every_name_that_the_readers_ask_for_is_in_the_schema() {
    let mut known = &declared(&["element", "attribute"], "name") | &declared(&["enumeration"], "value");
    known.extend(NOT_NAMES.split_whitespace().map(String::from));
    let missing = &words_of_readers(NOT_READERS) - &known;
    assert!(missing.is_empty(), "declare these in schema/, or list them in NOT_NAMES: {missing:?}");
}

#[test]
fn every_name_in_the_schema_is_known_to_a_reader() {
    let mut unread = &declared(&["element", "attribute"], "name") - &words_of_readers("");
    // A job's <settings> on mail and history are recognised by a part of their names.
    unread.retain(|name| !name.contains("mail") && !name.starts_with("history_"));
    assert!(unread.is_empty(), "no reader asks for {unread:?}");
}

#[test]
fn every_element_is_explained() {
    for file in files("schema", "xsd") {
        let document = parse_file(&file);
        for element in document.root().children().filter(|node| node.name() == "element") {
            assert!(element.child("annotation").is_some(), "{}:{}", file.display(), element.line());
        }
    }
}
