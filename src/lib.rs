//! A gateway that turns scripts and job chains into durable SOAP and HTTP services.
//!
//! Imports point down this list, never up: `cli`, `server`, `api`, `engine`, `jobs`, `config`, `store`,
//! `model`, `document`. `docs/architecture.md` gives each one's job.

pub mod api;
pub mod cli;
pub mod config;
pub mod document;
pub mod engine;
pub mod jobs;
pub mod model;
pub mod server;
pub mod store;
pub mod tls;
