use jobgate::server::framing::{Error, Framer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// Text that looks like markup, less what would end the construct that it stands in.
fn tricky(forbidden: &'static str) -> impl Strategy<Value = String> {
    r#"[<>/?!'"\]\[a é-]{0,8}"#.prop_filter("ends early", move |text| !text.contains(forbidden))
}

fn aside() -> impl Strategy<Value = String> {
    prop_oneof![
        tricky("--").prop_map(|text| format!("<!--{text} -->")),
        tricky("?>").prop_map(|text| format!("<?p {text}?>")),
        "[ \r\n\t]{0,3}",
    ]
}

fn start_tag() -> impl Strategy<Value = String> {
    (tricky("\""), tricky("'"), " ?").prop_map(|(a, b, space)| format!(r#"<e a="{a}" b='{b}'{space}"#))
}

fn element() -> impl Strategy<Value = String> {
    start_tag().prop_map(|tag| tag + "/>").prop_recursive(4, 24, 4, |child| {
        let section = tricky("]]>").prop_map(|text| format!("<![CDATA[{text}]]>"));
        let content = prop::collection::vec(prop_oneof![child, aside(), section, tricky("<")], 0..4);
        (start_tag(), content).prop_map(|(tag, content)| format!("{tag}>{}</e >", content.concat()))
    })
}

fn end_of(stream: &[u8], chunk_size: usize) -> Result<Option<usize>, Error> {
    let mut framer = Framer::default();
    for (index, chunk) in stream.chunks(chunk_size).enumerate() {
        if let Some(length) = framer.feed(chunk)? {
            return Ok(Some(index * chunk_size + length));
        }
    }
    Ok(None)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_command_ends_where_its_root_closes(prolog in aside(), root in element(), next in ".{0,9}", size in 1..40usize) {
        let command = prolog + &root;
        prop_assert_eq!(end_of((command.clone() + &next).as_bytes(), size), Ok(Some(command.len())));
    }

    #[test]
    fn chunking_changes_nothing_for_any_bytes(noise in r#"<[<>/?!'"\]\[a\x00-]{0,30}"#, size in 1..9usize) {
        prop_assert_eq!(end_of(noise.as_bytes(), size), end_of(noise.as_bytes(), usize::MAX));
    }
}
