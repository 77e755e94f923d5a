//! Chains: the list, and each as a graph.

use std::sync::Arc;

use askama::Template;

use super::{backlog, directory, orders};
use crate::api::backlog::Backlog;
use crate::api::console::actions::buttons;
use crate::api::console::excerpt::Excerpt;
use crate::api::console::graph::{self, Graph};
use crate::api::console::page::Page;
use crate::api::console::parts::{Cell, Link, Table, Tone};
use crate::api::console::text::{brief, count};
use crate::api::console::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::model::chain::{Chain, Node, Work};
use crate::model::command::Refusal;
use crate::model::history::Group;
use crate::model::order::{Place, Target};
use crate::model::switches::{NodeAction, Switches};

#[derive(Template)]
#[template(path = "chain.html")]
struct Body {
    graph: Graph,
    nodes: Table,
    recent: Table,
    source: Excerpt,
}

pub async fn list(view: &View<'_>) -> Result<Page, Rejection> {
    let overview = view.engine.overview().await?;
    let sums = Backlog::by(&overview, |group| group.place.target.chain());
    let visible = view.definitions.chains.values().filter(|chain| chain.visible);
    let listing = view.listing("chains", visible, |chain| chain.path.key());
    let row = |chain: &&Arc<Chain>| {
        let name = Cell::Noted(Link::chain(&chain.path), brief(&chain.title), Tone::Quiet);
        let sum = sums.get(&chain.path).copied().unwrap_or_default();
        let mut cells = vec![badge(chain, &overview.switches), name, Cell::Text(count(chain.nodes.len()))];
        cells.extend(backlog::cells(sum, &Target::Chain(chain.path.clone()), ""));
        cells
    };
    let columns = [&[("Status", ""), ("Chain", "main"), ("Nodes", "number wide")], &backlog::COLUMNS[..]];
    Ok(directory(view, "Chains", listing, &columns.concat(), row).refreshed_every(5))
}

fn badge(chain: &Chain, switches: &Switches) -> Cell {
    match switches.stopped_chains.contains(&chain.path) {
        true => Cell::Badge("stopped", Tone::Held),
        false => Cell::Badge("active", Tone::Good),
    }
}

pub async fn show(view: &View<'_>) -> Result<Page, Rejection> {
    let path = view.path("chain");
    let chain = view.definitions.chains.get(&path).ok_or_else(|| Refusal::UnknownChain(path.clone()))?;
    let (target, overview) = (Target::Chain(chain.path.clone()), view.engine.overview().await?);
    let sums = Backlog::by(&overview, |group| state_in(chain, group));
    let node = |state: &str| NodeView {
        view,
        chain,
        place: Place { target: target.clone(), state: state.to_owned() },
        switches: &overview.switches,
        sum: sums.get(state).copied().unwrap_or_default(),
    };
    let rows = graph::rows(chain).into_iter().filter_map(|state| node(state).row());
    let columns = [&[("Node", "main"), ("Status", "wide")], &backlog::COLUMNS[..2], &[("", "")]].concat();
    let mut nodes = Table::new("Nodes", &columns, rows);
    if chain.nodes.len() > graph::MOST_NODES {
        nodes.summary = format!("the first {} of {}", graph::MOST_NODES, count(chain.nodes.len()));
    }
    let body = Body {
        graph: Graph::new(chain, |state| node(state).condition()),
        nodes,
        recent: orders::of_chain(view, &chain.path).await?,
        source: Excerpt::document("Definition", chain.source.xml.as_bytes()).folded(),
    };
    let is_stopped = overview.switches.stopped_chains.contains(&path);
    let action = if is_stopped { ("unstop", "Start the chain again") } else { ("stop", "Stop the chain") };
    let mut page = Page::new("Chains", chain.path.relative(), body).refreshed_every(3);
    page.subtitle = brief(&chain.title);
    page.badge = Some(badge(chain, &overview.switches));
    page.buttons = Some(buttons(view, &Subject::Chain(path), &[action]));
    Ok(page)
}

/// Orders inside a nested chain count at the node that leads into it.
fn state_in<'a>(chain: &'a Chain, group: &'a Group) -> Option<&'a str> {
    let inside = group.place.target.chain()?;
    if group.outer.as_ref() != Some(&chain.path) {
        return (*inside == chain.path).then_some(group.place.state.as_str());
    }
    let leads_there = |node: &Node| matches!(&node.work, Work::Chain(inner) if inner == inside);
    chain.nodes.iter().find(|(_, node)| leads_there(node)).map(|(state, _)| state.as_str())
}

struct NodeView<'a> {
    view: &'a View<'a>,
    chain: &'a Chain,
    place: Place,
    switches: &'a Switches,
    sum: Backlog,
}

impl NodeView<'_> {
    fn status(&self) -> (&'static str, Tone) {
        let runs_job = self.chain.nodes[&self.place.state].job().is_some();
        match (self.switches.action_at(&self.place), self.view.definitions.job_at(&self.place)) {
            (NodeAction::Stop, _) => ("stopped", Tone::Held),
            (NodeAction::NextState, _) => ("skipped", Tone::Held),
            (_, None) if runs_job => ("job missing", Tone::Bad),
            (_, Some(job)) if self.switches.is_stopped(job) => ("job stopped", Tone::Held),
            _ if self.sum.running > 0 => ("running", Tone::Busy),
            _ if self.sum.suspended > 0 => ("has suspended orders", Tone::Held),
            _ => ("idle", Tone::Quiet),
        }
    }

    fn condition(&self) -> (usize, Tone) {
        (self.sum.total(), self.status().1)
    }

    /// An end node has none.
    fn row(&self) -> Option<Vec<Cell>> {
        let state = &self.place.state;
        let (work, [running, queued, _]) = match &self.chain.nodes[state].work {
            Work::Job(job) => (Link::job(job), backlog::cells(self.sum, &self.place.target, state)),
            Work::Chain(inner) => {
                (Link::chain(inner), backlog::cells(self.sum, &Target::Chain(inner.clone()), ""))
            }
            Work::End => return None,
        };
        let actions: &[_] = match self.switches.action_at(&self.place) {
            NodeAction::Process => &[("stop", "Stop")],
            // Skipping cannot be undone for the orders that pass, so it takes two presses.
            NodeAction::Stop => &[("skip", "Skip"), ("unstop", "Run again")],
            NodeAction::NextState => &[("stop", "Stop"), ("unstop", "Run again")],
        };
        let buttons = buttons(self.view, &Subject::Node(self.chain.path.clone(), state.clone()), actions);
        let (status, tone) = self.status();
        let name = Cell::Noted(Link::new(state, work.href), work.text, Tone::Quiet);
        Some(vec![name, Cell::Badge(status, tone), running, queued, buttons])
    }
}
