//! An operation that a contract describes. No stylesheet reads its request or writes its answer.

use super::envelope::Envelope;
use super::exchange::Exchange;
use super::fault::Fault;
use super::request::is_status_query;
use super::{fixed, typed};
use crate::document::xml::Node;
use crate::model::command::NewOrder;
use crate::model::history::OrderDetail;
use crate::model::order::Target;
use crate::model::service::Service;
use crate::model::service::contract::Side;
use crate::model::service::wsdl::{FixedContract, Operation, ReplyForm};

#[derive(Clone, Copy)]
pub(super) enum Described<'a> {
    Typed(&'a Service, &'a Side),
    Fixed(&'a FixedContract, &'a Operation),
}

impl<'a> Described<'a> {
    /// `None` for a request that is the request stylesheet's to read.
    pub fn find(
        service: &'a Service,
        envelope: Option<Envelope<'_>>,
        element: Option<Node<'_>>,
        action: Option<&str>,
    ) -> Result<Option<Self>, Fault> {
        let found = match (service.fixed_contract(), service.typed_input()) {
            (Some(contract), _) => {
                fixed::find(contract, element, action)?.map(|found| Self::Fixed(contract, found))
            }
            (None, Some(input)) => {
                let is_bare_payload = |element| envelope.is_none() && is_payload(element, input);
                let is_request =
                    |element| typed::is_request(element, &service.contract) && !is_bare_payload(element);
                element.is_some_and(is_request).then_some(Self::Typed(service, input))
            }
            (None, None) => return Ok(None),
        };
        if envelope.is_some_and(|envelope| envelope.body.children().nth(1).is_some()) {
            return Err(Fault::sender("the SOAP Body must hold one operation, and it holds several"));
        }
        let is_stock = match service.fixed_contract() {
            Some(_) => element.is_some_and(is_status_query),
            None => envelope.is_none() || element.is_some_and(is_stock_operation),
        };
        if found.is_none() && !is_stock { Err(unknown(service, element)) } else { Ok(found) }
    }

    /// For a callback, which knows only the name.
    pub fn named(service: &'a Service, name: &str) -> Option<Self> {
        let Some(contract) = service.fixed_contract() else {
            return service.typed_input().map(|input| Self::Typed(service, input));
        };
        contract.operations.iter().find(|known| known.name == name).map(|found| Self::Fixed(contract, found))
    }

    pub fn name(self) -> &'a str {
        match self {
            Self::Typed(service, _) => &service.contract.name,
            Self::Fixed(_, operation) => &operation.name,
        }
    }

    pub fn is_one_way(self) -> bool {
        matches!(self, Self::Fixed(_, operation) if operation.reply == ReplyForm::None)
    }

    /// Its answer is the order's result, and not a receipt.
    pub fn has_result(self) -> bool {
        match self {
            Self::Typed(service, _) => service.is_synchronous(),
            Self::Fixed(..) => !self.is_one_way(),
        }
    }

    /// Its payload has been checked.
    pub fn order(self, exchange: &Exchange<'_>, element: Option<Node<'_>>) -> Result<NewOrder, Fault> {
        let mut order = exchange.new_order();
        match (self, element) {
            (Self::Typed(_, input), Some(request)) => {
                (order.params, order.contents.payload) = typed::read(request, input)?;
            }
            (Self::Typed(service, _), None) => return Err(unknown(service, None)),
            (Self::Fixed(contract, operation), element) => {
                order.target = Target::Chain(operation.chain.clone());
                order.contents.payload = fixed::payload(contract, element)?;
            }
        }
        Ok(order)
    }

    /// What the Body holds for a caller who does not wait. A fixed WSDL has no message for that.
    pub fn receipt(self, order_id: &str) -> Option<String> {
        match self {
            Self::Typed(service, _) => Some(typed::receipt(&service.contract, order_id)),
            Self::Fixed(..) => None,
        }
    }

    /// What the Body holds when the order has succeeded.
    pub fn response(self, detail: &OrderDetail) -> Result<String, Fault> {
        match self {
            Self::Typed(service, _) => Ok(typed::response(&service.contract, detail)),
            Self::Fixed(_, operation) => fixed::response(operation, detail).map(str::to_owned),
        }
    }

    pub fn explain(self, fault: Fault, detail: &OrderDetail) -> Fault {
        match self {
            Self::Typed(..) => fault,
            Self::Fixed(_, operation) => fault.with_detail(fixed::fault_detail(operation, detail)),
        }
    }
}

fn is_payload(element: Node<'_>, input: &Side) -> bool {
    input.payload_element().is_some_and(|payload| payload.name.names(element))
}

fn is_stock_operation(element: Node<'_>) -> bool {
    element.namespace().is_none_or(|namespace| namespace == super::SOS)
        && matches!(element.name(), "addOrder" | "showOrder" | "showHistory" | "show_history")
}

fn unknown(service: &Service, element: Option<Node<'_>>) -> Fault {
    let offered = match service.fixed_contract() {
        Some(contract) => {
            contract.operations.iter().map(|known| known.name.as_str()).collect::<Vec<_>>().join(", ")
        }
        None => {
            format!("{} in `{}`, addOrder, showHistory", service.contract.name, service.contract.namespace)
        }
    };
    let cause = element.map_or("the SOAP Body is empty".to_owned(), |element| {
        let namespace = element.namespace().unwrap_or_default();
        format!("no operation takes `{}` in the namespace `{namespace}`", element.name())
    });
    Fault::sender(format!("{cause}; the service's WSDL describes {offered}"))
}
