use jobgate::document::xml::{Document, Limits};
use jobgate::server::framing::{Error, Framer};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::fixtures::{SHOW_STATE, Wire, plain};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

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

/// A command with a few bytes changed, which may or may not leave it well-formed.
fn damaged() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop::sample::select(&b"<>/?!'\"[]-e \0\xef"[..]);
    let change = (any::<prop::sample::Index>(), prop::option::of(byte));
    (aside(), element(), prop::collection::vec(change, 0..4)).prop_map(|(prolog, root, changes)| {
        let mut bytes = (prolog + &root).into_bytes();
        for (place, byte) in changes {
            let place = place.index(bytes.len());
            match byte {
                Some(byte) => bytes.insert(place, byte),
                None => _ = bytes.remove(place),
            }
        }
        bytes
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
    #![proptest_config(seeded())]

    #[test]
    fn a_command_ends_where_its_root_closes(prolog in aside(), root in element(), next in ".{0,9}", size in 1..40usize) {
        let command = prolog + &root;
        prop_assert_eq!(end_of((command.clone() + &next).as_bytes(), size), Ok(Some(command.len())));
    }

    #[test]
    fn the_parser_agrees_on_where_a_damaged_command_ends(bytes in damaged(), size in 1..40usize) {
        let is_document = |&end: &usize| Document::parse(&bytes[..end], None, &Limits::default()).is_ok();
        let first = (1..=bytes.len()).filter(|end| bytes[end - 1] == b'>').find(is_document);
        let framed = end_of(&bytes, size);
        prop_assert!(first.is_none() || framed == Ok(first), "{framed:?}, not {first:?}");
    }

    #[test]
    fn chunking_changes_nothing_for_any_bytes(noise in r#"<[<>/?!'"\]\[a\x00-]{0,30}"#, size in 1..9usize) {
        prop_assert_eq!(end_of(noise.as_bytes(), size), end_of(noise.as_bytes(), usize::MAX));
    }
}

#[tokio::test]
async fn any_bytes_get_whole_answers_and_then_the_end() {
    let (server, mut runner) = (plain().await, TestRunner::new(seeded()));
    for _ in 0..seeded().cases {
        let bytes = damaged().new_tree(&mut runner).unwrap().current();
        let mut wire = Wire::to(&server).await;
        wire.send(&bytes).await;
        wire.half_close().await;
        let answers = wire.rest().await;
        assert!(answers.ends_with("</spooler>\n\0"), "{}: {answers}", bytes.escape_ascii());
    }
    server.command(SHOW_STATE).await;
}
