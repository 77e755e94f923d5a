//! Orders' folders that come before their order or outlast it. The store lists them as loose meanwhile, so
//! that no crash leaves one behind.

use std::fs;
use std::io;
use std::path::Path;

use tokio::task::block_in_place;
use uuid::Uuid;

use super::{Added, Engine, Error};
use crate::jobs::durable;
use crate::model::command::NewOrder;

impl Engine {
    /// Adds the order once the files that `fill` writes into its folder are on disk.
    pub async fn add_with_files(
        &self,
        order: Box<NewOrder>,
        fill: impl FnOnce(&Path) -> io::Result<()> + Send + 'static,
    ) -> Result<Added, Error> {
        let engine = self.clone();
        // A task of its own, so that a caller who hangs up has no folder swept while it is being filled.
        let adding = tokio::spawn(async move { engine.fill_and_add(order, fill).await });
        adding.await.unwrap_or(Err(Error::Unavailable))
    }

    async fn fill_and_add(
        &self,
        mut order: Box<NewOrder>,
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Added, Error> {
        let name = Uuid::now_v7().to_string();
        let folder = self.instance().orders_folder.join(&name);
        let mut stash = self.stash(order.bodies().collect()).await?;
        let key = stash.begin(Some(name.clone())).await?;
        order.origin.folder = Some(name);
        let filled = block_in_place(|| {
            let filled = fs::create_dir_all(&folder).and_then(|()| fill(&folder));
            // On a full disk the store cannot sweep it.
            filled.and_then(|()| durable::sync_tree(&folder)).inspect_err(|_| remove(&folder))
        });
        if let Err(error) = filled {
            tracing::error!(%error, folder = %folder.display(), "an order's files cannot be stored");
            return Err(Error::Unavailable);
        }
        let bodies = stash.offer();
        let added = self.write(move |turn| {
            if !turn.tx.is_writing_body(key, turn.memory.board.node)? {
                return Ok(None);
            }
            let added = turn.offer(bodies).add(*order, None, None)?;
            if !added.repeated {
                turn.tx.keep_body(key)?;
            }
            Ok(Some(added))
        });
        added.await?.map(Added::announced).ok_or(Error::Unavailable)
    }

    /// Removes the folders of a loose row, and only then the row.
    pub(super) async fn sweep_folders(&self, key: i64, names: Vec<String>) -> Result<(), Error> {
        let orders_folder = self.instance().orders_folder.clone();
        let removal = move || names.iter().for_each(|name| remove(&orders_folder.join(name)));
        tokio::task::spawn_blocking(removal).await.ok();
        self.write(move |turn| Ok(turn.tx.keep_body(key)?)).await
    }
}

fn remove(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder)
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!(%error, folder = %folder.display(), "a folder that no order has was not removed");
    }
}
