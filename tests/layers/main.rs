//! Imports point down the list of layers, never up.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 9] = ["cli", "server", "api", "engine", "jobs", "config", "store", "model", "document"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")).collect()
}

#[test]
fn no_layer_names_one_above_it() {
    let mut upward = Vec::new();
    for (index, layer) in LAYERS.iter().enumerate() {
        for file in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer)) {
            let text = fs::read_to_string(&file).unwrap();
            assert!(!text.contains("use crate::{"), "{}: write one `use` for each layer", file.display());
            let named = LAYERS[..index].iter().filter(|above| text.contains(&format!("crate::{above}::")));
            upward.extend(named.map(|above| format!("{} uses {above}", file.display())));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
