//! Why a command failed, with JobScheduler's code where it has one.

use http::StatusCode;

use crate::api::rejection::Rejection;
use crate::config::Key;
use crate::config::commands::Invalid;
use crate::engine;
use crate::model::access::Level;
use crate::model::command::Refusal;
use crate::model::task::Failure;

/// Each text is fit for a remote caller.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("this command needs the security level `{needed}`, and the caller has `{given}`")]
    Forbidden { needed: Level, given: Level },
    #[error("there is no task {0}")]
    UnknownTask(i64),
    #[error("there is no {0}")]
    UnknownObject(Key),
    #[error("removing {0} deletes its file, which is turned off; <allow delete_files=\"yes\"/> turns it on")]
    MayNotDelete(Key),
    #[error("{0} is not in a file of its own inside the hot folder, so no command can change it")]
    OutsideHotFolder(Key),
    #[error("the file of {0} cannot be changed: {1}")]
    File(Key, std::io::ErrorKind),
    #[error("the answer has grown too large; send fewer commands at once")]
    AnswerTooLarge,
}

impl Error {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Engine(engine::Error::Refused(refusal)) => code_of(refusal),
            Self::Engine(engine::Error::Unavailable) => "JOBGATE-UNAVAILABLE",
            Self::Invalid(invalid) => invalid.code,
            Self::Forbidden { .. } => "SCHEDULER-121",
            Self::UnknownTask(_) => "SCHEDULER-207",
            Self::UnknownObject(_) => "SCHEDULER-161",
            Self::MayNotDelete(_) | Self::OutsideHotFolder(_) => "JOBGATE-NOT-ALLOWED",
            Self::File(..) => "JOBGATE-FILE",
            Self::AnswerTooLarge => "JOBGATE-LIMIT",
        }
    }

    pub fn to_failure(&self) -> Failure {
        Failure::new(self.code(), self)
    }
}

fn code_of(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::UnknownState(..) => "SCHEDULER-149",
        Refusal::UnknownChain(_) | Refusal::UnknownJob(_) => "SCHEDULER-161",
        // To JobScheduler, an order that has ended is gone.
        Refusal::UnknownOrder(_) | Refusal::Ended(_) => "SCHEDULER-162",
        Refusal::IdInUse(_) => "SCHEDULER-186",
        Refusal::InStep(_) => "SCHEDULER-217",
        Refusal::UnknownService(_) => "SCHEDULER-235",
        Refusal::BadId => "SCHEDULER-344",
        Refusal::EndState(..) => "SCHEDULER-438",
        Refusal::AmbiguousOrder(_) => "JOBGATE-AMBIGUOUS",
        Refusal::TooManyParams(_) | Refusal::Undeliverable(_) | Refusal::QueueFull(_) => "JOBGATE-LIMIT",
        _ => "JOBGATE-REFUSED",
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Engine(refusal.into())
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Engine(error) => error.into(),
            Error::Invalid(_) | Error::AnswerTooLarge => Self::bad_request(message),
            Error::Forbidden { .. } | Error::MayNotDelete(_) | Error::OutsideHotFolder(_) => {
                Self::forbidden(message)
            }
            Error::UnknownTask(_) | Error::UnknownObject(_) => Self::not_found(message),
            Error::File(..) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, message),
        }
    }
}
