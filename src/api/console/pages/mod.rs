//! One module for each section of the console.

mod backlog;
pub mod chains;
pub mod expressions;
pub mod jobs;
pub mod order;
pub mod orders;
pub mod overview;
mod sample;
pub mod services;
mod standing;
mod steps;
pub mod system;
mod trial;

use askama::Template;

use super::page::Page;
use super::parts::{Cell, Column, Table};
use super::view::{Listing, View};

#[derive(Template)]
#[template(path = "tables.html")]
struct Tables {
    /// What the form that narrows the list holds, if there is one.
    wanted: Option<String>,
    tables: Vec<Table>,
}

/// The page that lists one kind of definition.
fn directory<T>(
    view: &View<'_>,
    section: &'static str,
    listing: Listing<T>,
    columns: &[Column],
    row: impl Fn(&T) -> Vec<Cell>,
) -> Page {
    let table = Table::new("", columns, listing.items.iter().map(row));
    let wanted = view.text("q");
    let if_empty = if wanted.is_empty() { "The configuration defines none." } else { "No name holds that." };
    let tables = vec![Table { links: listing.links, if_empty, ..table }];
    let mut page = Page::new(section, section, Tables { wanted: Some(wanted), tables });
    page.subtitle = listing.summary;
    page
}
