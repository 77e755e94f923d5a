//! Marks a call's orders as its caller's, and keeps the caller of a bound service to its chain and own orders.

use std::sync::Arc;

use ring::digest::{SHA256, digest};

use super::exchange::Exchange;
use super::fault::Fault;
use crate::api::rejection::Rejection;
use crate::config::commands::{Instruction, Show};
use crate::document::offload;
use crate::model::command::{Command, NewOrder, OrderKey, OrderRef, Owner};
use crate::model::order::{Caller, Target};
use crate::model::params::Params;
use crate::model::path::ObjectPath;

const LONGEST_KEY: usize = 1024;

/// What the caller asked of all the orders that its call makes.
#[derive(Debug, Default)]
pub(super) struct Terms {
    pub key: Option<OrderKey>,
    pub callback: Option<String>,
}

impl Exchange<'_> {
    /// The key that makes the call safe to repeat: `Idempotency-Key`, or else the message's own id.
    pub fn key<B: AsRef<[u8]>>(
        &self,
        message_id: Option<&str>,
        content: impl FnOnce() -> B,
    ) -> Result<Option<OrderKey>, Fault> {
        let header =
            self.call.headers.get("idempotency-key").map(|key| key.as_bytes().escape_ascii().to_string());
        let header = header.as_deref().map(|key| key.trim_start_matches("\\\"").trim_end_matches("\\\""));
        let Some(key) = header.filter(|key| !key.is_empty()).or(message_id) else { return Ok(None) };
        if key.len() > LONGEST_KEY {
            return Err(Fault::sender(format!(
                "a message id or idempotency key has at most {LONGEST_KEY} bytes"
            )));
        }
        let scoped = serde_json::json!([self.service.url_path, self.call.user, key]).to_string();
        let digest = offload(self.call.body.len(), || hex::encode(digest(&SHA256, content().as_ref())));
        Ok(Some(OrderKey { key: scoped, digest, outlives_order: false }))
    }

    pub fn confine_all(&self, instructions: &mut [Instruction], terms: &Terms) -> Result<(), Fault> {
        for (position, instruction) in instructions.iter_mut().enumerate() {
            match instruction {
                Instruction::Change(Command::AddOrder(order)) => {
                    self.admit(order, terms)?;
                    // Each order of one call needs a key of its own.
                    if let Some(key) = order.key.as_mut().filter(|_| position > 0) {
                        key.key = format!("{}{position}", key.key);
                    }
                }
                other if self.service.is_bound() => self.confine(other)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn confine(&self, instruction: &mut Instruction) -> Result<(), Fault> {
        let reference = match instruction {
            Instruction::Show(Show::Order { order, .. } | Show::OrderHistory { order, .. }) => order,
            // Removing a permanent order deletes its file, whoever owns the run.
            Instruction::Change(Command::RemoveOrder(order)) if !self.is_permanent(order) => order,
            Instruction::Change(Command::ModifyOrder(order, change)) => {
                self.check_names(&change.params)?;
                order
            }
            _ => return Err(self.out_of_reach()),
        };
        match reference {
            OrderRef::Id { id, chain, .. } if chain.is_none() || chain.as_ref() == self.service.chain() => {
                *reference = self.own_order(id);
                Ok(())
            }
            _ => Err(self.out_of_reach()),
        }
    }

    fn is_permanent(&self, order: &OrderRef) -> bool {
        let mut permanent = self.definitions.permanent_orders.iter();
        matches!(order, OrderRef::Id { id, .. } if permanent.any(|known| known.id.as_ref() == Some(id)))
    }

    /// The order with this id, if this caller made it through this service.
    pub fn own_order(&self, id: &str) -> OrderRef {
        let owner = Owner { service: self.service.url_path.clone(), user: self.call.user.clone() };
        OrderRef::Id { id: id.to_owned(), chain: self.service.chain().cloned(), owner: Some(owner) }
    }

    /// Checks a new order, and records where it came from.
    pub fn admit(&self, order: &mut NewOrder, terms: &Terms) -> Result<(), Fault> {
        let (service, call) = (self.service, self.call);
        self.bind(&mut order.target)?;
        self.check_names(&order.params)?;
        order.replace_only_own = service.is_bound();
        order.max_queued = service.max_queued;
        order.key.clone_from(&terms.key);
        order.origin.from_service = true;
        order.origin.traceparent.clone_from(&call.traceparent);
        order.origin.caller = Some(Caller {
            service: service.url_path.clone(),
            user: call.user.clone(),
            synchronous: service.is_synchronous(),
            callback: terms.callback.clone(),
        });
        if service.is_synchronous() {
            order.contents.request = Some(Arc::new(call.to_request()));
        }
        Ok(())
    }

    /// An order for the service's chain, for a call that no stylesheet has read.
    pub fn new_order(&self) -> NewOrder {
        let chain = self.service.chain().cloned().unwrap_or_else(ObjectPath::root);
        let mut order = NewOrder::new(Target::Chain(chain));
        order.origin.web_service = Some(self.service.name.clone()).filter(|name| !name.is_empty());
        order
    }

    fn bind(&self, target: &mut Target) -> Result<(), Fault> {
        let is_unnamed = target.chain().is_some_and(|chain| chain.relative().is_empty());
        match self.service.chain() {
            None if is_unnamed => {
                Err(Fault::sender("this service is bound to no job chain; name one in `jobchain`"))
            }
            None => Ok(()),
            Some(chain) if !is_unnamed && target.chain() != Some(chain) => Err(self.out_of_reach()),
            Some(chain) if !self.definitions.chains.contains_key(chain) => {
                Err(Rejection::unavailable(format!("the service's job chain `{chain}` is not available"))
                    .into())
            }
            Some(chain) => {
                *target = Target::Chain(chain.clone());
                Ok(())
            }
        }
    }

    fn check_names(&self, params: &Params) -> Result<(), Fault> {
        self.service.check_names(params, &self.definitions).map_err(|name| Fault::sender(name.to_string()))
    }

    fn out_of_reach(&self) -> Fault {
        let chain = self.service.chain().map_or("", ObjectPath::relative);
        Fault::forbidden(format!("this service reaches only its own orders in the job chain `{chain}`"))
    }
}
