//! `<notify>`, in a chain, a job or the whole configuration.

use super::{Code, Element, Kind, http, when};
use crate::model::addressee::{Fingerprint, Mark};
use crate::model::notify::{Happening, Notify};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::words;

const HAPPENINGS: [(&str, Happening); 5] = [
    ("ended", Happening::Ended),
    ("succeeded", Happening::Succeeded),
    ("failed", Happening::Failed),
    ("suspended", Happening::Suspended),
    ("stopped", Happening::Stopped),
];

pub fn read_all(parent: &Element<'_>) -> Vec<Notify> {
    parent.children("notify").filter_map(|element| read(&element)).collect()
}

pub fn read(element: &Element<'_>) -> Option<Notify> {
    let when = when::read(element);
    let receiver = receiver(element);
    let state = element.text("state").map(str::to_owned);
    let (on, state) = match state {
        Some(state) if !element.has("on") => (vec![Happening::Reached(state)], None),
        state => (element.need_parsed("on", happenings)?, state),
    };
    let (job, mark, params) = receiver?;
    Some(Notify { on, state, when, job, mark, params })
}

fn happenings(text: &str) -> Result<Vec<Happening>, &'static str> {
    let known =
        |word: &str| Some(HAPPENINGS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))?.1.clone());
    let list = text
        .split('|')
        .flat_map(words)
        .map(known)
        .collect::<Option<Vec<_>>>()
        .filter(|list| !list.is_empty());
    list.ok_or("use `ended`, `succeeded`, `failed`, `suspended` or `stopped`, or several of them")
}

fn receiver(element: &Element<'_>) -> Option<(ObjectPath, Option<Mark>, Params)> {
    match (element.child("http"), element.child("start_job")) {
        (Some(call), None) => {
            let job = element.hidden_job(http::read_delivery(&call)?);
            Some((job, Some(mark(element, &call)), Params::default()))
        }
        (None, Some(start)) => {
            let params = start.params();
            let job = start.need_reference("job", Kind::Job)?;
            Some((job, None, params))
        }
        (call, start) => {
            call.iter().chain(&start).for_each(Element::opaque);
            element.error(Code::Syntax, "<notify> holds either an <http> or a <start_job>; give exactly one");
            None
        }
    }
}

fn mark(element: &Element<'_>, call: &Element<'_>) -> Mark {
    let [on, state] = ["on", "state"].map(|name| element.text(name).unwrap_or_default());
    let when = element.node().children().filter(|child| child.name() == "when");
    let when: String = when.map(|when| when.to_xml()).collect();
    Mark {
        occasion: Fingerprint::of(&format!("{on}/{state}/{when}")),
        call: Fingerprint::of(&call.node().to_xml()),
    }
}
