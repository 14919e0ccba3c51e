//! PostgreSQL. A scan is a binary `COPY`, the cheapest way for the server to send rows:
//!
//! ```text
//! header   11 bytes of signature, i32 flags, i32 length of an extension (none)
//! row      i16 fields, and for each an i32 length (-1 for NULL) and the value in network order
//! end      i16 -1
//! ```
//!
//! The blocking `postgres` crate enters its runtime once for every row, which was a third of the client's time. So
//! we use the client beneath it, and block once for each statement.
//!
//! Sqoop refuses types that JDBC has no class for (uuid, json, arrays). We import their text.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use tokio_postgres::config::SslMode;
use tokio_postgres::types::{Format, IsNull, ToSql, Type};
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use super::address::Server;
use super::tls::Mode;
use super::{BatchSink, Collector, Database, Engine, RowSink, numbered_columns};
use crate::column::{Builder, Cell, Column, Kind, MICROS_A_DAY, Style, jdbc, parse};
use crate::words;

/// PostgreSQL counts from 2000-01-01.
const EPOCH_DAYS: i32 = 10_957;
const COPY_HEADER_BYTES: usize = 19;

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
        None => anyhow::Error::from(error).context("the connection to PostgreSQL failed"),
    }
}

impl Postgres {
    pub fn connect(server: &Server) -> Result<Self> {
        let mut config = tokio_postgres::Config::new();
        config
            .host(&server.host)
            .port(server.port)
            .application_name("ingestlab")
            .connect_timeout(Duration::from_secs(10));
        config.ssl_mode(match server.tls.mode {
            Mode::Off => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            _ => SslMode::Require,
        });
        server.user.iter().for_each(|user| _ = config.user(user));
        server.password.iter().for_each(|password| _ = config.password(password));
        config.dbname(server.database.as_deref().unwrap_or("postgres"));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (client, connection) = runtime
            .block_on(
                config.connect(tokio_postgres_rustls::MakeRustlsConnect::new(server.tls.client_config()?)),
            )
            .map_err(|error| {
                match std::error::Error::source(&error)
                    .filter(|_| error.to_string().starts_with("error connecting"))
                {
                    Some(cause) => server.unreachable(cause),
                    None => plain(error),
                }
            })?;
        runtime.spawn(connection);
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

#[inline]
fn push_row(row: &[u8], collector: &mut Collector) -> Result<()> {
    const PARTIAL: &str = "the server sent part of a row";
    let mut rest = row.get(2..).context(PARTIAL)?;
    collector.row(|_, builder| {
        let length;
        (length, rest) = rest.split_first_chunk().context(PARTIAL)?;
        let Ok(length) = usize::try_from(i32::from_be_bytes(*length)) else {
            return builder.push(Cell::Null);
        };
        push_value(rest.split_off(..length).context(PARTIAL)?, builder)
    })
}

#[inline(always)]
fn push_value(bytes: &[u8], builder: &mut Builder) -> Result<()> {
    const INFINITE: &str = "'infinity' is not a point in time";
    let long = || bytes.try_into().map(i64::from_be_bytes);
    let int = || bytes.try_into().map(i32::from_be_bytes);
    match builder.kind() {
        Kind::Number | Kind::Text | Kind::Json | Kind::Bytes => builder.push_bytes(bytes),
        Kind::Bool => builder.push(Cell::Bool(bytes == [1])),
        Kind::Int | Kind::Long => builder.push(Cell::Int(match bytes.len() {
            2 => i16::from_be_bytes([bytes[0], bytes[1]]).into(),
            4 => int()?.into(),
            _ => long()?,
        })),
        Kind::Float => builder.push(Cell::Float(f32::from_bits(int()? as u32))),
        Kind::Double => builder.push(Cell::Double(f64::from_bits(long()? as u64))),
        Kind::Decimal(_, scale) => {
            builder.push(Cell::Decimal(numeric(bytes, scale).context("a decimal is NaN or infinite")?, scale))
        }
        Kind::Date => builder.push(Cell::Date(
            Some(int()?)
                .filter(|days| *days != i32::MIN)
                .and_then(|days| days.checked_add(EPOCH_DAYS))
                .context(INFINITE)?,
        )),
        Kind::Time => builder.push(Cell::Time(
            Some(long()?)
                .filter(|micros| *micros < MICROS_A_DAY)
                .context("'24:00:00' is not a time of day")?,
        )),
        Kind::Timestamp => {
            let micros = Some(long()?)
                .filter(|micros| *micros != i64::MIN)
                .and_then(|micros| micros.checked_add(i64::from(EPOCH_DAYS) * MICROS_A_DAY));
            builder.push(Cell::Timestamp(micros.context(INFINITE)?))
        }
    }
}

/// i16 count, i16 weight, u16 sign, u16 scale, then digits in base 10,000, the first times 10,000^weight.
fn numeric(bytes: &[u8], scale: i8) -> Option<i128> {
    let mut words = bytes.chunks_exact(2).map(|pair| i16::from_be_bytes([pair[0], pair[1]]));
    let (_, weight, sign, _) = (words.next()?, words.next()?, words.next()?, words.next()?);
    let mut total = 0i128;
    for (index, digit) in words.enumerate() {
        let places = i8::try_from(4 * (index as i32 - i32::from(weight))).ok()?;
        total = total.checked_add(parse::rescale(digit.into(), places, scale)?)?;
    }
    match sign {
        0 => Some(total),
        0x4000 => Some(-total),
        _ => None,
    }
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
        let (mut collector, mut header_bytes) = (Collector::new(columns, sink), COPY_HEADER_BYTES);
        // The server sends each row as one message, the first with the header before it.
        self.copy_out(&copy, &mut |message| match message
            .get(std::mem::take(&mut header_bytes)..)
            .unwrap_or_default()
        {
            [] | [0xff, 0xff] => Ok(()),
            row => push_row(row, &mut collector),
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
        let messages = self.wait(self.client.copy_out(statement))?.map_err(plain);
        self.runtime.block_on(
            messages.try_fold(0, |rows, message| std::future::ready(sink(&message).map(|()| rows + 1))),
        )
    }

    fn copy_in(&mut self, statement: &str, chunks: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<u64> {
        let mut stream = std::pin::pin!(self.wait(self.client.copy_in::<_, Bytes>(statement))?);
        for chunk in chunks {
            // The server stops listening once it has rejected a row, and only finishing tells us why.
            if let Err(error) = self.wait(stream.send(chunk?.into())) {
                return Err(self.wait(stream.finish()).err().unwrap_or(error));
            }
        }
        self.wait(stream.finish())
    }
}
