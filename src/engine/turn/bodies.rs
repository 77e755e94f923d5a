//! An order's contents, parameters and logs within a turn. Large ones lie apart, and the writer reads a large
//! body only if it must.

use bytes::Bytes;

use super::{Live, Turn};
use crate::model::contents::{Apart, Contents, PIECE_BYTES, ParamApart, Payload};
use crate::model::order::Order;
use crate::store;

fn identity(body: Option<&Bytes>) -> Option<(*const u8, usize)> {
    body.map(|body| (body.as_ptr(), body.len()))
}

impl Turn<'_, '_> {
    /// Bodies that are stored already, in case this turn gives them to an order.
    pub(in crate::engine) fn offer(&mut self, bodies: Vec<(i64, Bytes)>) -> &mut Self {
        self.stashed.extend(bodies);
        self
    }

    /// A body that lies apart may be empty here.
    pub(super) fn contents<'l>(&mut self, live: &'l mut Live) -> store::Result<&'l Contents> {
        let contents = live.contents.take().map_or_else(|| self.tx.small_contents(&live.order), Ok)?;
        Ok(live.contents.insert(contents))
    }

    pub(super) fn whole_contents<'l>(&mut self, live: &'l mut Live) -> store::Result<&'l Contents> {
        self.contents(live)?;
        let contents = live.contents.get_or_insert_default();
        self.tx.complete(contents, &live.order)?;
        Ok(contents)
    }

    pub(super) fn change_contents(
        &mut self,
        live: &mut Live,
        change: impl FnOnce(&mut Contents),
    ) -> store::Result<()> {
        // The copy keeps the old bodies alive, so that no new one can have the same address.
        let before = self.contents(live)?.clone();
        let contents = live.contents.get_or_insert_default();
        change(contents);
        live.has_new_contents = true;
        for ((old, new), apart) in
            before.bodies().into_iter().zip(contents.bodies()).zip(&mut live.order.progress.apart)
        {
            if let Some(apart) = apart.take_if(|_| identity(old) != identity(new)) {
                self.tx.release_body(apart.key)?;
            }
        }
        Ok(())
    }

    pub(super) fn set_payload(&mut self, live: &mut Live, payload: Option<Payload>) -> store::Result<()> {
        // By way of none, since an empty payload looks just like one that has not been read.
        self.change_contents(live, |contents| contents.payload = None)?;
        self.change_contents(live, |contents| contents.payload = payload)
    }

    pub(super) fn save_contents(&mut self, live: &mut Live) -> store::Result<()> {
        live.order.progress.content_bytes = live.content_bytes();
        let Some(contents) = live.contents.as_ref().filter(|_| live.has_new_contents) else { return Ok(()) };
        for (body, apart) in contents.bodies().into_iter().zip(&mut live.order.progress.apart) {
            if let Some(body) = body.filter(|body| body.len() > PIECE_BYTES && apart.is_none()) {
                *apart = Some(self.store_apart(body)?);
            }
        }
        live.has_new_contents = false;
        self.tx.put_contents(&live.order, contents, !live.is_stored)
    }

    /// A large value is written once, however often its order is.
    pub(super) fn save_params(&mut self, order: &mut Order) -> store::Result<()> {
        let mut stored = std::mem::take(&mut order.progress.params_apart);
        for (name, value) in order.params.large_values() {
            let apart =
                match stored.iter().position(|old| identity(Some(&old.value)) == identity(Some(&value))) {
                    Some(index) => stored.swap_remove(index).apart,
                    None => self.store_apart(&value)?,
                };
            order.progress.params_apart.push(ParamApart { name: name.to_owned(), apart, value });
        }
        stored.iter().try_for_each(|old| self.tx.release_body(old.apart.key))
    }

    /// Where a step's log or report lies, unless it fits its row.
    pub(super) fn save_record(&mut self, order: &mut Order, record: &Bytes) -> store::Result<Option<Apart>> {
        let apart = (record.len() > PIECE_BYTES).then(|| self.store_apart(record)).transpose()?;
        order.progress.records_apart.extend(apart.map(|apart| apart.key));
        Ok(apart)
    }

    /// False if it is being deleted, since this node was taken for dead while it wrote it.
    pub(super) fn keep_stashed(&mut self, key: i64) -> store::Result<bool> {
        let is_whole = self.tx.is_writing_body(key, self.memory.board.node)?;
        if is_whole {
            self.tx.keep_body(key)?;
        }
        Ok(is_whole)
    }

    fn store_apart(&mut self, body: &Bytes) -> store::Result<Apart> {
        let size = body.len();
        let stashed =
            self.stashed.iter().position(|(_, stashed)| identity(Some(stashed)) == identity(Some(body)));
        if let Some((key, _)) = stashed.map(|index| self.stashed.swap_remove(index))
            && self.keep_stashed(key)?
        {
            return Ok(Apart { key, size });
        }
        let key = self.next_id();
        body.chunks(PIECE_BYTES)
            .enumerate()
            .try_for_each(|(number, piece)| self.tx.insert_piece(key, number, piece))?;
        Ok(Apart { key, size })
    }
}
