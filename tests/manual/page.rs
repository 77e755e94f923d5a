//! The Markdown files, and their fenced blocks.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

pub struct Page {
    /// From the project's root.
    pub name: String,
    pub text: String,
}

pub struct Block<'a> {
    pub language: &'a str,
    pub text: &'a str,
    /// Set if the sentence before the block ends in "as `FILE`:".
    pub save_as: Option<&'a str>,
}

pub fn in_project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self { name: name.to_owned(), text: fs::read_to_string(in_project(name)).unwrap() }
    }

    pub fn all() -> Vec<Self> {
        let names = ["", "docs/", "docs/reference/"].into_iter().flat_map(|folder| {
            let entries = fs::read_dir(in_project(folder)).unwrap();
            entries.map(move |entry| format!("{folder}{}", entry.unwrap().file_name().display()))
        });
        names.filter(|name| name.ends_with(".md")).map(|name| Self::read(&name)).collect()
    }

    pub fn blocks(&self) -> Vec<Block<'_>> {
        let block = Regex::new(r"(?s)(?:\sas `([^`]+)`:\s+)?```(\w*)\n(.*?)```").unwrap();
        let blocks = block.captures_iter(&self.text).map(|found| {
            let [save_as, language, text] = [1, 2, 3].map(|group| found.get(group).map(|part| part.as_str()));
            Block { language: language.unwrap(), text: text.unwrap(), save_as }
        });
        blocks.collect()
    }

    /// The text outside fenced blocks.
    pub fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }
}
