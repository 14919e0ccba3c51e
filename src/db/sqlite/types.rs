//! SQLite's types and values, to and from ours.

use rusqlite::types::{Assign, ToSql, ValueRef};

use crate::value::{Cell, Column, Kind, Style, jdbc};

/// What survives in a column of NUMERIC affinity, which stores a fraction as a double.
const EXACT_DIGITS: u32 = 15;

/// `None` where the declaration leaves the type to the values. The order follows SQLite's affinity
/// rules.
pub fn declared_column(name: &str, declared: &str) -> Option<Column> {
    let declared = declared.to_uppercase();
    let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    let sizes: Vec<u32> = declared
        .split(['(', ',', ')'])
        .skip(1)
        .filter_map(|size| size.trim().parse().ok())
        .collect();
    let column = |kind| Column::new(name, kind);
    let sized = |kind| Column {
        size: sizes.first().copied(),
        ..column(kind)
    };
    if has(&["DECIMAL", "NUMERIC", "NUMBER"]) {
        let kind = match sizes[..] {
            [] => Kind::Number,
            [precision] => Kind::decimal(precision.into(), 0),
            [precision, scale, ..] => Kind::decimal(precision.into(), scale.into()),
        };
        let is_stored_as_text = has(&["TEXT", "CHAR"]);
        return Some(Column {
            size: (!is_stored_as_text).then_some(EXACT_DIGITS),
            ..column(kind)
        });
    }
    // These two contain INT, but are not integers.
    if has(&["POINT", "INTERVAL"]) {
        return None;
    }
    let rules: [(&[&str], Column); 10] = [
        (&["INT"], column(Kind::Long)),
        (&["CLOB"], column(Kind::Text).with_jdbc(jdbc::CLOB)),
        (&["CHAR", "TEXT"], sized(Kind::Text)),
        (&["BLOB"], column(Kind::Bytes).with_jdbc(jdbc::BLOB)),
        (&["BINARY", "BYTEA"], column(Kind::Bytes)),
        (&["REAL", "FLOA", "DOUB"], column(Kind::Double)),
        (&["BOOL"], column(Kind::Bool)),
        (&["TIMESTAMP", "DATETIME"], sized(Kind::Timestamp)),
        (&["DATE"], column(Kind::Date)),
        (&["TIME"], sized(Kind::Time)),
    ];
    rules
        .into_iter()
        .find(|(words, _)| has(words))
        .map(|(_, column)| column)
}

/// The kind that can hold values of all these storage classes, as `typeof` names them.
pub fn widest_kind(classes: &str) -> Kind {
    let widest_first = [
        ("blob", Kind::Bytes),
        ("text", Kind::Text),
        ("real", Kind::Double),
        ("integer", Kind::Long),
    ];
    widest_first
        .into_iter()
        .find(|(class, _)| classes.contains(class))
        .map_or(Kind::Text, |(_, kind)| kind)
}

/// rusqlite's errors repeat themselves as their own cause.
pub fn readable_error(error: rusqlite::Error) -> anyhow::Error {
    anyhow::anyhow!("{error}")
}

/// Text that is not UTF-8 comes as bytes.
pub fn sqlite_cell(value: ValueRef<'_>) -> Cell<'_> {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(value) => Cell::Int(value),
        ValueRef::Real(value) => Cell::Double(value),
        ValueRef::Text(bytes) => std::str::from_utf8(bytes).map_or(Cell::Bytes(bytes), Cell::Text),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes),
    }
}

impl ToSql for Cell<'_> {
    #[inline]
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match *self {
            Cell::Null => ValueRef::Null.to_sql(to),
            Cell::Bool(value) => value.to_sql(to),
            Cell::Int(value) => value.to_sql(to),
            Cell::Double(value) => value.to_sql(to),
            Cell::Float(value) => self
                .to_string()
                .parse()
                .unwrap_or(f64::from(value))
                .to_sql(to),
            Cell::Text(text) | Cell::Number(text) | Cell::Json(text) => text.to_sql(to),
            Cell::Bytes(bytes) => bytes.to_sql(to),
            Cell::Decimal(..) | Cell::Date(_) | Cell::Time(_) | Cell::Timestamp(_) => {
                self.text(Style::Plain).to_sql(to)
            }
        }
    }
}
