//! A connection to PostgreSQL. Rows travel by `COPY`, in its binary form where they can.
//!
//! The driver is asynchronous, and this is the one file that holds a runtime for it. The blocking
//! `postgres` crate would enter that runtime once for every row. We enter it once for each
//! statement.

use std::collections::HashMap;
use std::error::Error;
use std::io;
use std::time::Duration;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config, SimpleQueryMessage, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::binary;
use super::dialect::PostgresDialect;
use super::load::Load;
use super::types::{AsText, column};
use crate::base::words;
use crate::db::collector::Collector;
use crate::db::connection::{BatchSink, BatchSource, Connection, LineSink, RowSink};
use crate::db::dialect::{Dialect, numbered_columns};
use crate::db::server::Server;
use crate::db::tls::Mode;
use crate::format::text;
use crate::value::{Cell, Column, Kind, jdbc};

/// Times in UTC and ISO form, backslashes as our literals assume, and every digit of a double.
const SESSION: &str = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET \
                       standard_conforming_strings = on; SET extra_float_digits = 3";
const FAILED: &str = "the connection to PostgreSQL failed";

pub struct PostgresConnection {
    client: Client,
    runtime: tokio::runtime::Runtime,
    prepared: HashMap<String, Statement>,
}

fn readable_error(error: tokio_postgres::Error) -> anyhow::Error {
    match error.as_db_error() {
        Some(db) => anyhow!(
            "PostgreSQL: {}",
            words::join(
                [Some(db.message()), db.detail(), db.where_()]
                    .into_iter()
                    .flatten(),
                "; "
            )
        ),
        None => anyhow::Error::from(error).context(FAILED),
    }
}

fn config(server: &Server) -> Config {
    let mut config = Config::new();
    config
        .host(&server.host)
        .port(server.port)
        .dbname(server.database.as_deref().unwrap_or("postgres"))
        .application_name("ingestlab")
        .connect_timeout(Duration::from_secs(10))
        .ssl_mode(match server.tls.mode {
            Mode::Off => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyIssuer | Mode::VerifyHost => SslMode::Require,
        });
    if let Some(user) = &server.user {
        config.user(user);
    }
    if let Some(password) = &server.password {
        config.password(password);
    }
    config
}

/// The driver does not say at which step it failed. TLS reports a bad handshake as invalid data, so
/// any other I/O error means that no server was there to talk to.
fn failure_to_connect(server: &Server, error: tokio_postgres::Error) -> anyhow::Error {
    match error
        .source()
        .and_then(|cause| cause.downcast_ref::<io::Error>())
    {
        Some(cause) if cause.kind() != io::ErrorKind::InvalidData => server.unreachable(cause),
        _ => readable_error(error),
    }
}

impl PostgresConnection {
    pub fn connect(server: &Server) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let tls = MakeRustlsConnect::new(server.tls.client_config()?);
        let (client, traffic) = runtime
            .block_on(config(server).connect(tls))
            .map_err(|error| failure_to_connect(server, error))?;
        runtime.spawn(traffic);
        let mut db = Self {
            client,
            runtime,
            prepared: HashMap::new(),
        };
        db.execute(SESSION)?;
        if let Some(schemas) = server.parameters.get("currentschema") {
            db.execute(&format!(
                "SELECT set_config('search_path', {}, false)",
                PostgresDialect.string(schemas)
            ))?;
        }
        Ok(db)
    }

    fn wait<T>(&self, reply: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.runtime.block_on(reply).map_err(readable_error)
    }

    fn each_copied_row(
        &self,
        statement: &str,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<u64> {
        let mut messages = std::pin::pin!(self.wait(self.client.copy_out(statement))?);
        self.runtime.block_on(async {
            let mut rows = 0;
            // The server sends each row as a message of its own.
            while let Some(row) = messages.try_next().await.map_err(readable_error)? {
                sink(&row)?;
                rows += 1;
            }
            Ok(rows)
        })
    }
}

impl Connection for PostgresConnection {
    fn dialect(&self) -> &'static dyn Dialect {
        &PostgresDialect
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        Ok(self
            .wait(self.client.prepare(query))?
            .columns()
            .iter()
            .map(column)
            .collect())
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let select = |(index, column): (usize, &Column)| match (column.kind, column.jdbc) {
            // A cast would strip the padding of CHAR(n).
            (Kind::Text, jdbc::CHAR) => format!("c{index}"),
            (Kind::Text | Kind::Number, _) => format!("c{index}::text"),
            _ => format!("c{index}"),
        };
        let selected = words::join(columns.iter().enumerate().map(select), ", ");
        let names = numbered_columns(columns.len());
        let copy = format!(
            "COPY (SELECT {selected} FROM ({query}\n\
             ) AS scanned({names})) TO STDOUT (FORMAT binary)"
        );
        let mut collector = Collector::new(columns, sink);
        let mut header_bytes = binary::HEADER.len();
        // The first row has the header before it.
        self.each_copied_row(&copy, |row| {
            match row
                .get(std::mem::take(&mut header_bytes)..)
                .unwrap_or_default()
            {
                [] | binary::END => Ok(()),
                row => binary::push_row(row, &mut collector),
            }
        })?;
        collector.flush()
    }

    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64> {
        let mut changed = 0;
        for message in self.wait(self.client.simple_query(statement))? {
            match message {
                SimpleQueryMessage::Row(row) => sink(
                    (0..row.len())
                        .map(|index| row.get(index).map(String::from))
                        .collect(),
                )?,
                SimpleQueryMessage::CommandComplete(rows) => changed += rows,
                _ => {}
            }
        }
        Ok(changed)
    }

    fn execute_with(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        if !self.prepared.contains_key(statement) {
            self.prepared.insert(
                statement.to_string(),
                self.wait(self.client.prepare(statement))?,
            );
        }
        let values: Vec<_> = values.iter().copied().map(AsText).collect();
        self.wait(self.client.execute(
            &self.prepared[statement],
            &values.iter().map(|value| value as _).collect::<Vec<_>>(),
        ))
    }

    fn copy_out(
        &mut self,
        columns: &[Column],
        from: &str,
        csv: &text::Dialect,
        sink: LineSink,
    ) -> Result<u64> {
        let select = |column: &Column| {
            let name = PostgresDialect.quote(&column.name);
            // Sqoop's direct import writes TRUE and FALSE, where COPY would write t and f.
            if column.kind == Kind::Bool {
                format!("upper({name}::text)")
            } else {
                name
            }
        };
        let statement = format!(
            "COPY (SELECT {} FROM {from}) TO STDOUT (FORMAT csv, DELIMITER {}, NULL {})",
            words::join(columns.iter().map(select), ", "),
            PostgresDialect.string(&char::from(csv.field).to_string()),
            PostgresDialect.string(&csv.null_string)
        );
        self.each_copied_row(&statement, sink)
    }

    fn copy_in(&mut self, table: &str, columns: &[Column], batches: BatchSource) -> Result<u64> {
        let mut load = Load::new(columns);
        let (form, header, end) = load.form();
        let statement = format!(
            "COPY {table} ({}) FROM STDIN (FORMAT {form})",
            PostgresDialect.quote_all(columns)
        );
        let mut stream = std::pin::pin!(self.wait(self.client.copy_in::<_, Bytes>(&statement))?);
        let rows = batches.map(|batch| load.encode(&batch?).map(Bytes::from));
        for chunk in [Ok(header.into())]
            .into_iter()
            .chain(rows)
            .chain([Ok(end.into())])
        {
            // The server stops listening once it has rejected a row, and only finishing tells us
            // why.
            if let Err(error) = self.wait(stream.send(chunk?)) {
                return Err(self.wait(stream.finish()).err().unwrap_or(error));
            }
        }
        self.wait(stream.finish())
    }

    /// `COPY` passes over rules, views and row security.
    fn copies_as_it_inserts(&mut self, table: &str) -> Result<bool> {
        let plain_tables = format!(
            "pg_class WHERE oid = {}::regclass AND relkind IN ('r', 'p') AND NOT relhasrules AND \
             NOT relrowsecurity",
            PostgresDialect.string(table)
        );
        Ok(self.count(&plain_tables)? > 0)
    }
}
