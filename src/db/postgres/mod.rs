//! PostgreSQL.

mod binary;
mod connection;
mod dialect;
mod load;
mod types;

use anyhow::Result;

use super::address::{Address, Request, execute_on_each};
use super::connection::Connection;
use super::dialect::Dialect;
use super::server::Server;
use super::tls::Mode;
use crate::base::log::Log;
use connection::PostgresConnection;
use dialect::PostgresDialect;

const DEFAULT_PORT: u16 = 5432;

struct PostgresServer(Server);

pub fn address(request: Request) -> Result<Box<dyn Address>> {
    Ok(Box::new(PostgresServer(Server::parse(
        request,
        DEFAULT_PORT,
        Mode::VerifyHost,
    )?)))
}

impl Address for PostgresServer {
    fn dialect(&self) -> &'static dyn Dialect {
        &PostgresDialect
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(PostgresConnection::connect(&self.0)?))
    }

    /// The first connection takes the snapshot, and hands its name to the others.
    fn share_snapshot(
        &self,
        readers: &mut [Box<dyn Connection>],
        _table: Option<&str>,
        _log: &Log,
    ) -> Result<()> {
        execute_on_each(readers, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
        let Some((first, others)) = readers.split_first_mut() else {
            return Ok(());
        };
        let snapshot = first.strings("SELECT pg_export_snapshot()")?.concat();
        execute_on_each(
            others,
            &format!(
                "SET TRANSACTION SNAPSHOT {}",
                PostgresDialect.string(&snapshot)
            ),
        )
    }
}
