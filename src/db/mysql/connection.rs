//! A connection to MySQL or MariaDB. It uses the binary protocol, which keeps every digit of a
//! FLOAT.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use mysql::consts::CapabilityFlags;
use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts, Value};

use super::dialect::MysqlDialect;
use super::types::Reading;
use crate::db::collector::Collector;
use crate::db::connection::{BatchSink, Connection, RowSink};
use crate::db::dialect::Dialect;
use crate::db::server::Server;
use crate::db::tls::Mode;
use crate::value::{Cell, Column, Style};

/// Strict, so that a value which does not fit is an error; and with backslashes as our literals
/// assume.
const SESSION: &str = "
    SET NAMES utf8mb4;
    SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO';
    SET lock_wait_timeout = 60, net_write_timeout = 3600;
    SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";

pub struct MysqlConnection {
    connection: Conn,
    reading: Reading,
}

fn readable_error(error: mysql::Error) -> anyhow::Error {
    match error {
        mysql::Error::MySqlError(error) => anyhow!("MySQL: {}", error.message),
        mysql::Error::DriverError(DriverError::TlsNotSupported) => {
            anyhow!("the URL asks for TLS, and this MySQL server does not offer it")
        }
        other => anyhow!("the connection to MySQL failed: {other}"),
    }
}

impl MysqlConnection {
    pub fn connect(server: &Server) -> Result<Self> {
        let options = OptsBuilder::new()
            .ip_or_hostname(Some(&server.host))
            .tcp_port(server.port)
            .prefer_socket(false)
            .tcp_connect_timeout(Some(Duration::from_secs(10)))
            .user(server.user.as_ref())
            .pass(server.password.as_ref())
            .db_name(server.database.as_ref())
            // Count the rows that an UPDATE matched, not only those that it changed.
            .additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS);
        let mode = server.tls.mode;
        let tls = SslOpts::default()
            .with_root_cert_path(server.tls.root_certificate.clone())
            .with_danger_accept_invalid_certs(mode < Mode::VerifyIssuer)
            .with_danger_skip_domain_validation(mode < Mode::VerifyHost);
        let connected =
            match Conn::new(options.clone().ssl_opts((mode != Mode::Off).then_some(tls))) {
                Err(mysql::Error::DriverError(DriverError::TlsNotSupported))
                    if mode == Mode::Prefer =>
                {
                    Conn::new(options)
                }
                connected => connected,
            };
        let connection = connected.map_err(|error| match error {
            mysql::Error::DriverError(DriverError::CouldNotConnect(cause)) => {
                server.unreachable(cause.map(|(_, cause, _)| cause).unwrap_or_default())
            }
            mysql::Error::DriverError(DriverError::ConnectTimeout) => {
                server.unreachable("timed out")
            }
            other => readable_error(other),
        })?;
        let mut db = Self {
            connection,
            reading: Reading::of(server),
        };
        db.execute(SESSION)?;
        Ok(db)
    }
}

impl Connection for MysqlConnection {
    fn dialect(&self) -> &'static dyn Dialect {
        &MysqlDialect
    }

    fn check_can_roll_back(&mut self, schema: Option<&str>, table: &str) -> Result<()> {
        if let Some(storage) = self
            .strings(&MysqlDialect.engine_without_rollback_query(schema, table))?
            .pop()
        {
            refuse!(
                Unsupported,
                "{table} is a {storage} table, which could not undo a failed export. Convert it \
                 with ALTER TABLE ... ENGINE = InnoDB"
            );
        }
        Ok(())
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        let statement = self.connection.prep(query).map_err(readable_error)?;
        Ok(statement
            .columns()
            .iter()
            .map(|column| self.reading.column(column))
            .collect())
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let mut collector = Collector::new(columns, sink);
        for row in self
            .connection
            .exec_iter(query, ())
            .map_err(readable_error)?
        {
            let row = row.map_err(readable_error)?;
            collector.row(|index, builder| {
                let value = row.as_ref(index).context("a column is missing")?;
                self.reading.push(value, &columns[index], builder)
            })?;
        }
        collector.flush()
    }

    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64> {
        let mut results = self
            .connection
            .query_iter(statement)
            .map_err(readable_error)?;
        let mut changed = 0;
        while let Some(result) = results.iter() {
            changed += result.affected_rows();
            for row in result {
                let text = |value| match value {
                    Value::Bytes(bytes) => Some(
                        String::from_utf8(bytes)
                            .unwrap_or_else(|binary| hex::encode(binary.as_bytes())),
                    ),
                    _ => None,
                };
                sink(
                    row.map_err(readable_error)?
                        .unwrap()
                        .into_iter()
                        .map(text)
                        .collect(),
                )?;
            }
        }
        Ok(changed)
    }

    fn execute_with(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        let value = |cell: &Cell| match *cell {
            Cell::Null => Value::NULL,
            Cell::Bool(value) => Value::Int(value.into()),
            Cell::Int(value) => Value::Int(value),
            Cell::Float(value) => Value::Float(value),
            Cell::Double(value) => Value::Double(value),
            Cell::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            other => Value::Bytes(other.text(Style::Plain).into_bytes()),
        };
        self.connection
            .exec_drop(statement, values.iter().map(value).collect::<Vec<_>>())
            .map_err(readable_error)?;
        Ok(self.connection.affected_rows())
    }
}
