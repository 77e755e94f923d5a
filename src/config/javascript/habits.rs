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
/// In bytes. The parser looks for a closing bracket to tell what the opening one means.
const LOOKAHEAD: usize = 4096;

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

/// The start of a line that cannot go on with a statement that is whole before it.
static FRESH_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[ \t]*(?:(?<goes_on>(?:else|catch|finally|while|in|instanceof)\b)|[A-Za-z_$])")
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
    let (mut from, mut probe) = (0, Probe::new(compiler));
    while let Some(found) = pattern.captures_at(&script, from) {
        let (whole, name) = (found.get_match().range(), name_start(&found));
        from = name;
        if let Some(text) = replacement(&found).filter(|_| probe.is_code(&script, name)) {
            script.replace_range(whole, &text);
        }
    }
    script
}

/// Each with its line.
pub fn uses_of_java<'s>(compiler: &Runtime, script: &'s str) -> Vec<(u32, &'s str)> {
    let names = JAVA.captures_iter(script).filter_map(|found| found.name("name"));
    let mut probe = Probe::new(compiler);
    let in_code = names.filter(|name| probe.is_code(script, name.start())).take(MOST_JAVA_REPORTS);
    in_code.map(|name| (line_breaks(&script[..name.start()]) + 1, name.as_str())).collect()
}

fn name_start(found: &Captures<'_>) -> usize {
    found.name("name").expect("each pattern has this group").start()
}

/// Asks the engine's own parser about names, from left to right.
struct Probe<'a> {
    compiler: &'a Runtime,
    /// Whole statements end here, so no question needs what comes before.
    start: usize,
}

impl<'a> Probe<'a> {
    fn new(compiler: &'a Runtime) -> Self {
        Self { compiler, start: 0 }
    }

    /// Whether a name stands outside strings, comments and regular expressions. Only there does the parser
    /// object to the nonsense that is put in front.
    fn is_code(&mut self, script: &str, name: usize) -> bool {
        self.skip_statements(script, name);
        let (before, after) =
            (&script[self.start..name], &script[name..script.floor_char_boundary(name + LOOKAHEAD)]);
        // The last name keeps a cut after a dot from raising the same objection.
        let compiled = self.compiler.compile(&format!("{before}_.@{after}\n_"));
        compiled.is_err_and(|thrown| thrown.text.contains("expecting field name"))
    }

    /// Moves to the last of the least indented lines before `name`, if a statement of the top level begins there.
    fn skip_statements(&mut self, script: &str, name: usize) {
        let lines = script[self.start..name].rmatch_indices('\n').map(|(at, _)| self.start + at + 1);
        let is_fresh = |line: &usize| {
            FRESH_LINE.captures(&script[*line..]).is_some_and(|found| found.name("goes_on").is_none())
        };
        let indent = |line: &usize| script[*line..].find(|character| !matches!(character, ' ' | '\t'));
        if let Some(line) = lines.filter(is_fresh).min_by_key(indent)
            && self.compiler.compile(&script[self.start..line]).is_ok()
        {
            self.start = line;
        }
    }
}
