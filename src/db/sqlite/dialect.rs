//! SQLite's SQL. It has no types for times or decimals, so both need care when they are compared.

use crate::db::dialect::Dialect;
use crate::value::Kind;

pub struct SqliteDialect;

impl Dialect for SqliteDialect {
    fn tables_query(&self, _schema: Option<&str>) -> String {
        r"SELECT name FROM sqlite_schema
          WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
            .to_string()
    }

    fn databases_query(&self) -> &'static str {
        "SELECT name FROM pragma_database_list"
    }

    fn primary_key_query(&self, _schema: Option<&str>, table: &str) -> String {
        format!(
            "SELECT name FROM pragma_table_info({}) WHERE pk > 0 ORDER BY cid",
            self.string(table)
        )
    }

    fn clock_query(&self) -> Option<&'static str> {
        None
    }

    /// A plain BEGIN takes the write lock later, and then fails without waiting if another writer
    /// has it.
    fn begin_writing(&self) -> &'static str {
        "BEGIN IMMEDIATE"
    }

    fn comparable(&self, expression: &str, kind: Kind) -> String {
        match kind {
            Kind::Date | Kind::Timestamp => in_one_spelling(expression),
            Kind::Decimal(..) | Kind::Number => format!("CAST({expression} AS NUMERIC)"),
            _ => expression.to_string(),
        }
    }

    /// A decimal may be stored as text.
    fn orders_as_we_do(&self, kind: Kind) -> bool {
        !matches!(kind, Kind::Text | Kind::Decimal(..) | Kind::Number)
    }
}

/// A time is stored as text, in many spellings. This gives the one with six digits after the
/// second.
fn in_one_spelling(time: &str) -> String {
    // strftime rounds to milliseconds, so a time that has more digits is only padded.
    let has_micros =
        format!("{time} GLOB '*:??.[0-9][0-9][0-9][0-9]*' AND {time} NOT GLOB '*.*[-+Z]*'");
    let padded = format!("substr(replace({time}, 'T', ' ') || '00', 1, 26)");
    format!("iif({has_micros}, {padded}, strftime('%Y-%m-%d %H:%M:%f000', {time}))")
}
