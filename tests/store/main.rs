//! The store's contract. Each promise is written once, and runs against both databases.

#[path = "../support/postgres.rs"]
pub mod postgres_server;

mod contract;
mod fixture;
mod log;
mod searches;

use fixture::Fixture;

/// Each name becomes two tests, `embedded::NAME` and `postgres::NAME`, on an empty store.
macro_rules! store_contract {
    ($($module:ident::$name:ident),* $(,)?) => {
        mod embedded {
            $(#[test] fn $name() { crate::$module::$name(crate::Fixture::embedded()) })*
        }
        mod postgres {
            $(#[test] fn $name() { crate::$module::$name(crate::Fixture::postgres()) })*
        }
    };
}

store_contract![
    contract::an_order_comes_back_whole,
    contract::a_failed_transaction_leaves_nothing,
    contract::writers_take_turns,
    contract::a_queue_gives_priority_first_and_then_arrival,
    contract::timers_come_soonest_first,
    contract::an_id_finds_its_latest_run_for_its_owner,
    contract::any_text_can_be_an_id_or_a_key,
    contract::steps_come_oldest_first_and_go_with_their_order,
    contract::items_come_back_from_any_index,
    contract::tallies_ignore_the_letter_case_of_paths,
    contract::a_dead_nodes_duties_are_free_and_keep_their_memory,
    contract::format_1_is_upgraded_while_another_node_writes,
    contract::a_newer_format_is_refused,
    contract::large_orders_come_a_few_at_a_time,
    searches::pages_hold_exactly_what_the_filter_matches,
];
