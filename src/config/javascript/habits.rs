//! What scripts for JobScheduler do that is not JavaScript.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::document::javascript::Runtime;
use crate::model::javascript::line_breaks;

/// The readable properties of the objects in the prelude.
const PROPERTIES: &str = "\
    binary_content charset_name content_type count directory end_state error error_state exit_code \
    folder_path forward_xslt_stylesheet_path history_id hostname id job job_chain job_chain_node last_error \
    level log name names next_state order order_queue params path payload peer_hostname peer_ip pid priority \
    request response setback_count state state_text stderr_text stdout_text string_content suspended \
    tcp_port terminated termination_signal title url variables web_service web_service_operation \
    web_service_operation_or_null web_service_or_null xml xml_payload";

const MOST_JAVA_REPORTS: usize = 10;

/// `.value("k") =`, whose argument may hold strings and two levels of brackets.
static ASSIGNED_CALL: LazyLock<Regex> = LazyLock::new(|| {
    let plain = r#"[^()"']|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;
    let argument = format!(r"(?:{plain}|\((?:{plain}|\((?:{plain})*\))*\))*");
    pattern(&format!(r"\.(?<name>(?:value|var)\s*\({argument}\))(?<assignment>\s*[-+*/]?=[^=])"))
});

static CALLED_PROPERTY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?<inherited>super)?\.(?<name>{})[ \t]*\([ \t]*\)", PROPERTIES.replace(' ', "|")))
});

static JAVA: LazyLock<Regex> = LazyLock::new(|| {
    let classes = r"(?:javax?|sos|(?:com|org|net)\.[a-z]\w*)(?:\.[a-z]\w*)+\.[A-Z]+[a-z]\w*";
    let others = r"javax?\.(?:io|lang|net|sql|text|util|xml)\b|Packages\.[\w.]+|Java\.type\b|JavaImporter\b";
    pattern(&format!(r"(?:^|[^\w.$])(?<name>{classes}|{others})"))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// JobScheduler's SpiderMonkey let a script assign to `params.value("k")` and call `order.id()`. Both become
/// calls into the prelude, which treats the script's own objects as before. Every line keeps its number.
pub fn translate(compiler: &Runtime, script: String) -> String {
    let script = rewrite(compiler, script, &ASSIGNED_CALL, |found| {
        Some(format!(".${}.value{}", &found["name"], &found["assignment"]))
    });
    rewrite(compiler, script, &CALLED_PROPERTY, |found| {
        found.name("inherited").is_none().then(|| format!(".$called('{}')", &found["name"]))
    })
}

/// Goes from left to right, so that the text before each match compiles.
fn rewrite(
    compiler: &Runtime,
    mut script: String,
    pattern: &Regex,
    replacement: impl Fn(&Captures<'_>) -> Option<String>,
) -> String {
    let mut from = 0;
    while let Some(found) = pattern.captures_at(&script, from) {
        let (whole, name) = (found.get_match().range(), name_start(&found));
        from = name;
        if let Some(text) = replacement(&found).filter(|_| is_code(compiler, &script, name)) {
            script.replace_range(whole, &text);
        }
    }
    script
}

/// Each with its line.
pub fn uses_of_java<'s>(compiler: &Runtime, script: &'s str) -> Vec<(u32, &'s str)> {
    let names = JAVA.captures_iter(script).filter_map(|found| found.name("name"));
    let in_code = names.filter(|name| is_code(compiler, script, name.start())).take(MOST_JAVA_REPORTS);
    in_code.map(|name| (line_breaks(&script[..name.start()]) + 1, name.as_str())).collect()
}

fn name_start(found: &Captures<'_>) -> usize {
    found.name("name").expect("each pattern has this group").start()
}

/// Whether a name stands outside strings, comments and regular expressions. The engine's own parser decides:
/// only there does it object to the nonsense that is put in front.
fn is_code(compiler: &Runtime, script: &str, name: usize) -> bool {
    let (before, after) = script.split_at(name);
    let compiled = compiler.compile(&format!("{before}_.@{after}"));
    compiled.is_err_and(|thrown| thrown.text.contains("expecting field name"))
}
