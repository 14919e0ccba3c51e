//! MySQL's types and values, as ours.
//!
//! Like the JDBC drivers, we read TINYINT(1) as a boolean. Unlike them, we refuse one that holds 5.

use anyhow::Result;
use chrono::NaiveDate;
use mysql::Value;
use mysql::consts::{ColumnFlags, ColumnType};

use crate::db::server::Server;
use crate::value::{Builder, Cell, Column, Kind, MICROS_A_DAY, jdbc};

const BINARY_CHARSET: u16 = 63;

/// The two choices that a URL can make about how values are read.
pub struct Reading {
    is_tiny_int_bool: bool,
    is_zero_date_null: bool,
}

impl Reading {
    pub fn of(server: &Server) -> Self {
        let parameter = |key: &str| {
            server
                .parameters
                .get(key)
                .map(|value| value.to_lowercase().replace('_', ""))
                .unwrap_or_default()
        };
        Self {
            is_tiny_int_bool: parameter("tinyint1isbit") != "false",
            is_zero_date_null: parameter("zerodatetimebehavior") == "converttonull",
        }
    }

    pub fn column(&self, described: &mysql::Column) -> Column {
        use ColumnType::*;
        let length = described.column_length();
        let places = described.decimals();
        let is_unsigned = described.flags().contains(ColumnFlags::UNSIGNED_FLAG);
        let is_binary = described.character_set() == BINARY_CHARSET;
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
        Column {
            name: described.name_str().into_owned(),
            kind,
            jdbc: code,
            size,
        }
    }

    pub fn push(&self, value: &Value, column: &Column, builder: &mut Builder) -> Result<()> {
        let as_spelt = || value.as_sql(true).trim_matches('\'').to_string();
        let cell = match *value {
            Value::NULL => Cell::Null,
            Value::Int(value) if column.kind == Kind::Bool && !(0..=1).contains(&value) => {
                refuse!(
                    Misfit,
                    "{value} is not a boolean. For a number, add ?tinyInt1isBit=false to the URL"
                )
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
            Value::Date(0, 0, 0, ..) if self.is_zero_date_null => Cell::Null,
            Value::Date(year, month, day, hours, minutes, seconds, fraction) => {
                let date = NaiveDate::from_ymd_opt(year.into(), month.into(), day.into());
                match date.map(|date| date.to_epoch_days()) {
                    Some(days) if column.jdbc == jdbc::DATE => Cell::Date(days),
                    Some(days) => Cell::Timestamp(
                        i64::from(days) * MICROS_A_DAY + micros(hours, minutes, seconds, fraction),
                    ),
                    None if column.kind == Kind::Text => return builder.push_text(&as_spelt()),
                    None => refuse!(
                        Misfit,
                        "'{}' is not a date. To read zero dates as NULL, add \
                         ?zeroDateTimeBehavior=convertToNull to the URL",
                        as_spelt()
                    ),
                }
            }
            Value::Time(false, 0, hours, minutes, seconds, fraction) => {
                Cell::Time(micros(hours, minutes, seconds, fraction))
            }
            // MySQL's TIME can be negative, or longer than a day.
            Value::Time(..) => return builder.push_text(&as_spelt()),
        };
        builder.push(cell)
    }
}

fn micros(hours: u8, minutes: u8, seconds: u8, fraction: u32) -> i64 {
    (i64::from(hours) * 3600 + i64::from(minutes) * 60 + i64::from(seconds)) * 1_000_000
        + i64::from(fraction)
}
