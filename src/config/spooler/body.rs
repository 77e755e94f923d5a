//! The objects that `scheduler.xml` and its bases define, and their start-up commands.

use std::sync::Arc;

use indexmap::IndexMap;

use super::head::Head;
use super::sections::applies_to;
use crate::config::commands::{self, Instruction};
use crate::config::context::Context;
use crate::config::objects::{Object, Objects};
use crate::config::reading::{Findings, Key, Kind};
use crate::config::{Code, Element, job, notify, service};
use crate::model::path::ObjectPath;

/// The children of `<config>` that are read here.
pub const ELEMENTS: &[&str] =
    &["jobs", "job_chains", "locks", "process_classes", "monitors", "schedules", "notify", "commands"];

/// The second is the older name.
pub const HTTP_SERVER: &[&str] = &["http_server", "web_services"];

/// The name of a list, that of its members, and their kind.
type List = (&'static str, &'static str, Kind);

const JOBS: List = ("jobs", "job", Kind::Job);
const ADD_JOBS: &str = "add_jobs";
const SCHEDULES: List = ("schedules", "schedule", Kind::Schedule);
const OTHER_LISTS: [List; 4] = [
    ("job_chains", "job_chain", Kind::Chain),
    ("locks", "lock", Kind::Lock),
    ("process_classes", "process_class", Kind::ProcessClass),
    ("monitors", "monitor", Kind::Monitor),
];

pub struct Body<'a> {
    configs: Vec<Element<'a>>,
    instance: &'a str,
}

impl<'a> Body<'a> {
    pub fn new(head: &'a Head, context: &'a Context, findings: &'a Findings) -> Self {
        let configs = head.sections.iter().map(|section| section.open(context, findings)).collect();
        Self { configs, instance: &head.settings.id }
    }

    /// They are read before all else, since run times refer to them.
    pub fn read_schedules(&self, objects: &mut Objects) {
        self.read_list(SCHEDULES, objects);
    }

    pub fn read_objects(&self, objects: &mut Objects) {
        self.read_jobs(objects);
        OTHER_LISTS.into_iter().for_each(|list| self.read_list(list, objects));
        self.read_notifications(objects);
        self.read_services(objects);
    }

    /// `None` if one of them is faulty, since that stops start-up.
    pub fn read_startup_commands(&self) -> Option<Vec<Instruction>> {
        let mut instructions = Some(Vec::new());
        for list in self.configs.iter().flat_map(|config| config.children("commands")) {
            let others = list.elements().filter(|command| !is_definition(command));
            let read = list.checked(|| others.filter_map(|command| commands::read_one(&command)).collect());
            instructions = instructions.zip(read).map(|(earlier, read)| [earlier, read].concat());
        }
        instructions
    }

    fn read_services(&self, objects: &mut Objects) {
        for server in self.configs.iter().flat_map(|config| config.children_among(HTTP_SERVER)) {
            server.opaque();
            for element in server.children("web_service") {
                let id = service::url_path(&element).unwrap_or_default();
                let key = Key { id, ..Key::new(Kind::Service, ObjectPath::root()) };
                objects.define(key, element, |element| {
                    Some(Object::Service(Arc::new(service::read(&element)?)))
                });
            }
        }
    }

    fn read_notifications(&self, objects: &mut Objects) {
        for (index, element) in self.configs.iter().flat_map(|config| config.children("notify")).enumerate() {
            let key = Key { id: (index + 1).to_string(), ..Key::new(Kind::Notification, ObjectPath::root()) };
            objects.define(key, element, |element| notify::read(&element).map(Object::Notification));
        }
    }

    fn read_list(&self, list: List, objects: &mut Objects) {
        for (path, element) in self.members(list) {
            objects.define_named(list.2, path, element);
        }
    }

    fn read_jobs(&self, objects: &mut Objects) {
        let mut jobs: IndexMap<ObjectPath, Vec<Element<'a>>> = IndexMap::new();
        for (path, element) in self.members(JOBS) {
            jobs.entry(path).or_default().push(element);
        }
        for (path, mut layers) in jobs {
            let Some(last) = layers.pop() else { continue };
            objects.define(Key::new(Kind::Job, path.clone()), last, move |last| {
                let mut layers = layers;
                layers.push(last);
                job::read(&layers, path).map(Object::Job)
            });
        }
    }

    /// The members of every list of this kind, each with its path.
    fn members(&self, (list_name, member_name, kind): List) -> Vec<(ObjectPath, Element<'a>)> {
        let mut members = Vec::new();
        for list in self.configs.iter().flat_map(|config| lists_in(config, list_name)) {
            if kind == Kind::ProcessClass && list.boolean("ignore") == Some(true) {
                list.opaque();
                continue;
            }
            let ours = list.children(member_name).filter(|member| applies_to(Some(self.instance), member));
            members.extend(ours.filter_map(|member| Some((path_of(&member, kind)?, member))));
            list.finish();
        }
        members
    }
}

/// Start-up commands that define objects count as members of the lists, so that no file is written for them.
fn lists_in<'a>(config: &Element<'a>, list_name: &'static str) -> Vec<Element<'a>> {
    let mut lists: Vec<_> = config.children(list_name).collect();
    for commands in config.children("commands") {
        commands.opaque();
        if list_name == JOBS.0 {
            lists.extend(commands.children(ADD_JOBS));
        }
        lists.push(commands);
    }
    lists
}

fn is_definition(command: &Element<'_>) -> bool {
    let mut names =
        OTHER_LISTS.iter().chain([&JOBS, &SCHEDULES]).map(|(_, member, _)| *member).chain([ADD_JOBS]);
    let defines = names.any(|name| name == command.name());
    if defines {
        command.opaque();
    }
    defines
}

fn path_of(element: &Element<'_>, kind: Kind) -> Option<ObjectPath> {
    let path = ObjectPath::new(element.text("name").unwrap_or_default());
    if path.name().is_empty() && kind != Kind::ProcessClass {
        element.opaque();
        element.error(Code::Syntax, format!("this {kind} has no name; add `name`"));
        return None;
    }
    Some(path)
}
