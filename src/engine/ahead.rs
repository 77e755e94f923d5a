//! Runs the first steps of a small order before its first commit, where they have no outside effects.
//!
//! This is a guess, made on the caller's own task. The writer takes over the outcomes as far as the order
//! would really have been allowed to go, and whatever is left runs the usual way.

use std::sync::Arc;

use jiff::Timestamp;

use super::Engine;
use super::ids::new_order_id;
use super::steps::Ended;
use crate::model::advance::{Event, Rules, advance, draft};
use crate::model::command::NewOrder;
use crate::model::definitions::Definitions;
use crate::model::job::Job;
use crate::model::order::Place;
use crate::model::outcome::Verdict;
use crate::model::switches::Switches;
use crate::store;

/// Beyond these, an acknowledgement would wait noticeably for the steps.
const MOST_BYTES: usize = 64 << 10;
const MOST_STEPS: usize = 16;

pub struct Ahead {
    pub definitions: Arc<Definitions>,
    pub id: String,
    pub history_id: i64,
    pub created: Timestamp,
    pub steps: Vec<StepAhead>,
}

pub struct StepAhead {
    pub place: Place,
    pub task_id: i64,
    pub started: Timestamp,
    pub ended: Ended,
}

fn is_instant(job: &Job) -> bool {
    job.action.is_instant() && job.monitors.is_empty() && job.locks.is_empty()
}

/// The writer runs trivial steps itself, so it takes another kind to make this worth doing.
fn is_worthwhile(new: &NewOrder, definitions: &Definitions) -> Option<()> {
    let chain = definitions.chain_of(&new.target).filter(|_| new.contents.size() <= MOST_BYTES)?;
    let mut state = new.state.as_deref().or(chain.first_state())?;
    for _ in 0..MOST_STEPS {
        let node = chain.nodes.get(state)?;
        if !definitions.jobs.get(node.job()?).filter(|job| is_instant(job))?.action.is_trivial() {
            return Some(());
        }
        state = node.next_state.as_deref()?;
    }
    None
}

impl Engine {
    pub(super) async fn run_ahead(&self, new: &NewOrder) -> Option<Ahead> {
        let definitions = self.definitions();
        is_worthwhile(new, &definitions)?;
        Box::pin(self.run_instant_steps(new, definitions)).await
    }

    async fn run_instant_steps(&self, new: &NewOrder, definitions: Arc<Definitions>) -> Option<Ahead> {
        let (id, history_id, created) =
            (new.id.clone().unwrap_or_else(new_order_id), self.0.ids.next(), store::now());
        let mut order = draft(new, id.clone(), history_id, &definitions, created).ok()?;
        let (mut contents, mut steps) = (new.contents.clone(), Vec::new());
        let switches = Switches::default();
        let rules =
            Rules { definitions: &definitions, latest: &definitions, switches: &switches, now: created };
        advance(&mut order, Event::Created(new.start), rules).ok()?;
        while order.is_ready() && steps.len() < MOST_STEPS && contents.size() <= MOST_BYTES {
            let Some(job) = definitions.job_at(&order.place).filter(|job| is_instant(job)) else { break };
            let (place, task_id, started) = (order.place.clone(), self.0.ids.next(), store::now());
            advance(&mut order, Event::StepStarted { task: task_id, at: started }, rules).ok()?;
            let ended = self.run_unclaimed(task_id, started, &order, &contents, job, &definitions).await;
            if matches!(ended.outcome.verdict, Verdict::Split(_)) {
                break;
            }
            advance(&mut order, Event::StepEnded(&ended.outcome), rules).ok()?;
            ended.outcome.payload.iter().for_each(|payload| contents.payload.clone_from(payload));
            steps.push(StepAhead { place, task_id, started, ended });
        }
        Some(Ahead { definitions, id, history_id, created, steps })
    }
}
