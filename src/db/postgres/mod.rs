//! PostgreSQL. Rows travel by `COPY`, in its binary form where they can.
//!
//! The blocking `postgres` crate enters its runtime once for every row, which was a third of the client's time. So
//! we use the client beneath it, and block once for each statement.
//!
//! Sqoop refuses types that JDBC has no class for (uuid, json, arrays). We import their text.

mod binary;
mod bundle;
mod connect;
mod load;

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use arrow::array::RecordBatch;
use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_postgres::types::{Format, IsNull, ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use super::address::Server;
use super::{BatchSink, Collector, Database, Engine, RowSink, numbered_columns};
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::Style;
use crate::value::jdbc;
use crate::base::words;
use load::Load;

const FAILED: &str = "the connection to PostgreSQL failed";

pub struct Postgres {
    client: Client,
    runtime: tokio::runtime::Runtime,
    prepared: HashMap<String, Statement>,
}

fn plain(error: tokio_postgres::Error) -> anyhow::Error {
    match error.as_db_error() {
        Some(db) => anyhow!(
            "PostgreSQL: {}",
            words::join([Some(db.message()), db.detail(), db.where_()].into_iter().flatten(), "; ")
        ),
        None => anyhow::Error::from(error).context(FAILED),
    }
}

impl Postgres {
    pub fn connect(server: &Server) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(connect::connect(server))?;
        let db = Self { client, runtime, prepared: HashMap::new() };
        let mut settings = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET standard_conforming_strings = on; SET extra_float_digits = 3".to_string();
        if let Some(schemas) = server.parameters.get("currentschema") {
            settings +=
                &format!("; SELECT set_config('search_path', {}, false)", Engine::Postgres.string(schemas));
        }
        db.wait(db.client.batch_execute(&settings))?;
        Ok(db)
    }

    fn wait<T>(&self, reply: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
        self.runtime.block_on(reply).map_err(plain)
    }

    fn each_copied_row(&self, statement: &str, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<u64> {
        let bundles = self.wait(self.client.copy_out(statement))?.map_err(plain);
        self.runtime.block_on(bundles.try_fold(0, |before, bundle| {
            std::future::ready(
                bundle::rows(&bundle).try_fold(before, |rows, row| sink(row).map(|()| rows + 1)),
            )
        }))
    }
}

fn column(described: &tokio_postgres::Column) -> Column {
    let modifier = described.type_modifier();
    let (kind, code) = match *described.type_() {
        Type::BOOL => (Kind::Bool, jdbc::BIT),
        Type::INT2 => (Kind::Int, jdbc::SMALLINT),
        Type::INT4 => (Kind::Int, jdbc::INTEGER),
        Type::INT8 => (Kind::Long, jdbc::BIGINT),
        Type::FLOAT4 => (Kind::Float, jdbc::REAL),
        Type::FLOAT8 => (Kind::Double, jdbc::DOUBLE),
        Type::NUMERIC => {
            (Kind::decimal(((modifier - 4) >> 16).into(), ((modifier - 4) & 0xffff).into()), jdbc::NUMERIC)
        }
        Type::BPCHAR => (Kind::Text, jdbc::CHAR),
        Type::TEXT | Type::VARCHAR | Type::NAME => (Kind::Text, jdbc::VARCHAR),
        Type::BYTEA => (Kind::Bytes, jdbc::BINARY),
        Type::DATE => (Kind::Date, jdbc::DATE),
        Type::TIME => (Kind::Time, jdbc::TIME),
        Type::TIMESTAMP | Type::TIMESTAMPTZ => (Kind::Timestamp, jdbc::TIMESTAMP),
        _ => (Kind::Text, jdbc::OTHER),
    };
    let size = match code {
        jdbc::TIME | jdbc::TIMESTAMP => modifier,
        jdbc::CHAR | jdbc::VARCHAR => modifier - 4,
        _ => -1,
    };
    Column { name: described.name().to_string(), kind, jdbc: code, size: size.try_into().ok() }
}

/// A value sent as text, which the server parses as whatever type its column has.
#[derive(Debug)]
struct AsText<'a>(Cell<'a>);

impl ToSql for AsText<'_> {
    fn to_sql(
        &self,
        _: &Type,
        out: &mut bytes::BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        if let Cell::Bytes(_) = self.0 {
            out.extend_from_slice(b"\\x");
        }
        out.extend_from_slice(self.0.text(Style::Plain).as_bytes());
        Ok(if self.0 == Cell::Null { IsNull::Yes } else { IsNull::No })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    tokio_postgres::types::to_sql_checked!();
}

impl Database for Postgres {
    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        Ok(self.wait(self.client.prepare(query))?.columns().iter().map(column).collect())
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let select = |(index, column): (usize, &Column)| match (column.kind, column.jdbc) {
            // A cast would strip the padding of CHAR(n).
            (Kind::Text, jdbc::CHAR) => format!("c{index}"),
            (Kind::Text | Kind::Number, _) => format!("c{index}::text"),
            _ => format!("c{index}"),
        };
        let (selected, names) =
            (words::join(columns.iter().enumerate().map(select), ", "), numbered_columns(columns.len()));
        let copy = format!(
            "COPY (SELECT {selected} FROM ({query}\n) AS scanned({names})) TO STDOUT (FORMAT binary)"
        );
        let (mut collector, mut header_bytes) = (Collector::new(columns, sink), binary::HEADER.len());
        // The first row has the header before it.
        self.each_copied_row(&copy, |row| {
            match row.get(std::mem::take(&mut header_bytes)..).unwrap_or_default() {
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
                SimpleQueryMessage::Row(row) => {
                    sink((0..row.len()).map(|index| row.get(index).map(String::from)).collect())?
                }
                SimpleQueryMessage::CommandComplete(rows) => changed += rows,
                _ => {}
            }
        }
        Ok(changed)
    }

    fn write(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        if !self.prepared.contains_key(statement) {
            self.prepared.insert(statement.to_string(), self.wait(self.client.prepare(statement))?);
        }
        let values: Vec<_> = values.iter().copied().map(AsText).collect();
        self.wait(
            self.client.execute(
                &self.prepared[statement],
                &values.iter().map(|value| value as _).collect::<Vec<_>>(),
            ),
        )
    }

    fn copy_out(&mut self, statement: &str, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<u64> {
        self.each_copied_row(statement, sink)
    }

    fn copy_in(
        &mut self,
        table: &str,
        columns: &[Column],
        batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    ) -> Result<u64> {
        let mut load = Load::new(columns);
        let (form, header, end) = load.form();
        let statement =
            format!("COPY {table} ({}) FROM STDIN (FORMAT {form})", Engine::Postgres.quote_all(columns));
        let encode = |batch: Result<RecordBatch>| load.encode(&batch?).map(Bytes::from);
        let mut stream = std::pin::pin!(self.wait(self.client.copy_in::<_, Bytes>(&statement))?);
        for chunk in [Ok(header.into())].into_iter().chain(batches.map(encode)).chain([Ok(end.into())]) {
            // The server stops listening once it has rejected a row, and only finishing tells us why.
            if let Err(error) = self.wait(stream.send(chunk?)) {
                return Err(self.wait(stream.finish()).err().unwrap_or(error));
            }
        }
        self.wait(stream.finish())
    }
}
