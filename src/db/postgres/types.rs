//! PostgreSQL's types, as ours.
//!
//! Sqoop refuses types that JDBC has no class for (uuid, json, arrays). We import their text.

use tokio_postgres::types::{Format, IsNull, ToSql, Type};

use crate::value::{Cell, Column, Kind, Style, jdbc};

pub fn column(described: &tokio_postgres::Column) -> Column {
    let modifier = described.type_modifier();
    let (kind, code) = match *described.type_() {
        Type::BOOL => (Kind::Bool, jdbc::BIT),
        Type::INT2 => (Kind::Int, jdbc::SMALLINT),
        Type::INT4 => (Kind::Int, jdbc::INTEGER),
        Type::INT8 => (Kind::Long, jdbc::BIGINT),
        Type::FLOAT4 => (Kind::Float, jdbc::REAL),
        Type::FLOAT8 => (Kind::Double, jdbc::DOUBLE),
        Type::NUMERIC => (
            Kind::decimal(
                ((modifier - 4) >> 16).into(),
                ((modifier - 4) & 0xffff).into(),
            ),
            jdbc::NUMERIC,
        ),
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
    Column {
        name: described.name().to_string(),
        kind,
        jdbc: code,
        size: size.try_into().ok(),
    }
}

/// A value sent as text, which the server parses as whatever type its column has.
#[derive(Debug)]
pub struct AsText<'a>(pub Cell<'a>);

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
        Ok(if self.0 == Cell::Null {
            IsNull::Yes
        } else {
            IsNull::No
        })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    tokio_postgres::types::to_sql_checked!();
}
