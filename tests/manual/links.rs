use std::fs;

use regex::Regex;

use crate::page::{Page, in_project};

/// As GitHub makes them of headings.
fn anchors(page: &Page) -> Vec<String> {
    let anchor = |heading: &str| {
        let mut anchor = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        anchor
    };
    page.prose().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let own = in_project(&page.name);
    let Ok(target) = fs::canonicalize(if file.is_empty() { own } else { own.with_file_name(file) }) else {
        return false;
    };
    anchor.is_empty() || anchors(&Page::read(target.to_str().unwrap())).iter().any(|known| known == anchor)
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):]+)\)").unwrap();
    let mut broken = Vec::new();
    for page in Page::all() {
        for found in link.captures_iter(&page.prose()).filter(|found| !leads_somewhere(&page, &found[1])) {
            broken.push(format!("{}: {}", page.name, &found[1]));
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_is_in_the_readme() {
    let readme = Page::read("README.md");
    for page in Page::all().iter().filter(|page| page.name != readme.name) {
        assert!(readme.text.contains(&format!("]({})", page.name)), "{} is not in the README", page.name);
    }
}
