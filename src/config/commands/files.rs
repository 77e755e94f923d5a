//! The commands that write and delete files of the hot folder.

use super::{Instruction, required_path};
use crate::config::element::Element;
use crate::config::hot_folder::KINDS;
use crate::config::problem::Code;
use crate::config::reading::{Key, Kind};
use crate::model::path::ObjectPath;

const LONGEST_NAME: usize = 200;

/// A file to be written. Its text is checked when the command runs.
#[derive(Clone, Debug)]
pub struct Definition {
    pub key: Key,
    pub file_name: String,
    pub xml: String,
}

pub(super) fn define(element: &Element<'_>) -> Option<Instruction> {
    require_allowance(element)?;
    Some(Instruction::Define(vec![read_definition(element, &ObjectPath::root())?]))
}

pub(super) fn add_jobs(element: &Element<'_>) -> Option<Instruction> {
    require_allowance(element)?;
    let jobs = element.children("job").filter_map(|job| read_definition(&job, &ObjectPath::root()));
    Some(Instruction::Define(jobs.collect()))
}

pub(super) fn modify_hot_folder(element: &Element<'_>) -> Option<Instruction> {
    require_allowance(element)?;
    let folder = element.parsed("folder", parse_path).unwrap_or_else(ObjectPath::root);
    let objects = element.elements().filter_map(|object| read_definition(&object, &folder));
    Some(Instruction::Define(objects.collect()))
}

pub(super) fn remove_chain(element: &Element<'_>) -> Option<Instruction> {
    Some(Instruction::Remove(Key::new(Kind::Chain, required_path(element, "job_chain", Kind::Chain)?)))
}

fn require_allowance(element: &Element<'_>) -> Option<()> {
    if element.context().allow.define_jobs {
        return Some(());
    }
    element.opaque();
    let remedy = "define the object in the configuration, or add <allow define_jobs=\"yes\"/> to it";
    element.error(Code::NotAllowed, format!("the command <{}> is turned off; {remedy}", element.name()));
    None
}

fn read_definition(element: &Element<'_>, folder: &ObjectPath) -> Option<Definition> {
    element.opaque();
    let Some(&(word, kind)) = KINDS.iter().find(|(word, _)| *word == element.name()) else {
        element.unknown(&KINDS.map(|(word, _)| word));
        return None;
    };
    let attribute = if kind == Kind::Order { "job_chain" } else { "name" };
    let named = element.need_parsed(attribute, parse_path)?;
    let path = if named.folder() == ObjectPath::root() { folder.join(named.name()) } else { named };
    if path == *folder {
        element.bad_value(attribute, "give a name");
    }
    if kind != Kind::Order {
        let file_name = format!("{}.{word}.xml", path.name());
        return Some(Definition { key: Key::new(kind, path), file_name, xml: element.node().to_xml() });
    }
    let id = element.need_parsed("id", |id| check_name(id).map(str::to_owned))?;
    let file_name = format!("{},{id}.{word}.xml", path.name());
    Some(Definition { key: Key { kind, path, id }, file_name, xml: element.node().to_xml() })
}

fn parse_path(text: &str) -> Result<ObjectPath, &'static str> {
    text.split('/').filter(|part| !part.is_empty()).try_for_each(|part| check_name(part).map(drop))?;
    Ok(ObjectPath::new(text))
}

/// The hot folder skips names that start with a dot, and `..` would leave it.
fn check_name(name: &str) -> Result<&str, &'static str> {
    let is_odd = |character: char| character.is_control() || matches!(character, '/' | '\\');
    if name.trim_start().starts_with('.') || name.contains(is_odd) || name.len() > LONGEST_NAME {
        return Err("it names a file, so use at most 200 bytes, no dot in front and no slash");
    }
    Ok(name)
}
