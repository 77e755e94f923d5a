//! What a path leads to.

use std::path::Path;
use std::sync::Arc;

use crate::api::console;
use crate::model::definitions::Definitions;
use crate::model::service::Service;

/// A `url_path` may hold `/orders/` itself, but trying each one in a long path would take quadratic time.
const MOST_SEPARATORS: usize = 4;

#[derive(Clone, Copy)]
pub enum Route<'a> {
    Service(&'a Arc<Service>),
    /// `URL_PATH/orders/ID`.
    Order(&'a Arc<Service>, &'a str),
    Directory(&'a Path),
    Api,
    Joc,
    Health,
    Ready,
    Metrics,
    Console,
    OpenApi,
    /// As in JobScheduler, any other path takes XML commands.
    Commands,
}

impl<'a> Route<'a> {
    /// The configuration's paths come first, so that a built-in path never hides an installation's own.
    pub fn of(path: &'a str, definitions: &'a Definitions) -> Self {
        if let Some(service) = definitions.services.get(path) {
            return Self::Service(service);
        }
        let order = path.match_indices("/orders/").take(MOST_SEPARATORS).find_map(|(at, separator)| {
            // A `url_path` may end in a slash, as `/` does.
            let service =
                [&path[..at], &path[..=at]].into_iter().find_map(|path| definitions.services.get(path))?;
            Some(Self::Order(service, &path[at + separator.len()..]))
        });
        let directory = || {
            let folder = definitions.settings.listeners.directories.get(path.split('/').nth(1)?)?;
            Some(Self::Directory(folder))
        };
        order.or_else(directory).unwrap_or(match path {
            "/health" => Self::Health,
            "/ready" => Self::Ready,
            "/metrics" => Self::Metrics,
            "/openapi.json" => Self::OpenApi,
            _ if console::owns(path) => Self::Console,
            _ if path == "/api" || path.starts_with("/api/") => Self::Api,
            _ if path.starts_with("/joc/api/") => Self::Joc,
            _ => Self::Commands,
        })
    }

    pub fn service(self) -> Option<&'a Service> {
        match self {
            Self::Service(service) | Self::Order(service, _) => Some(service),
            _ => None,
        }
    }

    /// For metrics and fair shares. Callers cannot make up new ones.
    pub fn name(self) -> &'a str {
        match self {
            Self::Service(service) | Self::Order(service, _) => &service.url_path,
            Self::Directory(_) => "files",
            Self::Api | Self::Joc => "api",
            Self::Health | Self::Ready => "health",
            Self::Metrics => "metrics",
            Self::OpenApi => "openapi",
            Self::Console => "console",
            Self::Commands => "commands",
        }
    }
}
