use jobgate::model::settings::Limits;

use crate::page::Page;

#[test]
fn the_table_of_limits_gives_the_real_defaults() {
    let mib = |bytes: usize| format!("{} MiB", bytes >> 20);
    let limits = Limits::default();
    let defaults = [
        ("body", mib(limits.body_bytes)),
        ("in_flight", mib(limits.bytes_in_flight)),
        ("connections", limits.connections.to_string()),
        ("silence", format!("{} s", limits.silence.as_secs())),
        ("depth", limits.depth.to_string()),
        ("params", limits.params.to_string()),
        ("children", limits.children.to_string()),
        ("split_depth", limits.split_depth.to_string()),
        ("log", mib(limits.log_bytes)),
        ("script_time", format!("{} s", limits.script_time.as_secs())),
        ("script_memory", mib(limits.script_memory)),
    ];
    let page = Page::read("docs/guarantees.md");
    for (attribute, default) in defaults {
        let row = page.text.lines().find(|line| line.ends_with(&format!("| `{attribute}` |")));
        let shown = row.expect(attribute).split(" | ").nth(1).unwrap().replace(',', "");
        let is_default = format!("{shown} ").replace(". ", " ").starts_with(&format!("{default} "));
        assert!(is_default, "`{attribute}` is {default}, not {shown}");
    }
}
