//! SQLite: a database in one file, with no server.
//!
//! Its columns only suggest a type, so each value is converted to the declared type exactly, or
//! refused by row and column. INTEGER is a long and REAL a double.

mod connection;
mod dialect;
mod scan;
mod types;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::address::{Address, Request, execute_on_each};
use super::connection::Connection;
use super::dialect::Dialect;
use super::sample;
use crate::base::log::Log;
use crate::home::Side;
use connection::SqliteConnection;

pub use dialect::SqliteDialect;
pub use types::sqlite_cell;

struct SqliteFile(PathBuf);

pub fn address(request: Request) -> Result<Box<dyn Address>> {
    let path = match request.url.strip_prefix("jdbc:sqlite:").unwrap_or_default() {
        ":sample:" => sample::ensure(request.workbench)?,
        file => request.workbench.home.existing(file, Side::Local)?.path,
    };
    Ok(Box::new(SqliteFile(path)))
}

impl Address for SqliteFile {
    fn dialect(&self) -> &'static dyn Dialect {
        &SqliteDialect
    }

    fn connect(&self) -> Result<Box<dyn Connection>> {
        Ok(Box::new(SqliteConnection::open(&self.0)?))
    }

    /// SQLite cannot hand a snapshot on, so one more connection holds writers off while the readers
    /// begin.
    fn share_snapshot(
        &self,
        readers: &mut [Box<dyn Connection>],
        _table: Option<&str>,
        _log: &Log,
    ) -> Result<()> {
        let mut gate = (readers.len() > 1).then(|| self.connect()).transpose()?;
        if let Some(gate) = &mut gate {
            // This fails on a read-only file, which we may still read.
            let _ = gate.execute("BEGIN IMMEDIATE");
        }
        execute_on_each(
            readers,
            "PRAGMA query_only = ON; BEGIN; SELECT COUNT(*) FROM sqlite_schema",
        )
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.0)
    }
}
