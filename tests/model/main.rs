//! Properties of the function that advances an order, over random chains and random events.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use jobgate::model::action::Action;
use jobgate::model::advance::{Event, Rules, advance, draft, later};
use jobgate::model::chain::{Chain, Node, OnError, Work};
use jobgate::model::command::{NewOrder, OrderChange, Start};
use jobgate::model::definitions::Definitions;
use jobgate::model::job::{Job, Setbacks};
use jobgate::model::order::{Ending, Order, Phase, Status, Target};
use jobgate::model::outcome::Outcome;
use jobgate::model::path::ObjectPath;
use jobgate::model::switches::Switches;
use jobgate::model::task::Failure;

/// Every reference leads forward, so that each order must end.
fn random_chain(rng: &mut Rng, name: &str, work: impl Fn(&mut Rng) -> Work) -> Chain {
    let (mut chain, steps) = (Chain::new(ObjectPath::new(name)), rng.usize(1..5));
    for index in 0..steps {
        let ahead = |rng: &mut Rng| rng.usize(index + 1..=steps).to_string();
        let node = Node {
            work: work(rng),
            next_state: Some(ahead(rng)),
            error_state: rng.bool().then(|| ahead(rng)),
            on_error: if rng.u8(..3) == 0 { OnError::Setback } else { OnError::ErrorState },
            delay: Duration::from_secs(rng.u64(..2)),
            ..Node::default()
        };
        chain.nodes.insert(index.to_string(), node);
    }
    chain.nodes.insert(steps.to_string(), Node::default());
    chain
}

fn random_definitions(rng: &mut Rng) -> Definitions {
    let mut job = Job::new(ObjectPath::new("job"), Action::Callback);
    job.setbacks = Setbacks { delays: vec![(1, Duration::from_secs(5))], maximum: rng.u32(..3) };
    let runs_job = |_: &mut Rng| Work::Job(ObjectPath::new("job"));
    let outer = match rng.bool() {
        true => random_chain(rng, "outer", |_| Work::Chain(ObjectPath::new("inner"))),
        false => random_chain(rng, "outer", runs_job),
    };
    let mut definitions = Definitions::default();
    definitions.jobs.insert(job.path.clone(), Arc::new(job));
    for chain in [outer, random_chain(rng, "inner", runs_job)] {
        definitions.chains.insert(chain.path.clone(), Arc::new(chain));
    }
    definitions
}

struct Run {
    definitions: Definitions,
    order: Order,
    now: Timestamp,
}

impl Run {
    fn new(rng: &mut Rng) -> Self {
        let (definitions, now) = (random_definitions(rng), Timestamp::UNIX_EPOCH);
        let new = NewOrder::new(Target::Chain(ObjectPath::new("outer")));
        let mut run =
            Self { order: draft(&new, "id".into(), 1, &definitions, now).unwrap(), definitions, now };
        run.apply(Event::Created(Start::Unset));
        run
    }

    /// Checks what holds after every event. Returns whether the event was accepted.
    fn apply(&mut self, event: Event<'_>) -> bool {
        let before = self.order.clone();
        let definitions = &self.definitions;
        let rules = Rules { definitions, latest: definitions, switches: &Switches::default(), now: self.now };
        let is_accepted = advance(&mut self.order, event, rules).is_ok();
        let order = &self.order;
        assert!(is_accepted || *order == before, "a refusal changed the order: {event:?}");
        assert_eq!(order.has_ended(), order.progress.ended.is_some());
        assert_eq!(order.home(), before.home());
        assert!(order.has_ended() || self.definitions.job_at(&order.place).is_some(), "stranded: {order:?}");
        assert!(
            before.phase != Phase::InStep
                || order.phase == Phase::InStep
                || matches!(event, Event::StepEnded(_) | Event::Interrupted { .. })
        );
        assert_eq!(&serde_json::from_str::<Order>(&serde_json::to_string(order).unwrap()).unwrap(), order);
        is_accepted
    }

    /// Does what the engine would do next; a step ends with `outcome`.
    fn go_on(&mut self, outcome: &Outcome) {
        match self.order.phase {
            _ if self.order.status() == Status::Suspended => self.apply(Event::Retry),
            Phase::Ready => self.apply(Event::StepStarted { task: 1, at: self.now }),
            Phase::InStep => self.apply(Event::StepEnded(outcome)),
            Phase::Until(time) => {
                self.now = time;
                self.apply(Event::Woke)
            }
            phase => panic!("nothing leads on from {phase:?}"),
        };
    }

    fn finish(&mut self, mut outcome: impl FnMut() -> Outcome) {
        for _ in 0..1000 {
            if self.order.has_ended() {
                return;
            }
            self.go_on(&outcome());
        }
        panic!("it does not end: {:?}", self.order);
    }
}

fn random_outcome(rng: &mut Rng) -> Outcome {
    if rng.u8(..3) == 0 { Outcome::failed(Failure::new("X", "no")) } else { Outcome::default() }
}

fn for_many_runs(check: impl Fn(&mut Rng, Run)) {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let run = Run::new(&mut rng);
        check(&mut rng, run);
    }
}

#[test]
fn an_order_ends_whatever_is_done_to_it() {
    for_many_runs(|rng, mut run| {
        for _ in 0..30 {
            let change = OrderChange {
                reset: rng.u8(..4) == 0,
                state: rng.bool().then(|| rng.usize(..6).to_string()),
                start: if rng.bool() {
                    Start::At(later(run.now, Duration::from_secs(9)))
                } else {
                    Start::Unset
                },
                suspended: rng.bool().then(|| rng.bool()),
                ..OrderChange::default()
            };
            match rng.u8(..8) {
                0 => _ = run.apply(Event::Modify(&change)),
                1 => _ = run.apply(Event::End(Ending::Cancelled)),
                2 => _ = run.apply(Event::Retry),
                3 if run.order.phase == Phase::InStep => {
                    run.apply(Event::Interrupted { had_effects: true });
                }
                _ if !run.order.has_ended() => run.go_on(&random_outcome(rng)),
                _ => {}
            }
        }
        run.finish(|| random_outcome(rng));
    });
}

#[test]
fn an_order_whose_steps_all_succeed_succeeds_with_a_key_for_each() {
    for_many_runs(|_, mut run| {
        let mut keys = std::collections::HashSet::new();
        while !run.order.has_ended() {
            assert!(run.order.phase != Phase::InStep || keys.insert(run.order.step_key()));
            run.go_on(&Outcome::default());
        }
        assert_eq!(run.order.status(), Status::Succeeded);
    });
}

#[test]
fn a_retry_goes_back_to_the_first_step_that_failed_and_can_succeed() {
    for_many_runs(|_, mut run| {
        let first = (run.order.place.clone(), run.order.outer.clone());
        run.finish(|| Outcome::failed(Failure::new("X", "no")));
        assert_eq!(run.order.status(), Status::Failed);

        assert!(run.apply(Event::Retry));
        assert_eq!((run.order.place.clone(), run.order.outer.clone()), first);
        run.finish(Outcome::default);
        assert_eq!((run.order.status(), run.order.progress.error), (Status::Succeeded, None));
    });
}

#[test]
fn a_step_that_is_cut_off_keeps_its_key_and_waits_after_the_third_time() {
    for_many_runs(|_, mut run| {
        let key = run.order.step_key();
        for crashes in 1..=3 {
            while run.order.phase != Phase::InStep {
                run.go_on(&Outcome::default());
            }
            run.apply(Event::Interrupted { had_effects: true });
            assert_eq!((run.order.step_key(), run.order.suspended), (key.clone(), crashes == 3));
        }
    });
}
