//! Marks a call's orders as its caller's, and keeps the caller of a bound service to its chain and own orders.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;

use super::exchange::Exchange;
use super::fault::Fault;
use crate::api::idempotency::order_key;
use crate::api::rejection::Rejection;
use crate::config::commands::{Instruction, Show};
use crate::document::offload;
use crate::model::access::sha256;
use crate::model::command::{Command, NewOrder, OrderKey, OrderRef, Owner};
use crate::model::contents::Request;
use crate::model::order::{Caller, Target};
use crate::model::params::Params;
use crate::model::path::ObjectPath;
use crate::model::service::contract::Side;

/// What the caller asked of all the orders that its call makes.
#[derive(Debug, Default)]
pub(super) struct Terms {
    pub key: Option<OrderKey>,
    pub callback: Option<String>,
    pub is_one_way: bool,
    /// It was checked where it stood in the request.
    pub is_payload_checked: bool,
}

impl Exchange<'_> {
    /// The key that makes the call safe to repeat: `Idempotency-Key`, or else the message's own id.
    pub fn key<B: AsRef<[u8]>>(
        &self,
        message_id: Option<&str>,
        content: impl FnOnce() -> B,
    ) -> Result<Option<OrderKey>, Fault> {
        let key = order_key(self.call, &self.service.url_path, message_id, |digest| {
            digest.update(content().as_ref());
            for bytes in self.attachments.contents() {
                digest.update(&offload(bytes.len(), || sha256(bytes)));
            }
        });
        Ok(key?)
    }

    pub fn confine_all(&self, instructions: &mut [Instruction], terms: &Terms) -> Result<(), Fault> {
        if !self.attachments.is_empty()
            && !matches!(instructions, [Instruction::Change(Command::AddOrder(_))])
        {
            return Err(Fault::sender("only a call that makes one order or task can have attachments"));
        }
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
                self.accept(&mut change.params, false)?;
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
        if order.params.secrets().next().is_some() {
            self.stages.withhold_input();
        }
        self.bind(&mut order.target)?;
        self.check_size(order)?;
        self.accept(&mut order.params, true)?;
        let input = service.contract.input.as_ref();
        if let Some(input) = input.filter(|_| !terms.is_payload_checked) {
            input.check_payload(order.contents.payload.as_ref())?;
        }
        let synchronous = service.is_synchronous() && !terms.is_one_way;
        order.replace_only_own = service.is_bound();
        order.max_queued = service.queue_limit(synchronous);
        order.key.clone_from(&terms.key);
        order.origin.from_service = true;
        order.origin.traceparent.clone_from(&call.traceparent);
        order.origin.caller = Some(Caller {
            service: service.url_path.clone(),
            user: call.user.clone(),
            synchronous,
            callback: terms.callback.clone(),
        });
        if synchronous {
            // A body can spell a secret in more ways than masking could find.
            let body = if input.is_some_and(Side::has_secrets) { Bytes::new() } else { call.body.clone() };
            order.contents.request = Some(Arc::new(Request { body, ..call.to_request() }));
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

    fn check_size(&self, order: &NewOrder) -> Result<(), Rejection> {
        let limit = self.definitions.settings.limits.written_bytes();
        if order.contents.payload.as_ref().is_none_or(|payload| payload.bytes.len() <= limit) {
            return Ok(());
        }
        let text = "written out, the payload takes more than twice the limit on a body; send less at once";
        Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, text))
    }

    fn bind(&self, target: &mut Target) -> Result<(), Fault> {
        let is_unnamed = target.chain().is_some_and(|chain| chain.relative().is_empty());
        let named = self.service.chains().find(|chain| target.chain() == Some(chain));
        match named.or(self.service.chains().next()) {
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

    fn accept(&self, params: &mut Params, is_whole: bool) -> Result<(), Fault> {
        self.service.accept(params, is_whole, &self.definitions).map_err(|bad| Fault::sender(bad.to_string()))
    }

    fn out_of_reach(&self) -> Fault {
        let chain = self.service.chain().map(|chain| format!(" in the job chain `{}`", chain.relative()));
        Fault::forbidden(format!("this service reaches only its own orders{}", chain.unwrap_or_default()))
    }
}
