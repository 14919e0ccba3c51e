//! Opens the socket and TLS, which the driver would do itself if [`Bundled`] did not have to lie above them.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_postgres::config::{SslMode, SslNegotiation};
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect, TlsStream};
use tokio_postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::bundle::Bundled;
use super::{FAILED, plain};
use crate::db::address::Server;
use crate::db::tls::Mode;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The length of the request, and its code.
const SSL_REQUEST: [u32; 2] = [8, 80_877_103];

pub async fn connect(server: &Server) -> Result<Client> {
    let mut config = Config::new();
    config.application_name("ingestlab").dbname(server.database.as_deref().unwrap_or("postgres"));
    server.user.iter().for_each(|user| _ = config.user(user));
    server.password.iter().for_each(|password| _ = config.password(password));
    let mut tls = MakeRustlsConnect::new(server.tls.client_config()?);
    let mut socket = open(server).await.map_err(|error| server.unreachable(&error))?;
    if server.tls.mode == Mode::Off || !offers_tls(&mut socket).await.context(FAILED)? {
        ensure!(
            server.tls.mode <= Mode::Prefer,
            "{FAILED}: the server does not support TLS, which the URL requires"
        );
        return log_in(config.ssl_mode(SslMode::Disable), Bundled::new(socket), NoTls).await;
    }
    let handshake = MakeTlsConnect::<TcpStream>::make_tls_connect(&mut tls, &server.host)?.connect(socket);
    let encrypted = handshake.await.context("error performing TLS handshake").context(FAILED)?;
    config.ssl_mode(SslMode::Require).ssl_negotiation(SslNegotiation::Direct);
    log_in(&config, Bundled::new(encrypted), AlreadyEncrypted).await
}

async fn open(server: &Server) -> io::Result<TcpStream> {
    let socket = tokio::time::timeout(TIMEOUT, TcpStream::connect((&*server.host, server.port))).await;
    let socket = socket.map_err(|_| io::Error::new(io::ErrorKind::TimedOut, "connection timed out"))??;
    socket.set_nodelay(true)?;
    socket2::SockRef::from(&socket).set_keepalive(true)?;
    Ok(socket)
}

async fn offers_tls(socket: &mut TcpStream) -> io::Result<bool> {
    socket.write_all(SSL_REQUEST.map(u32::to_be_bytes).as_flattened()).await?;
    Ok(socket.read_u8().await? == b'S')
}

async fn log_in<S>(
    config: &Config,
    socket: S,
    tls: impl TlsConnect<S, Stream: Send + 'static>,
) -> Result<Client>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let (client, connection) = config.connect_raw(socket, tls).await.map_err(plain)?;
    tokio::spawn(connection);
    Ok(client)
}

/// Lets the driver bind the login to the TLS channel, as it would to one of its own.
struct AlreadyEncrypted;

impl<S: TlsStream + Unpin> TlsConnect<S> for AlreadyEncrypted {
    type Stream = S;
    type Error = Infallible;
    type Future = Ready<Result<S, Infallible>>;

    fn connect(self, socket: S) -> Self::Future {
        ready(Ok(socket))
    }
}
