use jobgate::model::secrets::Secrets;
use proptest::prelude::*;

fn masked(secrets: &Secrets, text: &str) -> String {
    let mut text = text.to_owned();
    secrets.mask(&mut text);
    text
}

#[test]
fn few_or_many_secrets_are_masked_in_each_spelling_and_where_they_overlap() {
    for count in [0, 5_000] {
        let (others, long) =
            (Vec::from_iter((0..count).map(|number| format!("key-{number}!"))), "L".repeat(9_000));
        let own = ["xa", "abcdef", "cd", "p&q \"r\"", &long];
        let mut secrets: Secrets = others.iter().map(String::as_str).chain(own).collect();
        let text = format!(r#"xabcdef, p&amp;q "r", p%26q+%22r%22, p&q \"r\", {long}, late"#);
        assert_eq!(masked(&secrets, &text), "***, ***, ***, ***, ***, late");
        secrets.add("late");
        assert_eq!(masked(&secrets, "late"), "***");
        assert_eq!(masked(&secrets, &others.join(" ")), vec!["***"; count].join(" "));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_secret_survives_masking(values in prop::collection::vec("[abc]{2,6}", 0..60), text in "[abc ]{0,40}") {
        let secrets: Secrets = values.iter().map(String::as_str).collect();
        let shown = masked(&secrets, &text);
        prop_assert!(values.iter().all(|value| !shown.contains(value)));
        prop_assert_eq!(secrets.occur_in(text.as_bytes()), shown != text);
    }
}
