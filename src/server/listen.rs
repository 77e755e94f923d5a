//! Binds the ports, and accepts connections up to the limit.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Server;
use super::budget::Budget;
use super::connection::{Connection, Standing};
use super::metrics::Metrics;
use super::streams::Streams;
use crate::api::gateway::Gateway;
use crate::model::access::Level;
use crate::model::listener::Endpoint;

const BACKLOG: u32 = 4096;
/// Scripts inherit the limit, and some programs slow down with a very high one.
const OPEN_FILES_WANTED: u64 = 65_536;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

/// Bound ports, the main one first. Clients queue until [`Sockets::accept`].
pub struct Sockets(Vec<Socket>);

struct Socket {
    listener: TcpListener,
    address: SocketAddr,
    encrypted: bool,
}

impl Sockets {
    pub fn bind(endpoints: &[Endpoint]) -> Result<Self, String> {
        let bind = |endpoint: &Endpoint| {
            let address = SocketAddr::new(endpoint.address, endpoint.port);
            Socket::bind(address, endpoint.encrypted).map_err(|error| {
                format!("cannot listen on {address}: {error}; free that port, or choose another with --port")
            })
        };
        endpoints.iter().map(bind).collect::<Result<_, _>>().map(Self)
    }

    pub fn main_port(&self) -> u16 {
        self.0[0].address.port()
    }

    pub fn urls(&self) -> Vec<String> {
        let scheme = |socket: &Socket| if socket.encrypted { "https" } else { "http" };
        self.0.iter().map(|socket| format!("{}://{}", scheme(socket), socket.address)).collect()
    }

    pub fn accept(self, gateway: Gateway) -> Listening {
        // The other half is for the store, scripts and outgoing calls.
        let budget = Budget::new(raise_open_files_limit() / 2);
        let server =
            Arc::new(Server { gateway, budget, streams: Streams::default(), metrics: Metrics::default() });
        let listening = Listening { stopping: CancellationToken::new(), connections: TaskTracker::new() };
        for socket in self.0 {
            let accepting = socket.accept(server.clone(), listening.clone());
            tokio::spawn(listening.stopping.clone().run_until_cancelled_owned(accepting));
        }
        listening
    }
}

#[derive(Clone)]
pub struct Listening {
    stopping: CancellationToken,
    connections: TaskTracker,
}

impl Listening {
    /// Closes the ports and idle connections, and returns when the requests in flight have been answered.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.connections.close();
        self.connections.wait().await;
    }
}

impl Socket {
    fn bind(address: SocketAddr, encrypted: bool) -> io::Result<Self> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
        socket.set_reuseaddr(true)?;
        // Connections inherit these two. Raw clients may idle for ever, so only keep-alive finds dead ones.
        socket.set_keepalive(true)?;
        socket.set_nodelay(true)?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        Ok(Self { address: listener.local_addr()?, listener, encrypted })
    }

    async fn accept(self, server: Arc<Server>, listening: Listening) {
        loop {
            let (stream, peer) = match self.listener.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                }
            };
            let peer = peer.ip().to_canonical();
            let definitions = server.gateway.engine.definitions();
            let settings = &definitions.settings;
            if settings.access.level_of(peer) == Level::None && settings.access.trusted_proxy(peer).is_none()
            {
                tracing::info!(%peer, "closed a connection from an address that <security> does not allow");
                continue;
            }
            let (open, limit) = (listening.connections.len(), server.budget.connections(&settings.limits));
            let Some(standing) = Standing::after(open, limit) else { continue };
            let connection = Connection {
                server: server.clone(),
                peer,
                local: stream.local_addr().unwrap_or(self.address),
                encrypted: self.encrypted,
                standing,
                stopping: listening.stopping.child_token(),
                activity: Arc::default(),
            };
            listening.connections.spawn(connection.serve(stream));
        }
    }
}

/// Returns the limit that is then in force.
fn raise_open_files_limit() -> usize {
    let raise = || {
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let wanted = soft.max(hard.min(OPEN_FILES_WANTED));
        nix::Result::Ok(setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).map_or(soft, |()| wanted))
    };
    raise().map_or(usize::MAX, |limit| limit as usize)
}
