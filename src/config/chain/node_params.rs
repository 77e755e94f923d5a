//! `CHAIN.config.xml`, which gives parameters to the nodes of the chain beside it.

use std::path::Path;

use crate::config::params::Values;
use crate::config::{Code, Element};
use crate::model::chain::Chain;
use crate::model::params::Params;

pub fn read(chain_element: &Element<'_>, file: &Path, chain: &mut Chain) {
    chain_element.watch(file);
    if !file.is_file() {
        return;
    }
    chain_element.read_document(file, |settings| {
        settings.opaque();
        // The editor has also written `application` here.
        for section in settings.children_among(&["job_chain", "application"]) {
            section.opaque();
            section.children("order").for_each(|order| read_order(&order, chain));
        }
    });
}

fn read_order(order: &Element<'_>, chain: &mut Chain) {
    order.ignore_children(&["note"]);
    let for_all = params_of(order);
    chain.nodes.values_mut().for_each(|node| node.params.merge(&for_all));

    for process in order.children("process") {
        process.ignore_children(&["note"]);
        let params = params_of(&process);
        let Some(state) = process.required("state") else { continue };
        match chain.nodes.get_mut(state) {
            Some(node) => node.params.merge(&params),
            None => {
                let cause = format!("job chain `{}` has no state `{state}`", chain.path);
                process.warning(Code::Missing, format!("{cause}; correct it, or remove this <process>"));
            }
        }
    }
}

/// `${name}` is filled when a step runs.
fn params_of(parent: &Element<'_>) -> Params {
    let params = parent.params_with(Values::AsWritten);
    for param in params.iter().filter(|param| param.value.contains("${file_content:")) {
        let cause =
            format!("`${{file_content:…}}` in `{}` would let an order choose a file to read", param.name);
        parent.error(Code::Unsupported, format!("{cause}; have the job read the file"));
    }
    params
}
