//! Buttons, and what they do.

use super::parts::{Button, Cell};
use super::text::address;
use super::view::View;
use crate::api::operations::Subject;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::model::command::OrderRef;

/// The actions that set held or failed work going again.
const PRIMARY: [&str; 4] = ["retry", "resume", "unstop", "continue"];

/// Takes each action with its label, and leaves out those that are beyond the viewer's rights.
pub fn buttons(view: &View<'_>, subject: &Subject, actions: &[(&'static str, &'static str)]) -> Cell {
    let allowed = actions.iter().filter(|(action, _)| subject.allows(action, view.call.level));
    let button = |&(action, label): &(&'static str, &'static str)| Button {
        label,
        href: address_of(subject, Some(action)),
        is_primary: PRIMARY.contains(&action),
    };
    Cell::Buttons(allowed.map(button).collect())
}

/// Ends on the page that shows the effect, so that reloading it does nothing twice.
pub async fn perform(view: &View<'_>) -> Result<Reply, Rejection> {
    let subject = subject_of(view)?;
    let order = subject.perform(&view.text("action"), view.gateway, view.call).await?;
    let shown = order.map_or(subject, |order| Subject::Order(OrderRef::History(order.history_id)));
    Ok(Reply::see_other(&address_of(&shown, None)))
}

/// Where an action is posted or, with none, where the subject is shown.
fn address_of(subject: &Subject, action: Option<&str>) -> String {
    let to = |page, query: &[(&str, &str)]| match action {
        Some(action) => address("act", &[query, &[("action", action)]].concat()),
        None => address(page, query),
    };
    match subject {
        Subject::Order(OrderRef::History(id)) => to("order", &[("run", &id.to_string())]),
        Subject::Order(OrderRef::Id { id, .. }) => to("orders", &[("id", id)]),
        Subject::Job(job) => to("job", &[("job", job.relative())]),
        Subject::Chain(chain) => to("chain", &[("chain", chain.relative())]),
        Subject::Node(chain, state) => to("chain", &[("chain", chain.relative()), ("state", state)]),
        Subject::Gateway => to("system", &[]),
    }
}

fn subject_of(view: &View<'_>) -> Result<Subject, Rejection> {
    let first = ["run", "job", "state", "chain"].into_iter().find(|name| view.call.query(name).is_some());
    Ok(match first {
        Some("run") => Subject::Order(OrderRef::History(view.number("run")?)),
        Some("job") => Subject::Job(view.path("job")),
        Some("state") => Subject::Node(view.path("chain"), view.text("state")),
        Some(_) => Subject::Chain(view.path("chain")),
        None => Subject::Gateway,
    })
}
