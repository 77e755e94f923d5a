//! How commands arrive: by POST, by GET and by raw TCP.

use std::net::IpAddr;

use bytes::Bytes;
use http::{Method, StatusCode};

use super::answer::Answer;
use super::error::Error;
use super::log_page;
use super::session::Session;
use crate::api::call::Call;
use crate::api::gateway::Gateway;
use crate::api::rejection::Rejection;
use crate::api::reply::Reply;
use crate::config::commands::Instruction;
use crate::engine;
use crate::model::access::Level;
use crate::model::command::Command;
use crate::model::media;
use crate::model::task::Failure;

const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
/// These take a command that only reads in the query.
const NEWER_PATHS: [&str; 2] = ["/jobscheduler/master/api/command", "/jobscheduler/engine/command"];
/// What follows it counts as the whole path.
const OLDER_SERVER: &str = "/jobscheduler/engine-cpp";

/// Takes each request that no other part of the gateway has a path for.
pub async fn handle(gateway: &Gateway, call: Call) -> Reply {
    let session = Session { gateway, level: call.level, actor: Some(call.actor()) };
    match call.method {
        Method::POST => post(&session, &call).await,
        Method::GET | Method::HEAD if call.path == "/" => Reply::see_other("console/"),
        Method::GET | Method::HEAD => get(&session, &call).await,
        _ => rejected(&Rejection::wrong_method("GET, HEAD, POST")),
    }
}

async fn post(session: &Session<'_>, call: &Call) -> Reply {
    let mut read = session.read(&call.body, call.content_type().and_then(media::charset)).await;
    if read.is_err() && is_meant_for_service(call) {
        let message = format!("there is no service at `{}`, and the body is no XML command", call.uri.path());
        return Rejection::not_found(message).to_problem(call.id);
    }
    for instruction in read.iter_mut().flatten() {
        if let Instruction::Change(Command::AddOrder(order)) = instruction {
            order.origin.traceparent.clone_from(&call.traceparent);
        }
    }
    reply(session.answer(read).await)
}

/// Such as a form, sent to a misspelt path. Its caller would take the 200 of a failed command for success.
fn is_meant_for_service(call: &Call) -> bool {
    let is_path_for_commands = call.path == "/" || call.path.starts_with("/jobscheduler/");
    !is_path_for_commands && media::first_character(&call.body) != Some(b'<')
}

async fn get(session: &Session<'_>, call: &Call) -> Reply {
    let path = call.path.strip_prefix(OLDER_SERVER).unwrap_or(&call.path);
    if path == "/show_log" {
        return log_page::show(session.gateway, call).await.unwrap_or_else(|rejection| rejection.to_text());
    }
    let command = match path.strip_prefix('/').filter(|command| command.starts_with('<')) {
        Some(command) => Some(command.into()),
        None if NEWER_PATHS.contains(&path.trim_end_matches('/')) => call.query("command"),
        None => None,
    };
    let Some(command) = command else {
        return Rejection::not_found("there is nothing at this address").to_text();
    };
    let read = session.read(command.as_bytes(), Some("UTF-8")).await;
    if read.iter().flatten().any(|instruction| !matches!(instruction, Instruction::Show(_))) {
        return rejected(&Rejection::forbidden("GET takes only commands that read; send this one by POST"));
    }
    reply(session.answer(read).await)
}

/// As in JobScheduler, a command that fails gets 200. Only one that may work later does not.
fn reply((answer, error): (String, Option<Error>)) -> Reply {
    match error {
        Some(error @ Error::Engine(engine::Error::Unavailable)) => {
            let rejection = Rejection::from(error);
            rejection.finish(xml_reply(rejection.status, &answer))
        }
        _ => xml_reply(StatusCode::OK, &answer),
    }
}

/// A refusal, as an answer with an `<ERROR>`.
pub fn rejected(rejection: &Rejection) -> Reply {
    rejection.finish(xml_reply(rejection.status, &refusal(rejection)))
}

fn refusal(rejection: &Rejection) -> String {
    let code = match rejection.status {
        StatusCode::FORBIDDEN => "SCHEDULER-121",
        StatusCode::SERVICE_UNAVAILABLE => "JOBGATE-UNAVAILABLE",
        _ => "JOBGATE-REFUSED",
    };
    let mut answer = Answer::new();
    answer.failure(&Failure::new(code, rejection), None);
    answer.finish()
}

fn xml_reply(status: StatusCode, answer: &str) -> Reply {
    Reply::new(status, "text/xml; charset=UTF-8", [DECLARATION, answer, "\n"].concat())
}

/// Returns all that is to be sent back.
pub async fn handle_raw(gateway: &Gateway, document: Bytes, level: Level, peer: IpAddr) -> Vec<u8> {
    let session = Session { gateway, level, actor: Some(peer.to_string()) };
    raw_reply(&session.run_text(&document, None).await.0)
}

pub fn rejected_raw(rejection: &Rejection) -> Vec<u8> {
    raw_reply(&refusal(rejection))
}

fn raw_reply(answer: &str) -> Vec<u8> {
    [DECLARATION, answer, "\n\0"].concat().into_bytes()
}
