//! A run time that cannot be kept stops its job from loading, and says why.

use jobgate::model::path::ObjectPath;

use crate::reading::load;
use crate::support::Folder;

#[test]
fn each_mistake_is_named_with_its_remedy() {
    let many = format!(
        "<month month=\"1 2 3 4 5 6\"><monthdays>{}</monthdays></month>",
        "<day day=\"1\"/>".repeat(200)
    );
    let many = format!("<run_time>{}{many}</run_time>", "<period begin=\"1:00\"/>".repeat(200));
    for (run_time, part) in [
        (r#"<run_time begin="22:00" end="06:00"/>"#, "cannot cross midnight"),
        (r#"<run_time single_start="25:00"/>"#, "from 00:00 to 24:00"),
        (r#"<run_time single_start="7"/>"#, "use HH:MM"),
        (r#"<run_time single_start="7:00" repeat="60"/>"#, "only one of"),
        (r#"<run_time repeat="0.5"/>"#, "whole seconds"),
        (r#"<run_time time_zone="Europe/Berlim"/>"#, "time zone database"),
        (r#"<run_time schedule="nightly"/>"#, "there is no schedule `/nightly`"),
        (r#"<run_time start_time_function="f"/>"#, "not supported"),
        (r#"<run_time><weekdays><day day="8"/></weekdays></run_time>"#, "7 for Sunday"),
        (r#"<run_time><monthdays><day day="0"/></monthdays></run_time>"#, "from 1 to 31"),
        (r#"<run_time><monthdays><weekday day="1" which="0"/></monthdays></run_time>"#, "1 to 5"),
        (r#"<run_time><date date="2031-02-30"/></run_time>"#, "use a date"),
        (r#"<run_time><date date="9999-01-01"/></run_time>"#, "1970 to 2199"),
        (r#"<run_time><weekday day="1"/></run_time>"#, "use `weekdays`"),
        (&many, "periods; use fewer"),
    ] {
        let configuration = load(&Folder::default(), "", run_time);
        let problems = configuration.problems.to_string();
        assert!(problems.contains(part), "{run_time:.100}: {problems}");
        assert!(!configuration.definitions.jobs.contains_key(&ObjectPath::new("j")), "{run_time:.100}");
    }
}
