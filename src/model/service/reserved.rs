//! The parameter names that the caller of a bound service may not set.
//!
//! An order's parameter beats the job's, so without this a caller could redirect any job that takes a folder,
//! an address or a password from its configuration.

use foldhash::{HashMap, HashSet};

use super::Service;
use crate::model::chain::{Node, Work};
use crate::model::command::Command;
use crate::model::definitions::Definitions;
use crate::model::notify::Notify;
use crate::model::order::Target;
use crate::model::params::Params;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReservedName {
    #[error("a caller cannot set the parameter `{0}`, since the configuration sets it")]
    Configured(String),
    #[error(
        "a caller cannot set the parameter `{0}`: names that hold `/`, or begin with `scheduler_`, `order.` or \
         `env.`, are reserved"
    )]
    Form(String),
}

impl Service {
    /// Checks the names of parameters that came from a caller.
    pub fn check_names(&self, params: &Params, definitions: &Definitions) -> Result<(), ReservedName> {
        let mut chains = self.chains().filter(|_| !params.is_empty()).cloned().map(Target::Chain);
        chains.try_for_each(|chain| check_names(params, chain, &Params::default(), definitions))
    }
}

/// Checks a caller's names on their way to `target`, where they join the `settled` ones.
pub fn check_names(
    params: &Params,
    target: Target,
    settled: &Params,
    definitions: &Definitions,
) -> Result<(), ReservedName> {
    let names = || params.iter().map(|param| param.name.as_str());
    if let Some(name) = names().find(|name| has_reserved_form(name)) {
        return Err(ReservedName::Form(name.to_owned()));
    }
    let names: HashMap<_, _> = names().map(|name| (as_variable(name), name)).collect();
    let configured = configured_params(target, definitions);
    let mut configured = configured.into_iter().chain([settled]).flat_map(Params::iter);
    match configured.find_map(|param| names.get(&as_variable(&param.name))) {
        Some(name) => Err(ReservedName::Configured((*name).to_owned())),
        None => Ok(()),
    }
}

fn has_reserved_form(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains('/')
        || name.starts_with("order.")
        || name.starts_with("env.")
        || as_variable(&name).starts_with("SCHEDULER_")
}

/// Names that differ only in letter case or punctuation are the same parameter, or the same variable of a script.
/// Parameters go by lower case and variables by upper case, and some letters meet in only one of the two.
fn as_variable(name: &str) -> String {
    name.to_lowercase().to_uppercase().replace(|character: char| !character.is_alphanumeric(), "_")
}

/// All that the configuration gives to the jobs which an order's parameters can reach from `start`.
fn configured_params(start: Target, definitions: &Definitions) -> Vec<&Params> {
    let mut reach = Reach { params: vec![&definitions.params], pending: vec![start] };
    let mut seen = HashSet::default();
    reach.notifications(&definitions.notify);
    while let Some(target) = reach.pending.pop() {
        if seen.insert(target.clone()) {
            reach.enter(&target, definitions);
        }
    }
    reach.params
}

struct Reach<'a> {
    params: Vec<&'a Params>,
    pending: Vec<Target>,
}

impl<'a> Reach<'a> {
    fn enter(&mut self, target: &Target, definitions: &'a Definitions) {
        if let Some(chain) = definitions.chain_of(target) {
            chain.nodes.values().for_each(|node| self.node(node));
            self.notifications(&chain.notify);
        } else if let Target::Job(path) = target
            && let Some(job) = definitions.jobs.get(path)
        {
            self.params.push(&job.params);
            self.pending.extend(job.action.targets());
            self.notifications(&job.notify);
            let commands = job.exit_commands.iter().flat_map(|block| &block.commands);
            for command in commands {
                if let Command::AddOrder(order) = command
                    && !order.param_sources.is_empty()
                {
                    self.params.push(&order.params);
                    self.pending.push(order.target.clone());
                }
            }
        }
    }

    fn node(&mut self, node: &'a Node) {
        self.params.push(&node.params);
        match &node.work {
            Work::Job(job) => self.pending.push(Target::Job(job.clone())),
            Work::Chain(chain) => self.pending.push(Target::Chain(chain.clone())),
            Work::End => {}
        }
        let added = node.return_codes.iter().flat_map(|rule| &rule.add_orders);
        self.pending.extend(added.map(|order| order.target.clone()));
    }

    fn notifications(&mut self, notifications: &[Notify]) {
        self.pending.extend(notifications.iter().map(|notify| Target::Job(notify.job.clone())));
    }
}
