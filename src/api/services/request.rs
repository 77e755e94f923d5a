//! The request stylesheet's stage: from the caller's document to commands.

use http::StatusCode;

use super::SOS;
use super::exchange::Exchange;
use super::fault::Fault;
use super::stages::Stage;
use crate::document::xml::{Document, Node, Output};
use crate::model::service::stylesheet::{STOCK_REQUEST, ServiceStylesheet};

/// A question about an order. JobScheduler had none, so no stylesheet written for it knows one, and the stock
/// stylesheets answer it on every service.
pub(super) fn is_status_query(operation: Node<'_>) -> bool {
    operation.namespace().is_none_or(|namespace| namespace == SOS)
        && match operation.name() {
            "showHistory" => operation.child("job").is_none(),
            "show_history" => operation.attribute("job").is_none(),
            _ => false,
        }
}

impl Exchange<'_> {
    /// Wraps the document in JobScheduler's `<service_request>`, and transforms that.
    pub fn transform_request(&self, mut document: Document, is_status_query: bool) -> Result<Output, Fault> {
        let stylesheet = if is_status_query { STOCK_REQUEST.stylesheet() } else { &self.service.request };
        document.wrap("content", &[]);
        document.wrap("service_request", &[("url", &self.call.url())]);
        document.prepend("web_service", &self.service.attributes());
        self.stages.record(Stage::Request, || document.to_xml());

        let output = stylesheet.transform(&mut document, &self.request_params(stylesheet));
        let output = output.map_err(|error| stylesheet_failed("request", &self.service.url_path, &error))?;
        self.stages.record(Stage::Command, || output.root().map(|root| root.to_xml()).unwrap_or_default());
        output.root().and_then(refusal).map_or(Ok(()), Err)?;
        Ok(output)
    }

    fn request_params(&self, stylesheet: &ServiceStylesheet) -> Vec<(&str, &str)> {
        let mut params = if stylesheet.is_stock { Vec::new() } else { self.service.stylesheet_params() };
        if let Some(chain) = self.service.chain()
            && !params.iter().any(|(name, _)| *name == "jobchain")
        {
            params.push(("jobchain", chain.relative()));
        }
        params
    }
}

/// The Fault that a stylesheet asks for with attributes of its result's root.
pub(super) fn refusal(root: Node<'_>) -> Option<Fault> {
    let text = root.attribute("fault")?.into_owned();
    let code = root.attribute("fault_code");
    let status = asked_status(root);
    Some(Fault::configured(text, code.as_deref().or(status.is_none().then_some("Client")), status))
}

pub(super) fn asked_status(root: Node<'_>) -> Option<StatusCode> {
    let status: StatusCode = root.attribute("http_status")?.trim().parse().ok()?;
    (!status.is_informational()).then_some(status)
}

/// The operator's log names the file; the caller hears only the cause.
pub(super) fn stylesheet_failed(role: &str, service: &str, error: &crate::document::xml::Error) -> Fault {
    tracing::warn!(service, file = ?error.file, %error, "the {role} stylesheet failed");
    Fault::receiver(format!("the service's {role} stylesheet failed: {error}"))
}
