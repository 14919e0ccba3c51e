//! MySQL and MariaDB, over the binary protocol, which keeps every digit of a FLOAT.
//!
//! Like the JDBC drivers, we read TINYINT(1) as a boolean. Unlike them, we refuse one that holds 5.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use mysql::consts::{CapabilityFlags, ColumnFlags, ColumnType};
use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts, Value};

use super::address::Server;
use super::tls::Mode;
use super::{BatchSink, Collector, Database, RowSink};
use crate::value::Builder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::MICROS_A_DAY;
use crate::value::Style;
use crate::value::jdbc;

const BINARY_CHARSET: u16 = 63;
/// Strict, so that a value which does not fit is an error; and with backslashes as our literals assume.
const SESSION: &str = "SET NAMES utf8mb4; SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO', lock_wait_timeout = 60, net_write_timeout = 3600;
    SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";

pub struct Mysql {
    connection: Conn,
    is_tiny_int_bool: bool,
    is_zero_date_null: bool,
}

fn plain(error: mysql::Error) -> anyhow::Error {
    match error {
        mysql::Error::MySqlError(error) => anyhow!("MySQL: {}", error.message),
        mysql::Error::DriverError(DriverError::TlsNotSupported) => {
            anyhow!("the URL asks for TLS, and this MySQL server does not offer it")
        }
        other => anyhow!("the connection to MySQL failed: {other}"),
    }
}

impl Mysql {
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
        let connected = match Conn::new(options.clone().ssl_opts((mode != Mode::Off).then_some(tls))) {
            Err(mysql::Error::DriverError(DriverError::TlsNotSupported)) if mode == Mode::Prefer => {
                Conn::new(options)
            }
            connected => connected,
        };
        let connection = connected.map_err(|error| match error {
            mysql::Error::DriverError(DriverError::CouldNotConnect(cause)) => {
                server.unreachable(cause.map(|(_, cause, _)| cause).unwrap_or_default())
            }
            mysql::Error::DriverError(DriverError::ConnectTimeout) => server.unreachable("timed out"),
            other => plain(other),
        })?;
        let parameter = |key: &str| {
            server.parameters.get(key).map(|value| value.to_lowercase().replace('_', "")).unwrap_or_default()
        };
        let mut db = Self {
            connection,
            is_tiny_int_bool: parameter("tinyint1isbit") != "false",
            is_zero_date_null: parameter("zerodatetimebehavior") == "converttonull",
        };
        db.run(SESSION, &mut |_| Ok(()))?;
        Ok(db)
    }

    fn column(&self, described: &mysql::Column) -> Column {
        use ColumnType::*;
        let (length, places) = (described.column_length(), described.decimals());
        let (is_unsigned, is_binary) = (
            described.flags().contains(ColumnFlags::UNSIGNED_FLAG),
            described.character_set() == BINARY_CHARSET,
        );
        let (kind, code) = match described.column_type() {
            MYSQL_TYPE_TINY if length == 1 && self.is_tiny_int_bool => (Kind::Bool, jdbc::BIT),
            MYSQL_TYPE_BIT if length == 1 => (Kind::Bool, jdbc::BIT),
            MYSQL_TYPE_TINY => (Kind::Int, jdbc::TINYINT),
            MYSQL_TYPE_SHORT | MYSQL_TYPE_YEAR => (Kind::Int, jdbc::SMALLINT),
            MYSQL_TYPE_LONG if is_unsigned => (Kind::Long, jdbc::BIGINT),
            MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => (Kind::Int, jdbc::INTEGER),
            MYSQL_TYPE_LONGLONG if is_unsigned => (Kind::Decimal(20, 0), jdbc::DECIMAL),
            MYSQL_TYPE_LONGLONG => (Kind::Long, jdbc::BIGINT),
            MYSQL_TYPE_FLOAT => (Kind::Float, jdbc::REAL),
            MYSQL_TYPE_DOUBLE => (Kind::Double, jdbc::DOUBLE),
            // The length counts the sign and the point.
            MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => (
                Kind::decimal(
                    i64::from(length) - i64::from(!is_unsigned) - i64::from(places > 0),
                    places.into(),
                ),
                jdbc::DECIMAL,
            ),
            MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => (Kind::Date, jdbc::DATE),
            MYSQL_TYPE_TIME => (Kind::Time, jdbc::TIME),
            MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => (Kind::Timestamp, jdbc::TIMESTAMP),
            MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => (Kind::Text, jdbc::VARCHAR),
            MYSQL_TYPE_BLOB | MYSQL_TYPE_MEDIUM_BLOB | MYSQL_TYPE_LONG_BLOB if is_binary => {
                (Kind::Bytes, jdbc::LONGVARBINARY)
            }
            _ if is_binary => (Kind::Bytes, jdbc::VARBINARY),
            _ => (Kind::Text, jdbc::VARCHAR),
        };
        let size = match kind {
            Kind::Time | Kind::Timestamp => Some(places.into()),
            Kind::Text => Some(length / 4),
            _ => None,
        };
        Column { name: described.name_str().into_owned(), kind, jdbc: code, size }
    }
}

fn push_value(value: &Value, column: &Column, is_zero_date_null: bool, builder: &mut Builder) -> Result<()> {
    let micros = |hours: u8, minutes: u8, seconds: u8, micros: u32| {
        (i64::from(hours) * 3600 + i64::from(minutes) * 60 + i64::from(seconds)) * 1_000_000
            + i64::from(micros)
    };
    let is_text = column.kind == Kind::Text;
    builder.push(match *value {
        Value::NULL => Cell::Null,
        Value::Int(value) if column.kind == Kind::Bool && !(0..=1).contains(&value) => {
            bail!("{value} is not a boolean. For a number, add ?tinyInt1isBit=false to the URL")
        }
        Value::Int(value) => Cell::Int(value),
        Value::UInt(value) => Cell::Decimal(value.into(), 0),
        Value::Float(value) => Cell::Float(value),
        Value::Double(value) => Cell::Double(value),
        Value::Bytes(ref bytes) => match column.kind {
            Kind::Bool => Cell::Bool(bytes[..] != [0]),
            Kind::Bytes => Cell::Bytes(bytes),
            Kind::Text if column.jdbc == jdbc::VARCHAR => return builder.push_bytes(bytes),
            _ => Cell::Text(std::str::from_utf8(bytes)?),
        },
        Value::Date(0, 0, 0, ..) if is_zero_date_null => Cell::Null,
        Value::Date(year, month, day, hours, minutes, seconds, fraction) => match chrono::NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()) {
            Some(date) if column.jdbc == jdbc::DATE => Cell::Date(date.to_epoch_days()),
            Some(date) => Cell::Timestamp(i64::from(date.to_epoch_days()) * MICROS_A_DAY + micros(hours, minutes, seconds, fraction)),
            None if is_text => return builder.push_text(value.as_sql(true).trim_matches('\'')),
            None => bail!("{} is not a date. To read zero dates as NULL, add ?zeroDateTimeBehavior=convertToNull to the URL", value.as_sql(true)),
        },
        Value::Time(false, 0, hours, minutes, seconds, fraction) => Cell::Time(micros(hours, minutes, seconds, fraction)),
        Value::Time(..) => return builder.push_text(value.as_sql(true).trim_matches('\'')),
    })
}

impl Database for Mysql {
    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        let statement = self.connection.prep(query).map_err(plain)?;
        Ok(statement.columns().iter().map(|column| self.column(column)).collect())
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let mut collector = Collector::new(columns, sink);
        for row in self.connection.exec_iter(query, ()).map_err(plain)? {
            let row = row.map_err(plain)?;
            collector.row(|index, builder| {
                push_value(
                    row.as_ref(index).context("a column is missing")?,
                    &columns[index],
                    self.is_zero_date_null,
                    builder,
                )
            })?;
        }
        collector.flush()
    }

    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64> {
        let (mut results, mut changed) = (self.connection.query_iter(statement).map_err(plain)?, 0);
        while let Some(result) = results.iter() {
            changed += result.affected_rows();
            for row in result {
                let text = |value| {
                    if let Value::Bytes(bytes) = value {
                        Some(String::from_utf8(bytes).unwrap_or_else(|binary| hex::encode(binary.as_bytes())))
                    } else {
                        None
                    }
                };
                sink(row.map_err(plain)?.unwrap().into_iter().map(text).collect())?;
            }
        }
        Ok(changed)
    }

    fn write(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        let value = |cell: &Cell| match *cell {
            Cell::Null => Value::NULL,
            Cell::Bool(value) => Value::Int(value.into()),
            Cell::Int(value) => Value::Int(value),
            Cell::Float(value) => Value::Float(value),
            Cell::Double(value) => Value::Double(value),
            Cell::Bytes(bytes) => Value::Bytes(bytes.to_vec()),
            other => Value::Bytes(other.text(Style::Plain).into_bytes()),
        };
        self.connection.exec_drop(statement, values.iter().map(value).collect::<Vec<_>>()).map_err(plain)?;
        Ok(self.connection.affected_rows())
    }
}
