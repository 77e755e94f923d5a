//! What is in a folder. It blocks.

use std::{fs, io};

use crate::jobs::sighting::Sighting;
use crate::model::file_orders::FileOrderSource;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<(Box<str>, Sighting)>,
    /// Those that match but are not UTF-8, which no order could name.
    pub unusable_names: Vec<String>,
}

pub fn list(source: &FileOrderSource) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in fs::read_dir(&source.directory)? {
        let name = entry?.file_name();
        if source.rule_for(&name.to_string_lossy()).is_none() {
            continue;
        }
        match name.to_str() {
            Some(name) => listing
                .files
                .extend(Sighting::take(&source.directory.join(name))?.map(|seen| (name.into(), seen))),
            None => listing.unusable_names.push(name.to_string_lossy().into_owned()),
        }
    }
    Ok(listing)
}
