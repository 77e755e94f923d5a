//! `/show_log`: the log of a task, a job or an order, as a page.

use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY};

use super::answer::MAX_BYTES;
use super::show::Viewer;
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::operations::require;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::document::offload;
use crate::document::xml::{Writer, escape};
use crate::model::access::Level;
use crate::model::command::OrderRef;
use crate::model::path::ObjectPath;

pub(super) async fn show(gateway: &Gateway, call: &Call) -> Result<Reply, Rejection> {
    require(call, Level::Info)?;
    let viewer = Viewer::new(gateway, MAX_BYTES);
    let number = |name| {
        let number = call.query(name).map(|text| text.trim().parse::<i64>()).transpose();
        number.map_err(|_| Rejection::not_found(format!("`{name}` must be a whole number")))
    };
    let path = |name| call.query(name).map(|path| ObjectPath::new(&path));
    let (title, log) = if let Some(id) = number("task")? {
        (format!("Task {id}"), viewer.task_log(id).await?)
    } else if let Some(id) = call.query("order") {
        let order = match number("history_id")? {
            Some(history_id) => OrderRef::History(history_id),
            None => OrderRef::by_id(&*id, path("job_chain")),
        };
        (format!("Order {id}"), viewer.log_of(&gateway.engine.order(order).await?.steps).await?)
    } else if let Some(job) = path("job") {
        (format!("Job {job}"), viewer.job_log(&job).await?)
    } else {
        return Err(Rejection::not_found("name a log with `task`, `job`, or `job_chain` and `order`"));
    };
    let (title, log) = (escape(&title), offload(log.len(), || Writer::new().element("pre", &log).finish()));
    let page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/><title>{title}</title></head>\n\
         <body>{log}</body></html>\n"
    );
    Ok(Reply::new(StatusCode::OK, "text/html; charset=utf-8", page)
        .with_header(CONTENT_SECURITY_POLICY, "default-src 'none'")
        .with_header(CACHE_CONTROL, "no-store"))
}
