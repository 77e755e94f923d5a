//! A chain as a picture. Its nodes stand in one column, so that no line crosses a node and any chain fits a
//! narrow screen. Jumps run down the left side, and error paths down the right.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use indexmap::IndexSet;

use super::parts::Tone;
use super::text::{address, count, cut};
use crate::model::chain::{Chain, Node, OnError, Work};

pub const MOST_NODES: usize = 200;
const NODE_WIDTH: usize = 240;
const NODE_HEIGHT: usize = 48;
const ROW_HEIGHT: usize = 76;
const LANE_WIDTH: usize = 16;
const MOST_LANES: usize = 6;
const MARGIN: usize = 12;
const CORNER: isize = 8;
/// Lines leave a node this far below its middle and enter this far above, so that the two never merge.
const PORT_OFFSET: usize = 8;

#[derive(Template)]
#[template(path = "graph.html")]
pub struct Graph {
    width: usize,
    height: usize,
    /// Of each node.
    left: usize,
    nodes: Vec<Shape>,
    edges: Vec<Edge>,
}

struct Shape {
    top: usize,
    state: String,
    work: String,
    description: String,
    orders: Option<String>,
    href: String,
    is_end: bool,
    tone: Tone,
}

struct Edge {
    path: String,
    is_error: bool,
}

/// The rows from which lines lead to each row.
type Bundles = BTreeMap<usize, Vec<usize>>;

impl Graph {
    /// `condition` gives a state's number of orders, and its colour.
    pub fn new(chain: &Chain, condition: impl Fn(&str) -> (usize, Tone)) -> Self {
        let rows = rows(chain);
        let (mut straight, mut jumps, mut errors) = (Vec::new(), Bundles::new(), Bundles::new());
        for (row, state) in rows.iter().enumerate() {
            let node = &chain.nodes[*state];
            for to in onward_states(node).filter_map(|state| rows.get_index_of(state)) {
                if to == row + 1 { straight.push(row) } else { jumps.entry(to).or_default().push(row) }
            }
            let error_state = node.error_state.as_deref().filter(|_| node.on_error != OnError::Suspend);
            if let Some(to) = error_state.and_then(|state| rows.get_index_of(state)) {
                errors.entry(to).or_default().push(row);
            }
        }
        let (jump_lanes, error_lanes) = (lanes(&jumps), lanes(&errors));
        let room = |lanes: &[usize]| MARGIN + lanes.iter().max().map_or(0, |last| reach(*last));
        let left = room(&jump_lanes);
        let mut edges: Vec<Edge> = straight.into_iter().map(|row| Edge::down(left, row)).collect();
        edges.extend(Edge::around(&jumps, &jump_lanes, left, false));
        edges.extend(Edge::around(&errors, &error_lanes, left + NODE_WIDTH, true));
        let nodes =
            rows.iter().enumerate().map(|(row, state)| Shape::new(chain, state, row, condition(state)));
        Self {
            width: left + NODE_WIDTH + room(&error_lanes),
            height: top(rows.len().saturating_sub(1)) + NODE_HEIGHT + MARGIN,
            left,
            nodes: nodes.collect(),
            edges,
        }
    }
}

/// The way of an order that succeeds, and then the other nodes in the file's order.
pub fn rows(chain: &Chain) -> IndexSet<&str> {
    let mut rows = IndexSet::new();
    let mut next = chain.first_state();
    while let Some((state, node)) = next.and_then(|state| chain.nodes.get_key_value(state)) {
        let is_new = rows.insert(state.as_str());
        next = node.next_state.as_deref().filter(|_| is_new);
    }
    rows.extend(chain.nodes.keys().map(String::as_str));
    rows.truncate(MOST_NODES);
    rows
}

fn onward_states(node: &Node) -> impl Iterator<Item = &str> {
    let routed = node.routes.iter().map(|route| route.to.as_str());
    let by_exit_code = node.return_codes.iter().filter_map(|rule| rule.to_state.as_deref());
    node.next_state.as_deref().into_iter().chain(routed).chain(by_exit_code)
}

/// Each bundle takes the innermost lane that is free along its length.
fn lanes(bundles: &Bundles) -> Vec<usize> {
    let mut taken: Vec<(usize, usize, usize)> = Vec::new();
    for (to, from) in bundles {
        let (first, last) =
            from.iter().fold((*to, *to), |(first, last), row| (first.min(*row), last.max(*row)));
        let is_free = |lane: &usize| {
            taken.iter().all(|(used, start, end)| used != lane || *end < first || *start > last)
        };
        let lane = (0..MOST_LANES).find(is_free).unwrap_or(taken.len() % MOST_LANES);
        taken.push((lane, first, last));
    }
    taken.into_iter().map(|(lane, ..)| lane).collect()
}

fn reach(lane: usize) -> usize {
    LANE_WIDTH * (lane + 2)
}

fn top(row: usize) -> usize {
    MARGIN + row * ROW_HEIGHT
}

impl Edge {
    fn down(left: usize, row: usize) -> Self {
        let path = format!("M{} {}V{}", left + NODE_WIDTH / 2, top(row) + NODE_HEIGHT, top(row + 1));
        Self { path, is_error: false }
    }

    /// One path for each bundle, so that where its lines run together they are drawn once.
    fn around(bundles: &Bundles, lanes: &[usize], side: usize, is_error: bool) -> Vec<Self> {
        let outward: isize = if is_error { 1 } else { -1 };
        let line = |from: usize, to: usize, lane: usize| {
            let leaves = top(from) + NODE_HEIGHT / 2 + PORT_OFFSET;
            let enters = top(to) + NODE_HEIGHT / 2 - PORT_OFFSET;
            let (across, along) = (outward * CORNER, if enters > leaves { CORNER } else { -CORNER });
            let (out, back) = (outward * reach(lane).cast_signed() - across, -across);
            let turn = enters.cast_signed() - along;
            format!(
                "M{side} {leaves}h{out}q{across} 0 {across} {along}V{turn}q0 {along} {back} {along}H{side}"
            )
        };
        let bundle = |((to, from), lane): ((&usize, &Vec<usize>), &usize)| Self {
            path: from.iter().map(|from| line(*from, *to, *lane)).collect(),
            is_error,
        };
        bundles.iter().zip(lanes).map(bundle).collect()
    }
}

impl Shape {
    fn new(chain: &Chain, state: &str, row: usize, (orders, tone): (usize, Tone)) -> Self {
        let node = &chain.nodes[state];
        let work = match &node.work {
            Work::Job(job) => job.name().to_owned(),
            Work::Chain(inner) => format!("chain {}", inner.name()),
            Work::End => String::new(),
        };
        let is_end = matches!(node.work, Work::End);
        let status = if is_end { "ended" } else { "live" };
        let query = match &node.work {
            Work::Chain(inner) => [("job_chain", inner.relative()), ("state", ""), ("status", status)],
            _ => [("job_chain", chain.path.relative()), ("state", state), ("status", status)],
        };
        Self {
            top: top(row),
            state: cut(state, 19),
            description: format!("{state}: {}", if is_end { "end" } else { &work }),
            work: cut(&work, 24),
            orders: (orders > 0).then(|| count(orders)),
            href: address("orders", &query),
            is_end,
            tone,
        }
    }
}

impl HtmlSafe for Graph {}
