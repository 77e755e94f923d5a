//! Order sources. Each runs as a task of its own, which a reload replaces only if its definition has changed.

use tokio_util::sync::CancellationToken;

use super::Engine;

pub async fn supervise(_engine: Engine, stop: CancellationToken) {
    stop.cancelled().await;
}
