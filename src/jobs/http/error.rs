//! Why a call failed, and whether another try could help.

use std::fmt::Display;
use std::time::Duration;

use http::StatusCode;

use crate::model::task::Failure;

/// The texts reach remote callers, so they quote neither a configured address nor a body.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.text)]
    Step(Failure),
    #[error("the request cannot be made: {0}")]
    Request(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("the call failed: {0}")]
    Transport(String),
    #[error("the service did not answer within {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("the service answered {0}")]
    Status(StatusCode),
    #[error("the service answered with a SOAP Fault: {0}")]
    Fault(String),
    #[error("no OAuth2 token was issued: {0}")]
    Token(String),
    #[error("the response is larger than {0} bytes; raise `max_size` if that is expected")]
    TooLarge(usize),
    #[error("the response cannot be read: {0}")]
    Response(String),
    #[error("the response is not the one that <retry> waits for: {0}")]
    Unmet(String),
}

impl Error {
    pub(super) fn setup(cause: impl Display) -> Self {
        Self::Request(cause.to_string())
    }

    pub(super) fn response(cause: impl Display) -> Self {
        Self::Response(cause.to_string())
    }

    /// The service may behave differently later, whereas the order and the configuration will not.
    pub(super) fn may_pass(&self) -> bool {
        !matches!(self, Self::Step(_) | Self::Request(_) | Self::Forbidden(_) | Self::TooLarge(_))
    }

    pub(super) fn into_failure(self) -> Failure {
        let code = match self {
            Self::Step(failure) => return failure,
            Self::Request(_) => "JOBGATE-HTTP-REQUEST",
            Self::Forbidden(_) => "JOBGATE-HTTP-HOST",
            Self::Transport(_) => "JOBGATE-HTTP-CONNECTION",
            Self::Timeout(_) => "JOBGATE-HTTP-TIMEOUT",
            Self::Status(_) => "JOBGATE-HTTP-STATUS",
            Self::Fault(_) => "JOBGATE-HTTP-FAULT",
            Self::Token(_) => "JOBGATE-HTTP-TOKEN",
            Self::TooLarge(_) => "JOBGATE-HTTP-SIZE",
            Self::Response(_) => "JOBGATE-HTTP-RESPONSE",
            Self::Unmet(_) => "JOBGATE-HTTP-CONDITION",
        };
        Failure::new(code, self)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Step(failure)
    }
}

impl From<reqwest::Error> for Error {
    /// The outer messages only say that a request was being sent.
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        if error.is_builder() { Self::setup(cause) } else { Self::Transport(cause.to_string()) }
    }
}
