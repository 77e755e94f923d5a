//! One poll: the call, and the orders that its response becomes.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::document::query::{Input, Match, Query};
use crate::engine::Engine;
use crate::engine::ids::new_order_id;
use crate::jobs::extract::{self, Source};
use crate::jobs::http::{self, Reply};
use crate::jobs::log::StepLog;
use crate::jobs::step::Step;
use crate::model::access::sha256;
use crate::model::action::NOTIFIER;
use crate::model::addressee::Addressee;
use crate::model::advance::draft;
use crate::model::command::{NewOrder, OrderKey};
use crate::model::contents::{Contents, Payload};
use crate::model::definitions::Definitions;
use crate::model::http::source::HttpSource;
use crate::model::job::LogLevel;
use crate::model::order::{Kind, Order, Target};
use crate::model::outcome::Outcome;
use crate::model::path::ObjectPath;
use crate::model::task::Failure;

const CURSOR: &str = "source.cursor";
const KEY: &str = "source.key";
/// Why an order was made suspended.
const ERROR: &str = "source.error";

#[derive(Default)]
pub struct Harvest {
    /// Each is followed by its acknowledgement, if the source has one.
    pub orders: Vec<NewOrder>,
    /// Set if it has changed.
    pub cursor: Option<String>,
}

/// A call needs a step, so a poll poses as one, for an order that is never stored.
pub struct Poll<'a> {
    engine: &'a Engine,
    source: &'a HttpSource,
    definitions: Arc<Definitions>,
    order: Order,
    contents: Contents,
    log: StepLog,
}

impl<'a> Poll<'a> {
    /// Fails if the chain would refuse an order, so that nothing is taken from the service then.
    pub fn new(engine: &'a Engine, source: &'a HttpSource, cursor: &str) -> Result<Self, Failure> {
        let definitions = engine.definitions();
        let mut new = NewOrder::new(Target::Chain(source.chain.clone()));
        new.params.set(CURSOR, cursor);
        let order = draft(&new, new_order_id(), 0, &definitions, Timestamp::now()).map_err(failure)?;
        let log = StepLog::new(LogLevel::Error, 0, definitions.params.secrets().collect());
        Ok(Self { engine, source, definitions, order, contents: Contents::default(), log })
    }

    pub async fn harvest(&self, asked_wait: &mut Option<Duration>) -> Result<Harvest, http::Error> {
        let connections = self.engine.runner().connections();
        let reply =
            http::call::fetch(&self.source.http.request, connections, &self.step(), asked_wait).await?;
        let Some(payload) = reply.payload.as_ref().filter(|_| reply.status.is_success()) else {
            return Ok(Harvest::default());
        };
        if matches!(payload.bytes.trim_ascii(), b"" | b"null" | b"[]" | b"{}") {
            return Ok(Harvest::default());
        }
        match self.read(&reply, payload).await {
            Err(failure) if self.source.consumes => {
                let mut order = self.order_of(payload.clone(), None);
                self.hold(&mut order, failure);
                Ok(Harvest { orders: vec![order], cursor: None })
            }
            read => Ok(read?),
        }
    }

    async fn read(&self, reply: &Reply, payload: &Payload) -> Result<Harvest, Failure> {
        let input = payload.to_input();
        let cursor = match &self.source.cursor {
            Some(query) => self.values(query, &input).await?.pop(),
            None => None,
        };
        let items = match &self.source.items {
            Some(query) => self.items(query, &input).await?,
            None => vec![payload.clone()],
        };
        let mut orders = Vec::new();
        for item in items {
            orders.extend(self.orders_of(item, reply).await);
        }
        Ok(Harvest {
            orders,
            cursor: cursor.filter(|cursor| Some(cursor.as_str()) != self.order.params.get(CURSOR)),
        })
    }

    async fn items(&self, query: &Query, input: &Input) -> Result<Vec<Payload>, Failure> {
        let bounds = self.step().bounds();
        let documents = query.documents(input, bounds).await.map_err(failure)?;
        let most = self.definitions.settings.limits.children;
        if documents.len() > most {
            return Err(failure(format_args!("the response holds more than {most} orders")));
        }
        let found = documents.into_iter().filter(|document| document.bytes != b"null");
        Ok(found.map(Payload::from).collect())
    }

    /// An item that cannot be read still becomes an order, so that it holds up neither others nor the cursor.
    async fn orders_of(&self, item: Payload, reply: &Reply) -> Vec<NewOrder> {
        let mut outcome = Outcome::default();
        let source = Source { payload: Some(&item), ..reply.source() };
        let extracted = extract::apply(&self.source.http.extracts, &source, &self.step(), &mut outcome).await;
        let key = self.key_of(&item).await;

        let mut order = self.order_of(item, key.clone().ok().flatten());
        order.params.merge(&outcome.params);
        if let Some(failure) = key.err().or(extracted.err()) {
            self.hold(&mut order, failure);
            return vec![order];
        }
        let ack = self.ack_of(&order);
        [order].into_iter().chain(ack).collect()
    }

    async fn key_of(&self, item: &Payload) -> Result<Option<String>, Failure> {
        let Some(query) = &self.source.key else { return Ok(None) };
        let values = self.values(query, &item.to_input()).await?;
        if values.is_empty() {
            return Err(failure("the source's `key` finds nothing in this item"));
        }
        Ok(Some(values.join("\n")))
    }

    fn order_of(&self, item: Payload, key: Option<String>) -> NewOrder {
        let (identity, outlives_order) = match &key {
            Some(key) => (format!("key:{}", fingerprint(key.as_bytes())), true),
            None if self.source.consumes => (new_order_id(), false),
            None => (format!("content:{}", fingerprint(&item.bytes)), true),
        };
        let mut order = NewOrder::new(Target::Chain(self.source.chain.clone()));
        let scoped = format!("{}:{identity}", self.source.duty);
        order.key = Some(OrderKey { key: scoped, digest: String::new(), outlives_order });
        order.contents.payload = Some(item);
        // What comes from outside must not be able to stop a job for all other orders.
        order.origin.from_service = true;
        if let Some(key) = key {
            order.params.set(KEY, key);
        }
        order
    }

    fn hold(&self, order: &mut NewOrder, mut failure: Failure) {
        self.log.secrets().mask(&mut failure.text);
        order.suspended = true;
        "A polled item that cannot be read".clone_into(&mut order.title);
        order.params.set(ERROR, failure.text);
    }

    fn ack_of(&self, order: &NewOrder) -> Option<NewOrder> {
        self.source.ack.as_ref()?;
        let HttpSource { chain, duty, .. } = self.source;
        let mut ack = NewOrder::new(Target::Job(ObjectPath::new(NOTIFIER)));
        ack.title = format!("Acknowledgement for {chain}");
        ack.origin.addressee = Some(Box::new(Addressee::Ack { chain: chain.clone(), duty: duty.clone() }));
        ack.origin.kind = Kind::Delivery;
        ack.key = order.key.clone().map(|key| OrderKey { key: format!("ack:{}", key.key), ..key });
        ack.params = order.params.clone();
        ack.contents = order.contents.clone();
        Some(ack)
    }

    async fn values(&self, query: &Query, input: &Input) -> Result<Vec<String>, Failure> {
        let bounds = self.step().bounds();
        let matches = query.matches(input, bounds).await.map_err(failure)?;
        let present =
            matches.into_iter().filter(|found| !matches!(found, Match::Json(json) if json == "null"));
        Ok(present.map(Match::into_text).filter(|text| !text.is_empty()).collect())
    }

    fn step(&self) -> Step<'_> {
        Step {
            task_id: 0,
            started: self.order.created,
            order: &self.order,
            contents: &self.contents,
            job: &self.source.job,
            definitions: &self.definitions,
            children: &[],
            log: &self.log,
            signals: None,
            instance: self.engine.instance(),
        }
    }
}

/// A service's own key may be of any length, and neither the store's nor a file's name may.
pub fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(sha256(bytes))
}

fn failure(cause: impl std::fmt::Display) -> Failure {
    Failure::new("JOBGATE-SOURCE", cause)
}
