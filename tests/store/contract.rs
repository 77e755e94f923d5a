use std::sync::Arc;

use jobgate::model::command::{OrderKey, Owner};
use jobgate::model::contents::{Contents, Payload, Report, Request, Response};
use jobgate::model::history::{ClusterNode, Group, OrderFilter, Queue, TaskRange};
use jobgate::model::order::{Caller, Order, Phase, Status};
use jobgate::model::outcome::Item;
use jobgate::model::path::ObjectPath;
use jobgate::model::task::Task;
use jobgate::store::{Error, FORMAT_VERSION, Store, Swept};

use crate::fixture::{Fixture, chain, history_ids, order, time};

pub fn an_order_comes_back_whole(mut store: Fixture) {
    let mut stored = order(1, "Köln 7", "Billing/Invoice");
    stored.params.set("Note", "a\0b \"c\" 😀");
    stored.progress.content_bytes = 1;
    let mut contents = Contents {
        payload: Some(Payload::new("application/pdf", (0..=255).collect::<Vec<u8>>())),
        request: Some(Arc::new(Request {
            url: "http://gw/x".into(),
            body: "asked".into(),
            ..Request::default()
        })),
        response: None,
    };
    store.write(|tx| tx.insert_order(&stored).and_then(|()| tx.put_contents(&stored, &contents, true)));
    contents.response =
        Some(Response { status: 201, headers: vec![("a".into(), "b".into())], body: "".into() });
    store.write(|tx| tx.put_contents(&stored, &contents, false));

    assert_eq!(store.read(|tx| tx.order(1)).as_ref(), Some(&stored));
    assert_eq!(store.read(|tx| tx.contents(&stored)), contents);
}

pub fn a_failed_transaction_leaves_nothing(mut store: Fixture) {
    store.insert(&[order(1, "first", "c")]);
    let clash = store.writer.write(|tx, _| {
        tx.put_duty("poll", None, "moved on")?;
        tx.insert_order(&order(2, "second", "c"))?;
        tx.insert_order(&order(1, "same history id", "c"))
    });

    assert!(clash.is_err());
    assert_eq!(store.read(|tx| tx.order(2)), None);
    assert_eq!(store.write(|tx| tx.duty("poll")), (None, String::new()));
}

pub fn writers_take_turns(mut store: Fixture) {
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let (_, mut writer) = Store::open(store.location.clone()).unwrap();
            scope.spawn(move || {
                for _ in 0..20 {
                    writer.write(|tx, head| tx.set_head(head.revision + 1, head.last_id + 2)).unwrap();
                }
            });
        }
    });
    assert_eq!(store.writer.write(|_, head| Ok((head.revision, head.last_id))).unwrap(), (60, 120));
}

pub fn a_queue_gives_priority_first_and_then_arrival(mut store: Fixture) {
    let with_priority = |history_id, priority| Order { priority, ..order(history_id, "x", "c") };
    let held = Order { suspended: true, ..with_priority(5, 9) };
    let mut orders =
        [with_priority(1, 0), with_priority(2, 5), with_priority(3, -1), with_priority(4, 5), held];
    store.insert(&orders);
    let queue = Queue::of(&orders[0]).unwrap();
    assert_eq!(history_ids(&store.read(|tx| tx.ready_orders(&queue, 9))), [2, 4, 1, 3]);

    orders[1].phase = Phase::InStep;
    store.write(|tx| tx.update_order(&orders[1]));
    assert_eq!(history_ids(&store.read(|tx| tx.ready_orders(&queue, 2))), [4, 1]);
}

pub fn large_orders_come_a_few_at_a_time(mut store: Fixture) {
    let titled =
        |history_id, bytes: usize| Order { title: "é".repeat(bytes / 2), ..order(history_id, "x", "c") };
    let orders = [titled(1, 10), titled(2, 5 << 20), titled(3, 5 << 20), titled(4, 20_000), titled(5, 10)];
    store.insert(&orders);
    assert!(store.read(|tx| tx.ready_orders(&Queue::of(&orders[0]).unwrap(), 9)) == orders[..3]);

    let mut filter = OrderFilter { oldest_first: true, limit: 9, ..OrderFilter::default() };
    let first = store.read(|tx| tx.search(&filter));
    filter.cursor = first.next;
    let second = store.read(|tx| tx.search(&filter));
    assert!(first.orders == orders[..3] && second.orders == orders[3..] && second.next.is_none());
}

pub fn timers_come_soonest_first(mut store: Fixture) {
    let waking = |history_id, at, in_chain| Order {
        phase: Phase::Until(time(at)),
        ..order(history_id, "x", in_chain)
    };
    store.insert(&[waking(1, 30, "a"), waking(2, 10, "b"), waking(3, 20, "a"), order(4, "x", "a")]);

    assert_eq!(store.read(|tx| tx.next_wake()), Some(time(10)));
    assert_eq!(history_ids(&store.read(|tx| tx.waking_orders(time(20), 9))), [2, 3]);
    for (target, after, expected) in [
        (Some(chain("a")), None, &[3, 1][..]),
        (Some(chain("a")), Some((time(20), 3)), &[1]),
        (None, None, &[2, 3, 1]),
        (None, Some((time(20), 2)), &[3, 1]),
    ] {
        assert_eq!(
            history_ids(&store.read(|tx| tx.coming_starts(target.as_ref(), after, 9)).orders),
            expected
        );
    }
}

pub fn an_id_finds_its_latest_run_for_its_owner(mut store: Fixture) {
    let mut owned = order(2, "7", "a");
    owned.origin.caller =
        Some(Caller { service: "/s".into(), user: Some("ann".into()), ..Caller::default() });
    store.insert(&[order(1, "7", "a"), owned, order(3, "7", "A"), order(4, "7", "b"), order(5, "70", "c")]);
    let owner = |user: &str| Owner { service: "/s".into(), user: Some(user.into()) };

    assert_eq!(history_ids(&store.read(|tx| tx.latest_runs("7", None, 9))), [3, 4]);
    assert_eq!(history_ids(&store.read(|tx| tx.latest_runs("7", Some(&owner("ann")), 9))), [2]);
    assert_eq!(store.read(|tx| tx.latest_run("7", &chain("a"), Some(&owner("bob")))), None);
}

pub fn any_text_can_be_an_id_or_a_key(mut store: Fixture) {
    let long: String = (0..20_000).map(|_| fastrand::alphanumeric()).collect();
    for (history_id, text) in (1..).zip([long.as_str(), "nul\0", "line\nfeed", "?1 $1 '"]) {
        store.insert(&[order(history_id, text, "c")]);
        let key = OrderKey { key: text.to_owned(), digest: "d".into(), outlives_order: false };
        store.write(|tx| tx.insert_order_key(&key, history_id));

        assert_eq!(history_ids(&store.read(|tx| tx.latest_runs(text, None, 9))), [history_id]);
        assert_eq!(store.read(|tx| tx.known_key(text)).unwrap().history_id, history_id);
    }
}

fn task(id: i64, history_id: i64, previous: Option<i64>) -> Task {
    let json = serde_json::json!({"id": id, "job": "/Job", "history_id": history_id, "previous": previous, "started": time(id).as_microsecond()});
    serde_json::from_str(&json.to_string()).unwrap()
}

pub fn steps_come_oldest_first_and_go_with_their_order(mut store: Fixture) {
    let mut run = order(1, "x", "c");
    run.progress.last_task = Some(14);
    store.insert(std::slice::from_ref(&run));
    let tasks = [task(10, 1, None), task(11, 2, None), task(12, 1, Some(10)), task(14, 1, Some(12))];
    store.write(|tx| {
        tasks.iter().try_for_each(|task| tx.insert_task(task, b"log"))?;
        tx.update_task(&tasks[0], None)?;
        tx.put_report(&tasks[0], &Report { name: "r".into(), content: Payload::json("{}") }, None)?;
        tx.insert_order_key(
            &OrderKey { key: "kept".into(), digest: String::new(), outlives_order: true },
            1,
        )?;
        tx.insert_order_key(
            &OrderKey { key: "pruned".into(), digest: String::new(), outlives_order: false },
            1,
        )
    });
    let ids = |tasks: Vec<Task>| tasks.iter().map(|task| task.id).collect::<Vec<_>>();
    let job = ObjectPath::new("job");
    assert_eq!(ids(store.read(|tx| tx.steps(&run))), [10, 12, 14]);
    assert_eq!(ids(store.read(|tx| tx.tasks_of(&job, TaskRange::After(10, 2)))), [11, 12]);
    assert_eq!(store.read(|tx| tx.log(10)), "log");
    assert_eq!(store.read(|tx| tx.reports(1))[0].size, 2);

    store.write(|tx| tx.delete_order(&run));
    assert_eq!(ids(store.read(|tx| tx.tasks_of(&job, TaskRange::Before(None, 9)))), [11]);
    assert_eq!(store.read(|tx| tx.reports(1)), []);
    assert!(store.read(|tx| Ok(tx.known_key("kept")?.is_some() && tx.known_key("pruned")?.is_none())));
}

pub fn items_come_back_from_any_index(mut store: Fixture) {
    let item = |number: usize| Item {
        title: number.to_string(),
        payload: (!number.is_multiple_of(7)).then(|| Payload::xml("x".repeat(number * 20))),
        ..Item::default()
    };
    let items: Vec<Item> = (0..200).map(item).collect();
    store.write(|tx| tx.insert_items(5, 0, &items));

    for (index, wanted) in (0..).zip(&items) {
        let found = store.read(|tx| tx.items_from(5, index)).pop_front().unwrap();
        assert_eq!((&found.title, &found.payload), (&wanted.title, &wanted.payload));
    }
    assert!(store.read(|tx| tx.items_from(5, 200)).is_empty());
}

pub fn tallies_ignore_the_letter_case_of_paths(mut store: Fixture) {
    let group = |in_chain| Group::of(&order(1, "x", in_chain)).unwrap();
    store.write(|tx| tx.set_tally(&group("Bills"), 3).and_then(|()| tx.set_tally(&group("bills"), 2)));
    assert_eq!(store.read(|tx| tx.tallies()), [(group("bills"), 2)]);

    store.write(|tx| tx.set_tally(&group("BILLS"), 0));
    assert_eq!(store.read(|tx| tx.tallies()), []);
}

pub fn a_dead_nodes_duties_are_free_and_keep_their_memory(mut store: Fixture) {
    let node = ClusterNode { id: 3, name: "a:1".into(), started: time(0), lease_ends: time(10) };
    store.write(|tx| tx.put_node(&node, "seat").and_then(|()| tx.put_duty("poll", Some(3), "cursor\0")));
    assert_eq!(store.read(|tx| tx.nodes()), [(node, "seat".to_owned())]);

    store.write(|tx| tx.delete_node(3));
    assert_eq!(store.read(|tx| tx.duty("poll")), (None, "cursor\0".to_owned()));
}

pub fn format_1_is_upgraded_while_another_node_writes(mut store: Fixture) {
    let (live, mut ended) = (order(1, "o", "c"), order(2, "o", "c"));
    (ended.phase, ended.progress.ended) = (Phase::Ended(Status::Failed), Some(time(0)));
    store.insert(&[live.clone(), ended]);
    store.sql(
        "DROP INDEX orders_live_by_name; ALTER TABLE loose_bodies DROP COLUMN folders;
         ALTER TABLE reports DROP COLUMN body; ALTER TABLE reports DROP COLUMN size;
         INSERT INTO loose_bodies VALUES (3, NULL); UPDATE head SET format = 1",
    );
    let location = store.location.clone();
    let upgrade = std::thread::spawn(|| Store::open(location));
    // SQLite has no other nodes.
    for id in (4..).take_while(|_| !upgrade.is_finished()) {
        if store.store.is_shared() {
            store.insert(&[order(id, "other", "c")]);
        }
    }
    (store.store, store.writer) = upgrade.join().unwrap().unwrap();

    assert_eq!(store.read(|tx| tx.latest_live_run("o", &chain("c"))), Some(live));
    assert!(matches!(store.write(|tx| tx.delete_some_pieces(1)), Swept::Some));
    assert!(matches!(store.write(|tx| tx.delete_some_pieces(1)), Swept::Nothing));
}

pub fn a_newer_format_is_refused(store: Fixture) {
    store.sql(&format!("UPDATE head SET format = {}", FORMAT_VERSION + 1));
    assert!(
        matches!(Store::open(store.location.clone()), Err(Error::TooNew(found)) if found == FORMAT_VERSION + 1)
    );
}
