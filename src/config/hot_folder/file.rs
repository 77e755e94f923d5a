//! One file of the hot folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ring::digest::{SHA256, digest};

use crate::config::context::Context;
use crate::config::files::{parse_bytes, parse_file};
use crate::config::objects::{self, Entry, Object, Objects, Part};
use crate::config::problem::{Code, Problem, nearest};
use crate::config::reading::{Findings, Key, Kind, Reading};
use crate::config::{Element, chain, commands};
use crate::document::xml::Document;
use crate::model::command::NewOrder;
use crate::model::path::ObjectPath;

/// By the word before `.xml`, which is also the root element's name.
pub const KINDS: [(&str, Kind); 7] = [
    ("job", Kind::Job),
    ("job_chain", Kind::Chain),
    ("order", Kind::Order),
    ("lock", Kind::Lock),
    ("process_class", Kind::ProcessClass),
    ("schedule", Kind::Schedule),
    ("monitor", Kind::Monitor),
];

#[derive(Debug)]
pub struct HotFile {
    pub path: PathBuf,
    pub key: Key,
    root_name: &'static str,
}

impl HotFile {
    /// `None` for a file that defines no object, such as one that is included.
    pub(super) fn named(path: &Path, folder: &ObjectPath, file_name: &str) -> Result<Option<Self>, Problem> {
        let mut parts = file_name.rsplitn(3, '.');
        let is_xml = parts.next().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"));
        let (true, Some(word), Some(name)) = (is_xml, parts.next(), parts.next()) else { return Ok(None) };
        let Some(&(root_name, kind)) = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word))
        else {
            let Some(meant) = nearest(word, KINDS.map(|(word, _)| word)) else { return Ok(None) };
            let text = format!("this file defines nothing; if it should, name it `{name}.{meant}.xml`");
            return Err(Problem::warning(path, 1, Code::UnknownName, text));
        };
        let key = match (kind, name.split_once(',')) {
            (Kind::Order, Some((chain, id))) if !chain.is_empty() && !id.is_empty() => {
                Key { kind, path: folder.join(chain), id: id.to_owned() }
            }
            (Kind::Order, _) => {
                let text = "an order's file name has its chain and its id; name it `CHAIN,ID.order.xml`";
                return Err(Problem::error(path, 1, Code::Syntax, text));
            }
            _ => Key::new(kind, folder.join(name)),
        };
        Ok(Some(Self { path: path.into(), key, root_name }))
    }

    pub fn read(&self, context: &Context, previous: Option<&Part>) -> Part {
        let ((), part) = Part::read(previous, |findings, objects| {
            self.define(parse_file(&self.path, findings), context, findings, objects);
        });
        part
    }

    fn define(
        &self,
        document: Option<Document>,
        context: &Context,
        findings: &Findings,
        objects: &mut Objects,
    ) {
        let Some(document) = document else {
            objects.entries.insert(self.key.clone(), Entry::broken(self.path.clone(), 1));
            return;
        };
        let folder = self.key.path.folder();
        let root = Element::new(document.root(), Reading::of_file(&self.path, &folder, context, findings));
        objects.define(self.key.clone(), root, |root| self.read_root(&root));
    }

    fn read_root(&self, root: &Element<'_>) -> Option<Object> {
        let Key { kind, path, .. } = &self.key;
        let is_synonym = *kind == Kind::Order && root.name() == "add_order";
        if root.name() != self.root_name && !is_synonym {
            root.opaque();
            let cause =
                format!("the file's name calls for <{}>, but it holds <{}>", self.root_name, root.name());
            root.error(Code::Syntax, format!("{cause}; rename the file or the element"));
            return None;
        }
        self.check_name(root);
        match kind {
            Kind::Order => self.read_order(root).map(|order| Object::Order(Arc::new(order))),
            Kind::Chain => {
                let mut chain = chain::read(root, path.clone());
                let beside = self.path.with_file_name(format!("{}.config.xml", path.name()));
                chain::node_params::read(root, &beside, &mut chain);
                root.finish();
                Some(Object::Chain(Arc::new(chain)))
            }
            _ => objects::read_named(*kind, path.clone(), root),
        }
    }

    fn check_name(&self, root: &Element<'_>) {
        let Key { kind, path, id } = &self.key;
        let disagree =
            |name, expected| root.bad_value(name, format!("the file's name says `{expected}`; remove it"));
        let attribute = if *kind == Kind::Order { "job_chain" } else { "name" };
        if root
            .text(attribute)
            .is_some_and(|name| ![root.folder().join(name), ObjectPath::new(name)].contains(path))
        {
            disagree(attribute, path.name());
        }
        if *kind == Kind::Order && root.text("id").is_some_and(|written| written != id) {
            disagree("id", id);
        }
    }

    fn read_order(&self, root: &Element<'_>) -> Option<NewOrder> {
        root.refer_to(Kind::Chain, &self.key.path);
        let mut order = commands::read_order_file(root, self.key.path.clone(), &self.key.id)?;
        // Parameters and run time count as they came out, since includes, variables and schedules change them.
        let definition = serde_json::json!([root.node().to_xml(), order.params, order.run_time]).to_string();
        order.origin.permanent = Some(hex::encode(&digest(&SHA256, definition.as_bytes()).as_ref()[..16]));
        Some(order)
    }
}

/// The problems that `text` would have as the file of that name in that folder of the hot folder.
pub fn check_text(context: &Context, folder: &ObjectPath, file_name: &str, text: &[u8]) -> Vec<Problem> {
    let path = context.hot_folder.join(folder.relative()).join(file_name);
    match HotFile::named(&path, folder, file_name) {
        Ok(Some(file)) => {
            let ((), part) = Part::read(None, |findings, objects| {
                file.define(parse_bytes(&path, text, findings), context, findings, objects);
            });
            part.problems
        }
        Ok(None) => {
            vec![Problem::error(&path, 1, Code::UnknownName, "no kind of object has such a file name")]
        }
        Err(problem) => vec![problem],
    }
}
