//! `<file_order_source>` and `<file_order_sink>`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use super::element::Element;
use super::problem::Code;
use crate::model::action::Action;
use crate::model::chain::{Node, Work};
use crate::model::file_orders::{FileOrderSource, FileRule, FileSink, Pace};

/// The sources of a `<job_chain>` with these nodes. Those of one folder become one, so that a file that
/// matches several makes one order.
pub fn read_sources(chain: &Element<'_>, nodes: &IndexMap<String, Node>) -> Vec<Arc<FileOrderSource>> {
    let mut sources = Vec::<FileOrderSource>::new();
    for source in chain.children("file_order_source").filter_map(|element| read_source(&element, nodes)) {
        match sources.iter_mut().find(|known| known.directory == source.directory) {
            Some(known) => {
                known.rules.extend(source.rules);
                known.pace.repeat = known.pace.repeat.into_iter().chain(source.pace.repeat).min();
                known.max = known.max.into_iter().chain(source.max).min();
                known.pace.steady = known.pace.steady.max(source.pace.steady);
            }
            None => sources.push(source),
        }
    }
    sources.into_iter().map(Arc::new).collect()
}

fn read_source(element: &Element<'_>, nodes: &IndexMap<String, Node>) -> Option<FileOrderSource> {
    let max = element.integer::<usize>("max").filter(|max| *max > 0);
    element.no_effect("alert_when_directory_missing", "a missing folder is logged; remove it");
    let rule = FileRule { regex: element.regex("regex"), state: start_state(element, nodes) };
    let pace = read_pace(element);
    let directory = element.need("directory", folder)?;
    if !directory.is_dir() {
        let cause = format!("there is no folder `{}`", directory.display());
        element.warning(Code::Missing, format!("{cause}; it is watched once it has been created"));
    }
    Some(FileOrderSource { directory, pace, max, rules: vec![rule] })
}

fn start_state(element: &Element<'_>, nodes: &IndexMap<String, Node>) -> Option<String> {
    let state = element.text("next_state")?;
    match nodes.get(state).map(|node| &node.work) {
        None => {
            element.error(Code::Missing, format!("no node has the state `{state}`; correct `next_state`"))
        }
        Some(Work::End) => element.bad_value("next_state", "an order cannot start at an end node"),
        Some(_) => {}
    }
    Some(state.to_owned())
}

fn read_pace(element: &Element<'_>) -> Pace {
    let usual = Pace::default();
    let repeat = match element.text("repeat") {
        Some(word) if word.trim().eq_ignore_ascii_case("no") => None,
        _ => element.duration("repeat").or(usual.repeat).filter(|repeat| *repeat != Duration::ZERO),
    };
    let delay_after_error =
        element.duration("delay_after_error").or(repeat).unwrap_or(usual.delay_after_error);
    Pace { repeat, delay_after_error, steady: element.duration("steady").unwrap_or(usual.steady) }
}

/// `None` also for a sink that leaves the file where it is.
pub fn read_sink(element: &Element<'_>) -> Option<Action> {
    let accepts_changes =
        element.choice("if_changed", &[("repeat", false), ("proceed", true)]).unwrap_or(false);
    let move_to = match (element.boolean("remove").unwrap_or(false), folder(element, "move_to")) {
        (true, None) => None,
        (false, Some(folder)) => Some(folder),
        (false, None) => return None,
        (true, Some(_)) => {
            element
                .error(Code::Conflict, "a sink either removes or moves its file; drop `remove` or `move_to`");
            return None;
        }
    };
    Some(Action::FileSink(FileSink { move_to, accepts_changes }))
}

/// In one spelling, since order ids are made of it.
fn folder(element: &Element<'_>, name: &'static str) -> Option<PathBuf> {
    let path = element.folder_path(name)?;
    Some(element.base_for_files(&path).join(path).components().collect())
}
