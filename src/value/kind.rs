//! The types that a column can have, with their names in SQL, Java and Arrow.

use arrow::datatypes::{DataType, Field, TimeUnit};
use serde::{Deserialize, Serialize};

use super::jdbc;

pub const MICROS_A_DAY: i64 = 86_400_000_000;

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

struct Names {
    jdbc: i32,
    sql: &'static str,
    /// The class that Sqoop's generated code would use.
    java: &'static str,
}

impl Kind {
    /// The type for `DECIMAL(precision, scale)`.
    pub fn decimal(precision: i64, scale: i64) -> Self {
        if (1..=38).contains(&precision) && (0..=precision).contains(&scale) {
            Self::Decimal(precision as u8, scale as i8)
        } else {
            Self::Number
        }
    }

    /// `None` for a type that `flatten` has to convert first.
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
        matches!(
            self,
            Self::Int | Self::Long | Self::Float | Self::Double | Self::Decimal(..) | Self::Number
        )
    }

    fn names(self) -> Names {
        let (jdbc, sql, java) = match self {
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
        };
        Names { jdbc, sql, java }
    }

    pub fn sql_name(self) -> String {
        match self {
            Self::Decimal(precision, scale) => format!("DECIMAL({precision},{scale})"),
            _ => self.names().sql.to_string(),
        }
    }

    pub fn java_name(self) -> &'static str {
        self.names().java
    }

    pub fn jdbc_code(self) -> i32 {
        self.names().jdbc
    }
}
