//! Typed values, between the databases and the file formats.
//!
//! Rows travel as Arrow batches. This module names the few column types that a database table needs
//! ([`Kind`]), reads single values out of such a batch ([`View`], [`Cell`]) and builds one from single
//! values ([`BatchBuilder`]). Every conversion here is exact or fails: nothing is rounded.

mod batch;
mod builder;
mod cell;
mod flatten;
pub mod parse;
mod plain;
mod print;
mod sum;
mod view;

use std::sync::Arc;

use anyhow::Result;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
pub use batch::{BatchBuilder, first_rows};
pub use builder::Builder;
pub use cell::{Cell, Style};
pub use flatten::{flat_field, flat_schema, flatten, replace_columns};
use serde::{Deserialize, Serialize};
pub use sum::{ExactSum, Totals};
pub use view::View;

use crate::base::words;

pub const MICROS_A_DAY: i64 = 86_400_000_000;

/// `java.sql.Types`, which Sqoop writes into Avro schemas and chooses its behaviour by.
pub mod jdbc {
    pub const BIT: i32 = -7;
    pub const TINYINT: i32 = -6;
    pub const BIGINT: i32 = -5;
    pub const LONGVARBINARY: i32 = -4;
    pub const VARBINARY: i32 = -3;
    pub const BINARY: i32 = -2;
    pub const CHAR: i32 = 1;
    pub const NUMERIC: i32 = 2;
    pub const DECIMAL: i32 = 3;
    pub const INTEGER: i32 = 4;
    pub const SMALLINT: i32 = 5;
    pub const REAL: i32 = 7;
    pub const DOUBLE: i32 = 8;
    pub const VARCHAR: i32 = 12;
    pub const BOOLEAN: i32 = 16;
    pub const DATE: i32 = 91;
    pub const TIME: i32 = 92;
    pub const TIMESTAMP: i32 = 93;
    pub const OTHER: i32 = 1111;
    pub const BLOB: i32 = 2004;
    pub const CLOB: i32 = 2005;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Bool,
    Int,
    Long,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, i8),
    /// A decimal with no fixed scale, or with more than 38 digits. It is kept as its digits.
    Number,
    Text,
    /// A list, map or record, kept as JSON.
    Json,
    Bytes,
    Date,
    Time,
    Timestamp,
}

const KIND_KEY: &str = "ingestlab.kind";

impl Kind {
    /// The type for `DECIMAL(precision, scale)`.
    pub fn decimal(precision: i64, scale: i64) -> Self {
        if (1..=38).contains(&precision) && (0..=precision).contains(&scale) {
            Self::Decimal(precision as u8, scale as i8)
        } else {
            Self::Number
        }
    }

    /// `None` for a type that [`flatten`] has to convert first.
    pub fn of(field: &Field) -> Option<Self> {
        Some(match field.data_type() {
            DataType::Boolean => Self::Bool,
            DataType::Int32 => Self::Int,
            DataType::Int64 => Self::Long,
            DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::Decimal128(precision, scale @ 0..) => Self::Decimal(*precision, *scale),
            DataType::Utf8 => match field.metadata().get(KIND_KEY).map(String::as_str) {
                Some("Number") => Self::Number,
                Some("Json") => Self::Json,
                _ => Self::Text,
            },
            DataType::Binary => Self::Bytes,
            DataType::Date32 => Self::Date,
            DataType::Time64(TimeUnit::Microsecond) => Self::Time,
            DataType::Timestamp(TimeUnit::Microsecond, _) => Self::Timestamp,
            _ => return None,
        })
    }

    pub fn field(self, name: &str) -> Field {
        let field = Field::new(name, self.data_type(), true);
        match self {
            Self::Number | Self::Json => {
                field.with_metadata([(KIND_KEY.to_string(), format!("{self:?}"))].into())
            }
            _ => field,
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::Int => DataType::Int32,
            Self::Long => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal(precision, scale) => DataType::Decimal128(precision, scale),
            Self::Number | Self::Text | Self::Json => DataType::Utf8,
            Self::Bytes => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Time => DataType::Time64(TimeUnit::Microsecond),
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Float | Self::Double | Self::Decimal(..) | Self::Number)
    }

    /// The JDBC code, the SQL name and the class that Sqoop's generated code would use.
    fn names(self) -> (i32, &'static str, &'static str) {
        match self {
            Self::Bool => (jdbc::BOOLEAN, "BOOLEAN", "Boolean"),
            Self::Int => (jdbc::INTEGER, "INTEGER", "Integer"),
            Self::Long => (jdbc::BIGINT, "BIGINT", "Long"),
            Self::Float => (jdbc::REAL, "FLOAT", "Float"),
            Self::Double => (jdbc::DOUBLE, "DOUBLE", "Double"),
            Self::Decimal(..) | Self::Number => (jdbc::NUMERIC, "DECIMAL", "BigDecimal"),
            Self::Text | Self::Json => (jdbc::VARCHAR, "TEXT", "String"),
            Self::Bytes => (jdbc::BINARY, "BINARY", "BytesWritable"),
            Self::Date => (jdbc::DATE, "DATE", "Date"),
            Self::Time => (jdbc::TIME, "TIME", "Time"),
            Self::Timestamp => (jdbc::TIMESTAMP, "TIMESTAMP", "Timestamp"),
        }
    }

    pub fn sql_name(self) -> String {
        match self {
            Self::Decimal(precision, scale) => format!("DECIMAL({precision},{scale})"),
            _ => self.names().1.to_string(),
        }
    }

    pub fn java_name(self) -> &'static str {
        self.names().2
    }
}

/// A column of a table, as its database declares it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub jdbc: i32,
    /// Digits after the second, for a time or timestamp; characters, for text; digits kept exactly, for a
    /// decimal in SQLite. `None` if there is no such bound.
    pub size: Option<u32>,
}

impl Column {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.to_string(), kind, jdbc: kind.names().0, size: None }
    }

    pub fn with_jdbc(self, jdbc: i32) -> Self {
        Self { jdbc, ..self }
    }

    pub fn is_large_object(&self) -> bool {
        matches!(self.jdbc, jdbc::BLOB | jdbc::CLOB | jdbc::LONGVARBINARY)
    }

    /// The columns that a schema has once it is flattened.
    pub fn all_of(schema: &Schema) -> Vec<Self> {
        let column =
            |field: &Field| Self::new(field.name(), Kind::of(&flat_field(field)).unwrap_or(Kind::Text));
        schema.fields().iter().map(|field| column(field)).collect()
    }
}

pub fn schema_of(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(columns.iter().map(|column| column.kind.field(&column.name)).collect::<Vec<_>>()))
}

pub fn names(schema: &Schema) -> Vec<&str> {
    schema.fields().iter().map(|field| field.name().as_str()).collect()
}

/// The position of a name: as typed if possible, else in any letter case.
pub fn position<S: AsRef<str>>(names: &[S], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name.as_ref() == wanted);
    exact.or_else(|| names.iter().position(|name| name.as_ref().to_lowercase() == wanted.to_lowercase()))
}

/// Like [`position`], with an error that lists the columns. `option` is where the user named it.
pub fn find<S: AsRef<str>>(names: &[S], wanted: &str, option: &str) -> Result<usize> {
    match position(names, wanted.trim()) {
        Some(index) => Ok(index),
        None => refuse!(Usage, "{option}: there is no column {}.{} The columns are {}",
            words::excerpt(wanted),
            words::did_you_mean(wanted, names),
            words::join(names.iter().map(AsRef::as_ref), ", ")),
    }
}

impl AsRef<str> for Column {
    fn as_ref(&self) -> &str {
        &self.name
    }
}
