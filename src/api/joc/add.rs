//! `/joc/api/orders/add`.

use futures_util::future::join_all;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::idempotency::order_key;
use crate::api::json_input::{read_body, read_params, read_start};
use crate::api::operations::add;
use crate::api::rejection::Rejection;
use crate::document::offload;
use crate::model::advance::draft;
use crate::model::command::{NewOrder, OrderKey};
use crate::model::definitions::Definitions;
use crate::model::order::Target;
use crate::model::path::ObjectPath;

const MOST_ORDERS: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Wanted {
    #[serde(default)]
    controller_id: String,
    orders: Vec<WantedOrder>,
    audit_log: Option<AuditLog>,
}

#[derive(Deserialize)]
struct AuditLog {
    comment: Option<String>,
}

/// Any other member would change how the order runs, so it is refused rather than passed over.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WantedOrder {
    workflow_path: String,
    #[serde(default)]
    order_name: String,
    arguments: Option<Box<RawValue>>,
    scheduled_for: Option<String>,
    time_zone: Option<String>,
    #[serde(default)]
    priority: i32,
    #[serde(default)]
    force_job_admission: bool,
    #[serde(default, rename = "tags")]
    _tags: IgnoredAny,
}

pub(super) async fn orders(gateway: &Gateway, call: &Call) -> Result<Value, Rejection> {
    let (context, definitions) = (gateway.config.current().context.clone(), gateway.engine.definitions());
    let wanted: Wanted = read_body(call, &context.limits)?;
    super::check_controller(gateway, &wanted.controller_id)?;
    if !(1..=MOST_ORDERS).contains(&wanted.orders.len()) {
        return Err(Rejection::bad_request(format!("`orders` must hold 1 to {MOST_ORDERS} orders")));
    }
    // All are checked before the first is added, so that a mistake leaves no order.
    let checked = wanted.orders.into_iter().map(|order| order.checked(&context.time_zone, &definitions));
    let orders: Vec<NewOrder> = offload(call.body.len(), || checked.collect::<Result<_, _>>())?;

    let key = order_key(call, "/joc/api/orders/add", None, |digest| digest.update(&call.body))?;
    let adding = orders.into_iter().enumerate().map(|(position, order)| {
        let key = key.clone().map(|key| OrderKey { key: format!("{}{position}", key.key), ..key });
        add(gateway, call, NewOrder { key, ..order })
    });
    let added = join_all(adding).await.into_iter().map(|order| order.map(|order| order.id));
    let ids: Vec<String> = added.collect::<Result<_, _>>()?;
    if let Some(comment) = wanted.audit_log.and_then(|log| log.comment) {
        tracing::info!(actor = call.actor(), order = ids[0], count = ids.len(), comment, "orders were added");
    }
    Ok(json!({ "deliveryDate": super::now(), "orderIds": ids }))
}

impl WantedOrder {
    fn checked(self, own_zone: &TimeZone, definitions: &Definitions) -> Result<NewOrder, Rejection> {
        if self.force_job_admission {
            return Err(Rejection::bad_request("`forceJobAdmission` must be false: run times always hold"));
        }
        let zone = self.time_zone.map_or(Ok(own_zone.clone()), |name| TimeZone::get(&name));
        let zone =
            zone.map_err(|_| Rejection::bad_request("`timeZone`: use a name such as `Europe/Berlin`"))?;
        let order = NewOrder {
            title: self.order_name,
            priority: self.priority,
            start: read_start("scheduledFor", self.scheduled_for.as_deref(), &zone)?,
            params: read_params("arguments", self.arguments.as_deref(), false, &definitions.settings.limits)?,
            ..NewOrder::new(Target::Chain(ObjectPath::new(&self.workflow_path)))
        };
        draft(&order, "new".into(), 0, definitions, Timestamp::now())?;
        Ok(order)
    }
}
