//! MySQL and MariaDB.

mod connection;
mod dialect;
mod types;

use anyhow::Result;

use super::address::{Address, Request, execute_on_each};
use super::connection::Connection;
use super::dialect::Dialect;
use super::server::Server;
use super::tls::Mode;
use crate::base::log::Log;
use connection::MysqlConnection;

pub use dialect::MysqlDialect;

const DEFAULT_PORT: u16 = 3306;

struct MysqlServer(Server);

pub fn address(request: Request) -> Result<Box<dyn Address>> {
    Ok(Box::new(MysqlServer(Server::parse(
        request,
        DEFAULT_PORT,
        Mode::Require,
    )?)))
}

impl Address for MysqlServer {
    fn dialect(&self) -> &'static dyn Dialect {
        &MysqlDialect
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(MysqlConnection::connect(&self.0)?))
    }

    /// MySQL cannot hand a snapshot on, so one more connection holds writers off while the readers
    /// begin.
    fn share_snapshot(
        &self,
        readers: &mut [Box<dyn Connection>],
        table: Option<&str>,
        log: &Log,
    ) -> Result<()> {
        let mut gate = (readers.len() > 1).then(|| self.connect()).transpose()?;
        if let Some(gate) = &mut gate {
            let is_locked = table
                .is_some_and(|table| gate.execute(&format!("LOCK TABLES {table} READ")).is_ok());
            if !is_locked {
                log.note(
                    "MySQL shares a snapshot only for a --table that this user may lock, so each \
                     mapper takes its own. If the data is changing, use -m 1",
                );
            }
        }
        execute_on_each(
            readers,
            "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
        )
    }
}
