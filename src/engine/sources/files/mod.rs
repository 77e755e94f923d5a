//! `<file_order_source>`: makes an order of each file that arrives in a folder.

mod events;
mod inbox;
mod listing;
mod roster;

use std::sync::Arc;

pub(super) use self::inbox::Inbox;
use crate::engine::Engine;
use crate::model::command::NewOrder;
use crate::model::file_orders::{FileOrderSource, PATH_PARAM};
use crate::model::order::Target;
use crate::model::path::ObjectPath;

pub async fn run(engine: Engine, chain: ObjectPath, source: Arc<FileOrderSource>) {
    Inbox::new(engine, Target::Chain(chain), source, orders_for).watch().await;
}

fn orders_for(chain: &Target, source: &FileOrderSource, names: &[&str]) -> Vec<NewOrder> {
    let order = |name: &&str| {
        let path = source.path_of(name);
        let mut order = NewOrder { id: Some(path.clone()), replace: false, ..NewOrder::new(chain.clone()) };
        order.state = source.rule_for(name).and_then(|rule| rule.state.clone());
        order.params.set(PATH_PARAM, &path);
        order.origin.files = vec![path];
        order
    };
    names.iter().map(order).collect()
}
