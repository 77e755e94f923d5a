//! `<file_order_source>`: makes an order of each file that arrives in a folder.

mod events;
mod inbox;
mod listing;
mod orders;
mod roster;

use std::sync::Arc;

pub(super) use self::inbox::Inbox;
pub(super) use self::roster::Arrival;
use crate::engine::Engine;
use crate::model::command::NewOrder;
use crate::model::file_orders::{FileOrderSource, PATH_PARAM};
use crate::model::order::Target;
use crate::model::path::ObjectPath;

pub async fn run(engine: Engine, chain: ObjectPath, source: Arc<FileOrderSource>) {
    Inbox::new(engine, Target::Chain(chain), source, orders_for).watch().await;
}

fn orders_for(chain: &Target, source: &FileOrderSource, files: &[Arrival]) -> Vec<NewOrder> {
    let order = |file: &Arrival| {
        let path = source.path_of(&file.name);
        let mut order = NewOrder { id: Some(path.clone()), replace: false, ..NewOrder::new(chain.clone()) };
        order.state = source.rule_for(&file.name).and_then(|rule| rule.state.clone());
        order.params.set(PATH_PARAM, &path);
        order.origin.files = vec![path];
        order.origin.file_version = Some(file.seen.version);
        order.origin.file_digest.clone_from(&file.digest);
        order
    };
    files.iter().map(order).collect()
}
