//! Where a database is: the trait that opens connections to it.

use std::path::Path;

use anyhow::Result;

use super::connection::Connection;
use super::dialect::Dialect;
use crate::base::log::Log;
use crate::base::parallel;
use crate::home::Workbench;

/// What the user typed to name a database.
pub struct Request<'a> {
    pub workbench: &'a Workbench,
    /// The whole URL, from `jdbc:` on.
    pub url: &'a str,
    pub scheme: &'a str,
    pub user: Option<&'a str>,
    pub password: Option<String>,
}

pub trait Address: Sync {
    fn dialect(&self) -> &'static dyn Dialect;

    fn connect(&self) -> Result<Box<dyn Connection>>;

    /// Starts a read-only transaction on each connection, so that all of them see the database as
    /// it is at one moment. `table` is the quoted name of the table that they will read, if there
    /// is just one.
    fn share_snapshot(
        &self,
        readers: &mut [Box<dyn Connection>],
        table: Option<&str>,
        log: &Log,
    ) -> Result<()>;

    /// The file that holds the database, if it is not on a server.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Opens this many connections, which share one snapshot.
    fn open_readers(
        &self,
        connections: usize,
        table: Option<&str>,
        log: &Log,
    ) -> Result<Vec<Box<dyn Connection>>> {
        // The first goes alone, so that a wrong password counts as one failed login.
        let mut readers = vec![self.connect()?];
        let others = connections - 1;
        readers.extend(parallel::map_on(others, 0..others, |_| self.connect())?);
        self.share_snapshot(&mut readers, table, log)?;
        Ok(readers)
    }
}

pub fn execute_on_each(connections: &mut [Box<dyn Connection>], statement: &str) -> Result<()> {
    for connection in connections {
        connection.execute(statement)?;
    }
    Ok(())
}
