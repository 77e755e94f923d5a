//! Signals, and the order in which a gateway stops.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, timeout};

use crate::api::gateway::{Gateway, Shutdown};
use crate::server::Listening;

/// For requests that are still arriving to become orders, before the engine begins to drain.
const GRACE_FOR_ARRIVALS: Duration = Duration::from_secs(2);
/// For the last requests to be answered once no step runs, and for that when time is up.
const GRACE_FOR_ANSWERS: Duration = Duration::from_secs(10);
const LEAST_GRACE: Duration = Duration::from_secs(1);

/// SIGTERM and SIGINT drain, and a second one hurries. SIGHUP rescans the configuration.
pub fn obey_signals(gateway: Gateway, drain_timeout: Option<Duration>) -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let rescanner = gateway.clone();
    tokio::spawn(async move { while hang_up.recv().await.is_some() && rescanner.rescan().await.is_ok() {} });
    tokio::spawn(async move {
        let mut timeout = drain_timeout;
        loop {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            gateway.request_shutdown(Shutdown { timeout, restart: false });
            timeout = Some(Duration::ZERO);
        }
    });
    Ok(())
}

/// Waits for a request to stop, and returns the last one once the store is closed.
pub async fn stop_on_request(gateway: &Gateway, listening: &Listening) -> Shutdown {
    let mut requests = gateway.watch_shutdown();
    requests.wait_for(Option::is_some).await.ok();
    let shutdown = loop {
        let shutdown = requests.borrow_and_update().unwrap_or_default();
        match shutdown.timeout {
            Some(Duration::ZERO) => tracing::info!("stopping now; running steps run again at the next start"),
            _ => tracing::info!("stopping when running steps have ended; a second signal kills them"),
        }
        tokio::select! {
            () = drain(gateway, listening, shutdown.timeout) => break shutdown,
            _ = requests.changed() => {}
        }
    };
    gateway.engine.close().await;
    tracing::info!("stopped");
    shutdown
}

async fn drain(gateway: &Gateway, listening: &Listening, limit: Option<Duration>) {
    let began = Instant::now();
    let left = || limit.map(|limit| limit.saturating_sub(began.elapsed()));
    let at_most = |grace: Duration| left().map_or(grace, |left| left.min(grace));

    timeout(at_most(GRACE_FOR_ARRIVALS), listening.stop()).await.ok();
    gateway.engine.drain(left()).await;
    if timeout(at_most(GRACE_FOR_ANSWERS).max(LEAST_GRACE), listening.stop()).await.is_err() {
        tracing::warn!("closing connections whose requests have not been answered");
    }
}
