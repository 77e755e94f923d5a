//! The two paths of each service that takes JSON.

use serde_json::{Value, json};

use super::schemas;
use crate::api::services::escaped_path;
use crate::model::access::{Authentication, Scheme};
use crate::model::action::Action;
use crate::model::chain::Node;
use crate::model::definitions::Definitions;
use crate::model::service::Service;

pub(super) fn add(document: &mut Value, service: &Service, definitions: &Definitions) {
    let name = unused_name(document, &service.contract.name);
    let known = &mut document["components"]["schemas"];
    known[format!("{name}Input")] = schemas::input(service.contract.input.as_ref());
    let order = match &service.contract.output {
        None => reference("schemas", "Order"),
        Some(output) => {
            let mut order = known["Order"].clone();
            order["properties"]["params"] = schemas::output(output);
            known[format!("{name}Order")] = order;
            reference("schemas", &format!("{name}Order"))
        }
    };
    let paths = Paths { service, name: &name, order, definitions };
    let path = escaped_path(&service.url_path);
    document["paths"][&path] = json!({ "post": paths.post(), "put": paths.put() });
    document["paths"][format!("{}/orders/{{id}}", path.trim_end_matches('/'))] = json!({
        "parameters": [reference("parameters", "OrderId")],
        "get": paths.get(),
        "delete": paths.delete(),
    });
}

fn unused_name(document: &Value, name: &str) -> String {
    let is_free = |name: &String| document["components"]["schemas"].get(format!("{name}Input")).is_none();
    let numbered = (2..).map(|number| format!("{name}{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
}

fn reference(kind: &str, name: &str) -> Value {
    json!({ "$ref": format!("#/components/{kind}/{name}") })
}

pub(super) fn security(authentication: &Authentication) -> Value {
    let requirement = |scheme: &Scheme| match scheme {
        Scheme::Basic => Some(json!({ "basic": [] })),
        Scheme::Bearer => Some(json!({ "bearer": [] })),
        Scheme::UsernameToken => None,
    };
    authentication.schemes.iter().filter_map(requirement).collect()
}

struct Paths<'a> {
    service: &'a Service,
    name: &'a str,
    /// The schema of its orders.
    order: Value,
    definitions: &'a Definitions,
}

impl Paths<'_> {
    fn post(&self) -> Value {
        let summary = match self.service.is_synchronous() {
            true => "Runs an order, and waits for its result",
            false => "Adds an order",
        };
        let mut operation = self.operation("", summary);
        operation["parameters"] =
            json!([reference("parameters", "Prefer"), reference("parameters", "IdempotencyKey")]);
        let body = json!({ "schema": reference("schemas", &format!("{}Input", self.name)) });
        operation["requestBody"] = json!({ "required": true, "content": { "application/json": body } });

        let mut accepted = self.order_response("The order is on disk, and under way.");
        let (id, location) =
            (json!({ "id": "$response.body#/id" }), json!({ "schema": { "type": "string" } }));
        let link = |suffix| json!({ "operationId": format!("{}{suffix}", self.name), "parameters": id });
        accepted["headers"] = json!({ "Location": location });
        accepted["links"] = json!({ "status": link("Status"), "cancel": link("Cancel") });
        operation["responses"]["202"] = accepted;
        operation["responses"]["200"] = match self.has_own_response() {
            true => json!({ "description": "What the job chain answers.", "content": { "*/*": {} } }),
            false => self.order_response("The order has succeeded."),
        };
        for status in self.chosen_statuses() {
            operation["responses"][status.to_string()] = self.order_response("The order has succeeded.");
        }
        operation
    }

    fn put(&self) -> Value {
        let mut operation = self.post();
        operation["operationId"] = format!("{}Put", self.name).into();
        operation["summary"] = "The same as POST; safe to repeat only with an Idempotency-Key".into();
        operation
    }

    fn get(&self) -> Value {
        let mut operation = self.operation("Status", "Shows one of the caller's orders");
        operation["parameters"] = json!([reference("parameters", "Prefer")]);
        operation["responses"]["200"] = self.order_response("The order, whatever its status.");
        operation
    }

    fn delete(&self) -> Value {
        let mut operation = self.operation("Cancel", "Cancels one of the caller's orders");
        operation["responses"]["200"] = self.order_response("The order has ended.");
        operation["responses"]["202"] = self.order_response("The order's step is still being stopped.");
        operation
    }

    fn operation(&self, suffix: &str, summary: &str) -> Value {
        let mut operation = json!({
            "operationId": format!("{}{suffix}", self.name),
            "tags": [self.name],
            "summary": summary,
            "responses": { "4XX": reference("responses", "Problem"), "5XX": reference("responses", "Problem") },
        });
        if let Some(authentication) = &self.service.authentication {
            operation["security"] = security(authentication);
        }
        operation
    }

    fn order_response(&self, description: &str) -> Value {
        json!({ "description": description, "content": { "application/json": { "schema": self.order } } })
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        let chain = self.service.chain().and_then(|chain| self.definitions.chains.get(chain));
        chain.into_iter().flat_map(|chain| chain.nodes.values())
    }

    /// Those that end nodes choose for success.
    fn chosen_statuses(&self) -> impl Iterator<Item = u16> {
        self.nodes().filter_map(|node| node.http_status).filter(|status| matches!(status, 201 | 203..400))
    }

    fn has_own_response(&self) -> bool {
        let mut jobs = self.nodes().filter_map(|node| self.definitions.jobs.get(node.job()?));
        jobs.any(|job| matches!(job.action, Action::SendResponse(_)))
    }
}
