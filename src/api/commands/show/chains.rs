//! `<job_chain>` and `<job_chains>`.

use std::slice;

use tokio::task::coop::consume_budget;

use super::listing::Listing;
use crate::api::commands::error::Error;
use crate::config::commands::Detail;
use crate::config::{Key, Kind};
use crate::model::chain::{Chain, Node, Work};
use crate::model::documents::{Attributes, OrderDocument};
use crate::model::history::OrderFilter;
use crate::model::order::{Place, Target};
use crate::model::path::ObjectPath;
use crate::model::switches::NodeAction;

impl Listing<'_, '_> {
    pub async fn show_chain(&mut self, path: ObjectPath) -> Result<(), Error> {
        let key = Key::new(Kind::Chain, path.clone());
        if !self.viewer.configuration.objects.contains_key(&key) {
            return Err(Error::UnknownObject(key));
        }
        self.write_chain(&path, true).await
    }

    pub async fn show_chains(&mut self) -> Result<(), Error> {
        let root = ObjectPath::root();
        self.write_chains(&self.paths(Kind::Chain, |path| path.folder() == root)).await
    }

    pub async fn write_chains(&mut self, paths: &[ObjectPath]) -> Result<(), Error> {
        self.viewer.out.open("job_chains").shown("count", paths.len());
        for path in paths {
            self.write_chain(path, false).await?;
        }
        self.viewer.out.close();
        Ok(())
    }

    async fn write_chain(&mut self, path: &ObjectPath, is_alone: bool) -> Result<(), Error> {
        consume_budget().await;
        let Some(chain) = self.viewer.definitions.chains.get(path).cloned() else {
            self.open_object("job_chain", path);
            self.viewer.out.attribute("state", "not_initialized");
            self.write_origin(Kind::Chain, path, None);
            self.viewer.out.close();
            return Ok(());
        };
        self.open_chain(&chain);
        for (state, node) in &chain.nodes {
            self.write_node(&place(&chain, state), node).await?;
        }
        if !chain.file_sources.is_empty() && (is_alone || self.wants(Detail::Blacklist)) {
            self.write_blacklist(&chain).await?;
        }
        if is_alone || self.wants(Detail::OrderHistory) || self.view.max_order_history > 0 {
            self.write_order_history(&chain).await?;
        }
        self.viewer.out.close();
        Ok(())
    }

    fn open_chain(&mut self, chain: &Chain) {
        let backlogs: Vec<_> = chain.nodes.keys().map(|state| self.backlog(&place(chain, state))).collect();
        let is_stopped = self.switches.stopped_chains.contains(&chain.path);
        self.open_object("job_chain", &chain.path);
        let out = &mut self.viewer.out;
        out.attribute("state", if is_stopped { "stopped" } else { "running" })
            .filled("title", &chain.title)
            .shown("orders", backlogs.iter().map(|backlog| backlog.total()).sum::<usize>())
            .shown("running_orders", backlogs.iter().map(|backlog| backlog.running).sum::<usize>())
            .optional("max_orders", chain.max_orders)
            .attribute("orders_recoverable", "yes");
        self.write_origin(Kind::Chain, &chain.path, Some(&chain.source));
    }

    async fn write_node(&mut self, place: &Place, node: &Node) -> Result<(), Error> {
        let action = match self.switches.action_at(place) {
            NodeAction::Process => "",
            NodeAction::Stop => "stop",
            NodeAction::NextState => "next_state",
        };
        let out = &mut self.viewer.out;
        match &node.work {
            Work::Job(job) => out.open("job_chain_node").attribute("job", job.as_str()),
            Work::Chain(inner) => out.open("job_chain_node.job_chain").attribute("job_chain", inner.as_str()),
            Work::End => out.open("job_chain_node"),
        };
        out.attribute("state", &place.state)
            .optional("next_state", node.next_state.as_ref())
            .optional("error_state", node.error_state.as_ref())
            .filled("action", action);
        if let Some(job) = node.job().filter(|_| self.wants(Detail::JobChainJobs)) {
            self.write_job(job, None).await?;
        }
        if node.job().is_some() || self.backlog(place).total() > 0 {
            self.write_queue(slice::from_ref(place), self.wants(Detail::JobChainOrders)).await?;
        }
        self.viewer.out.close();
        Ok(())
    }

    async fn write_blacklist(&mut self, chain: &Chain) -> Result<(), Error> {
        let orders = self.viewer.engine.blacklist(chain).await?;
        self.viewer.out.open("blacklist").shown("count", orders.len());
        let listed = if self.wants(Detail::Blacklist) { self.allowance(orders.len()) } else { 0 };
        self.spend(listed);
        for order in &orders[..listed] {
            OrderDocument { order, definitions: &self.viewer.definitions, step: None }
                .open(&mut self.viewer.out);
            self.viewer.out.flag("on_blacklist", true).close();
        }
        self.viewer.out.close();
        Ok(())
    }

    async fn write_order_history(&mut self, chain: &Chain) -> Result<(), Error> {
        let filter = OrderFilter {
            target: Some(Target::Chain(chain.path.clone())),
            ended: Some(true),
            limit: self.view.max_order_history,
            ..OrderFilter::default()
        };
        let orders = self.read_orders(filter).await?;
        self.viewer.out.open("order_history");
        self.write_orders(orders).await?;
        self.viewer.out.close();
        Ok(())
    }
}

fn place(chain: &Chain, state: &str) -> Place {
    Place { target: Target::Chain(chain.path.clone()), state: state.to_owned() }
}
