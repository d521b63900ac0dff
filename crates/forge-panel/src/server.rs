//! Serves the panel on the loopback address.

mod guard;
mod routes;
mod stream;

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use forge_core::{Diagnostic, PhaseId};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::Semaphore;

use self::guard::Guard;
pub(crate) use self::guard::Token;
use crate::consent::Offers;
use crate::{Panel, Result};

const MOST_CONNECTIONS: usize = 64;
const MOST_STREAMS: usize = 4;
const LONGEST_BODY: usize = 64 << 10;
/// For the head of a request, and again for its body.
const PATIENCE: Duration = Duration::from_secs(10);

/// A panel behind a port and a token of its own.
pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

struct Site {
    panel: Panel,
    guard: Guard,
    offers: Offers,
    streams: Arc<Semaphore>,
}

impl Server {
    /// Listens on `port` of 127.0.0.1, or with 0 on any that is free.
    pub fn bind(panel: Panel, port: u16) -> Result<Self> {
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            listener.local_addr().map(|address| (listener, address.port()))
        };
        let (listener, port) = listen().map_err(|error| {
            Diagnostic::error(format!("cannot listen on port {port}: {error}"))
                .hint("choose another, or none")
        })?;
        let streams = Semaphore::new(MOST_STREAMS).into();
        Ok(Self {
            listener,
            site: Site { panel, guard: Guard::new(port)?, offers: Offers::new(), streams }.into(),
        })
    }

    /// Where to see `phase`, or else the one last run. It holds the token, which is nowhere else.
    pub fn url(&self, phase: Option<&PhaseId>) -> String {
        self.site.guard.url() + &phase.map(|id| format!("#phase={id}")).unwrap_or_default()
    }

    /// Answers requests on this thread, for as long as the process lives.
    pub fn run(self) -> Result<Infallible> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let served = runtime.and_then(|runtime| runtime.block_on(self.accept()));
        served.map_err(|error| {
            Diagnostic::error(format!("cannot serve: {error}"))
                .hint("raise the limit on open files")
        })
    }

    async fn accept(self) -> std::io::Result<Infallible> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        loop {
            let Ok((socket, SocketAddr::V4(client))) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let Ok(place) = Arc::clone(&places).try_acquire_owned() else { continue };
            let site = Arc::clone(&self.site);
            let service =
                service_fn(move |request| routes::answer(Arc::clone(&site), request, client));
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(PATIENCE)
                .max_buf_size(LONGEST_BODY)
                .serve_connection(TokioIo::new(socket), service);
            tokio::spawn(async move { drop((connection.await, place)) });
        }
    }
}
