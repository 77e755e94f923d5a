//! Jobs that hand work on and wait for it. Each runs several times for one step, and waits as a stored row.

pub mod exchange;
pub mod split;
pub mod ticket;

use crate::model::order::Status;
use crate::model::outcome::ChildResult;
use crate::model::task::Failure;

/// Fails with the cause of the first child that did not succeed.
fn check_children(children: &[ChildResult]) -> Result<(), Failure> {
    let mut failed = children.iter().filter(|child| child.status != Status::Succeeded);
    let Some(first) = failed.next() else { return Ok(()) };
    let what = match (first.status, &first.error) {
        (Status::Failed, Some(error)) => format!("failed: {error}"),
        (Status::Failed, None) => "failed".to_owned(),
        (status, _) => format!("is {status}"),
    };
    let others = match failed.count() {
        0 => String::new(),
        count => format!(" ({count} more did not succeed)"),
    };
    Err(Failure::new("JOBGATE-CHILD", format_args!("Order {} {what}{others}", first.id)))
}
