//! `<notify>`: an order that is made when something happens to another.

use super::action::NOTIFIER;
use super::addressee::{Addressee, Mark};
use super::command::NewOrder;
use super::condition::Conditions;
use super::order::{Kind, Order, Target};
use super::params::Params;
use super::path::ObjectPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Happening {
    Ended,
    Succeeded,
    /// In a job: a step of it failed. Elsewhere: an order ended as failed.
    Failed,
    Suspended,
    /// A failure stopped the job.
    Stopped,
    Reached(String),
}

#[derive(Clone, Debug)]
pub struct Notify {
    /// Any of these.
    pub on: Vec<Happening>,
    /// With `on`, only while the order is in this state.
    pub state: Option<String>,
    pub when: Conditions,
    /// The job of `<start_job>`, or the hidden job that the configuration makes of `<http>`.
    pub job: ObjectPath,
    /// Only one with an `<http>` has it.
    pub mark: Option<Mark>,
    pub params: Params,
}

impl Notify {
    /// The order that reports on `subject`, if this notification is about one of the things that happened.
    pub fn report(
        &self,
        happened: &[Happening],
        subject: &Order,
        job: Option<&ObjectPath>,
        addressee: impl FnOnce(Mark) -> Addressee,
    ) -> Option<NewOrder> {
        let applies = self.on.iter().any(|on| happened.contains(on))
            && self.state.as_ref().is_none_or(|state| *state == subject.place.state)
            && self.when.hold(|name| subject.variable(name));
        applies.then(|| {
            let mut report = match self.mark {
                Some(_) => about(subject, ObjectPath::new(NOTIFIER), Kind::Delivery),
                None => about(subject, self.job.clone(), Kind::Task),
            };
            report.origin.addressee = self.mark.map(addressee).map(Box::new);
            report.params = subject.params.clone();
            report.params.merge(&self.params);
            for name in ["id", "parent", "job_chain", "state", "status", "error", "title"] {
                report.params.set(format!("order.{name}"), subject.property(name).unwrap_or_default());
            }
            report.params.set("order.job", job.map_or("", ObjectPath::relative));
            report
        })
    }
}

/// An order for `job` that tells someone about `subject`.
pub fn about(subject: &Order, job: ObjectPath, kind: Kind) -> NewOrder {
    let mut report = NewOrder::new(Target::Job(job));
    report.title = format!("About {}", subject.id);
    report.origin.kind = kind;
    report.origin.subject = Some(subject.history_id);
    report.origin.follow(&subject.origin);
    report.origin.loose_secrets.clone_from(&subject.origin.loose_secrets);
    report
}
