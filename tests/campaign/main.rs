//! The fault campaign: load, seeded faults, and a checker. `docs/guarantees.md` describes it.
//!
//! `JOBGATE_FAULTS` sets the number of faults for each store, and `JOBGATE_SEED` their sequence.

#[path = "../support/postgres.rs"]
pub mod postgres;
#[path = "../support/mod.rs"]
pub mod support;

mod checker;
mod clients;
mod disk;
mod site;

use std::collections::BTreeMap;
use std::time::Duration;

use checker::{Violation, check};
use clients::Clients;
use fastrand::Rng;
use site::{Fault, Site};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is a number")))
}

/// Each kind comes once before any comes again, so that a short run has them all.
async fn campaign(mut site: Site, kinds: &[Fault]) {
    let mut rng = Rng::with_seed(setting("JOBGATE_SEED", 1));
    let clients = Clients::start(&site);
    let (mut deck, mut dealt) = (Vec::new(), BTreeMap::new());
    for _ in 0..setting("JOBGATE_FAULTS", kinds.len() as u64) {
        if deck.is_empty() {
            deck.extend(kinds);
            rng.shuffle(&mut deck);
        }
        clients.wait_for_progress().await;
        tokio::time::sleep(Duration::from_millis(rng.u64(..150))).await;
        let fault = deck.pop().unwrap();
        site.inflict(fault, &mut rng).await;
        *dealt.entry(fault).or_insert(0) += 1;
    }
    site.heal().await;
    clients.wait_for_progress().await;
    let report = check(&site, &clients.stop().await).await;
    println!("{dealt:?}\n{report}");
    assert_eq!(report.violations, []);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_embedded_node_loses_nothing() {
    use Fault::{FillDisk, Kill, Stall, Terminate};
    campaign(Site::embedded(site::TASKS).await, &[Kill, Kill, Kill, Kill, Kill, Terminate, Stall, FillDisk])
        .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn three_nodes_on_postgresql_lose_nothing() {
    use Fault::{CrashDatabase, CutConnections, FillDisk, Kill, OutlastLease, Stall, Terminate};
    let kinds = [
        Kill,
        Kill,
        Kill,
        Terminate,
        Stall,
        OutlastLease,
        CutConnections,
        CutConnections,
        CrashDatabase,
        FillDisk,
    ];
    campaign(Site::cluster().await, &kinds).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_checker_notices_a_store_that_forgets() {
    let mut site = Site::embedded(site::TASKS).await;
    let clients = Clients::start(&site);
    clients.wait_for_progress().await;
    site.roll_back_store(async || clients.wait_for_orders(40).await).await;

    let violations = check(&site, &clients.stop().await).await.violations;
    assert!(violations.iter().any(|violation| matches!(violation, Violation::Lost(_))), "{violations:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_checker_notices_a_limit_that_is_not_kept() {
    let site = Site::embedded(100).await;
    let clients = Clients::start(&site);
    support::until("too many tasks at once", async || site.record().contains("overlap tasks")).await;

    let violations = check(&site, &clients.stop().await).await.violations;
    assert!(violations.iter().any(|violation| matches!(violation, Violation::Overlap(_))), "{violations:?}");
}
