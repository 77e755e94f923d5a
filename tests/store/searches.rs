//! Whichever index a search takes, it must find what trying the filter on every order finds.

use fastrand::Rng;
use jobgate::model::history::OrderFilter;
use jobgate::model::order::{Order, Parent, Phase, Status};

use crate::fixture::{Fixture, chain, history_ids, order, time};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn sometimes<T>(rng: &mut Rng, value: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..4) == 0).then(|| value(rng))
}

const IDS: [&str; 3] = ["a", "ab", "b"];
const CHAINS: [&str; 3] = ["x", "y", "x/y"];
const VALUES: [&str; 3] = ["1", "say \"1\"", "é"];

fn random_order(rng: &mut Rng, history_id: i64) -> Order {
    let mut order = order(history_id, pick(rng, &IDS), pick(rng, &CHAINS));
    let ended = [Status::Succeeded, Status::Failed, Status::Cancelled].map(Phase::Ended);
    order.phase = pick(rng, &[Phase::Ready, Phase::InStep, Phase::Parked, ended[0], ended[1], ended[2]]);
    order.suspended = rng.u8(..5) == 0;
    order.title = pick(rng, &["", "Übersicht", "invoice"]).to_owned();
    order.params.set("Customer", pick(rng, &VALUES));
    order.origin.parent =
        sometimes(rng, |rng| Parent { history_id: rng.i64(1..3), id: "p".into(), family: 0, depth: 1 });
    order
}

fn random_filter(rng: &mut Rng) -> OrderFilter {
    OrderFilter {
        id: sometimes(rng, |rng| pick(rng, &IDS).to_owned()),
        target: sometimes(rng, |rng| chain(pick(rng, &CHAINS))),
        status: sometimes(rng, |rng| pick(rng, &Status::ALL)),
        ended: sometimes(rng, Rng::bool),
        parent: sometimes(rng, |rng| rng.i64(1..3)),
        title: sometimes(rng, |rng| pick(rng, &["über", "VOICE"]).to_owned()),
        param: sometimes(rng, |rng| ("customer".to_owned(), Some(pick(rng, &VALUES).to_owned()))),
        created_from: sometimes(rng, |rng| time(rng.i64(0..900))),
        created_before: sometimes(rng, |rng| time(rng.i64(0..900))),
        oldest_first: rng.bool(),
        limit: rng.usize(1..60),
        ..OrderFilter::default()
    }
}

pub fn pages_hold_exactly_what_the_filter_matches(mut store: Fixture) {
    let mut rng = Rng::with_seed(1);
    let orders: Vec<Order> = (1..=300).map(|number| random_order(&mut rng, number * 3)).collect();
    store.insert(&orders);
    for _ in 0..150 {
        let mut filter = random_filter(&mut rng);
        let mut wanted: Vec<i64> =
            orders.iter().filter(|order| filter.matches(order)).map(|order| order.history_id).collect();
        if !filter.oldest_first {
            wanted.reverse();
        }
        let mut found = Vec::new();
        loop {
            let page = store.read(|tx| tx.search(&filter));
            assert!(page.orders.len() <= filter.limit);
            found.extend(history_ids(&page.orders));
            filter.cursor = page.next;
            if page.next.is_none() {
                break;
            }
        }
        assert_eq!(found, wanted, "{filter:?}");
    }
}
