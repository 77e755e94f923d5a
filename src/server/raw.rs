//! XML commands straight over TCP. Each is answered, and the connection stays open for more.

use std::io;

use bytes::Bytes;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use super::access::admit_raw;
use super::background;
use super::body::{Buffer, LINGER, Pace};
use super::budget::Share;
use super::connection::Connection;
use super::framing::Framer;
use super::route::Route;
use super::sending::bytes_holding;
use crate::api::commands;
use crate::api::rejection::Rejection;
use crate::engine::Loan;
use crate::model::settings::Limits;

pub async fn serve(connection: &Connection, stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut idling = None;
    while connection.stopping.run_until_cancelled(skip_padding(&mut stream)).await.transpose()? == Some(true)
    {
        let answered = answer(connection, &mut stream).await;
        // A client that does not read its answer must count as stalled.
        drop(idling.take());
        match answered {
            Ok(answer) => stream.write_all_buf(&mut connection.activity.watch(answer)).await?,
            // Where the next command starts is no longer known.
            Err(rejection) => {
                tracing::info!(peer = %connection.peer, "refused raw TCP: {rejection}");
                stream.write_all(&commands::rejected_raw(&rejection)).await?;
                return close(stream).await;
            }
        }
        // Only a client that has had a command answered may idle for as long as it likes.
        idling = Some(connection.activity.busy());
    }
    Ok(())
}

/// Skips the line ends and NULs that clients put between commands. False at the end of the stream.
async fn skip_padding(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<bool> {
    loop {
        let chunk = stream.fill_buf().await?;
        let padding = chunk.iter().take_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).count();
        if padding == 0 {
            return Ok(!chunk.is_empty());
        }
        stream.consume(padding);
    }
}

async fn answer(
    connection: &Connection,
    stream: &mut (impl AsyncBufRead + Unpin),
) -> Result<Bytes, Rejection> {
    let (server, _busy) = (&connection.server, connection.activity.busy());
    let definitions = server.gateway.engine.definitions();
    let settings = &definitions.settings;
    connection.check_limit()?;
    let level = admit_raw(&settings.access, connection.peer)?;
    let mut share = server.budget.admit(Route::Commands.name(), &settings.limits)?;
    let command = read_command(stream, &mut share, &settings.limits).await?;

    let (gateway, peer, is_large) =
        (server.gateway.clone(), connection.peer, background::takes(&command, None));
    let running = async move {
        let (answer, loan) = Loan::during(commands::handle_raw(&gateway, command, level, peer)).await;
        // As over HTTP, an answer that does not fit holds back those that would follow.
        let loan = share.exchange_for(answer.len()).is_err().then_some(loan);
        bytes_holding(answer.into(), (share, loan))
    };
    Ok(if is_large { background::run(running).await } else { running.await })
}

async fn read_command(
    stream: &mut (impl AsyncBufRead + Unpin),
    share: &mut Share,
    limits: &Limits,
) -> Result<Bytes, Rejection> {
    let (mut framer, mut buffer, mut pace) = (Framer::default(), Buffer::new(limits), Pace::new(limits));
    loop {
        let chunk = pace.wait(stream.fill_buf()).await?.unwrap_or_default();
        if chunk.is_empty() {
            return Err(Rejection::bad_request("the command ends before its root element closes"));
        }
        let end = framer.feed(chunk).map_err(|error| Rejection::bad_request(error.to_string()))?;
        let length = end.unwrap_or(chunk.len());
        buffer.push(&chunk[..length], share)?;
        pace.credit(length);
        stream.consume(length);
        if end.is_some() {
            return Ok(buffer.take());
        }
    }
}

/// Reads on for a while, so that the last answer is not lost to a reset.
pub async fn close(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    stream.shutdown().await?;
    tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    Ok(())
}
