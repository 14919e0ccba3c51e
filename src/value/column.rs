//! A table's columns, and how one is found by its name.

use std::sync::Arc;

use anyhow::Result;
use arrow::datatypes::{Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use super::flatten::flat_field;
use super::jdbc;
use super::kind::Kind;
use crate::base::words;

/// A column of a table, as its database declares it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub jdbc: i32,
    /// Digits after the second, for a time or timestamp; characters, for text; digits kept exactly,
    /// for a decimal in SQLite. `None` if there is no such bound.
    pub size: Option<u32>,
}

impl Column {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.to_string(),
            kind,
            jdbc: kind.jdbc_code(),
            size: None,
        }
    }

    pub fn with_jdbc(self, jdbc: i32) -> Self {
        Self { jdbc, ..self }
    }

    pub fn is_large_object(&self) -> bool {
        matches!(self.jdbc, jdbc::BLOB | jdbc::CLOB | jdbc::LONGVARBINARY)
    }

    /// The columns that a schema has once it is flattened.
    pub fn all_of(schema: &Schema) -> Vec<Self> {
        let column = |field: &Field| {
            Self::new(
                field.name(),
                Kind::of(&flat_field(field)).unwrap_or(Kind::Text),
            )
        };
        schema.fields().iter().map(|field| column(field)).collect()
    }
}

pub fn schema_of(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(
        columns
            .iter()
            .map(|column| column.kind.field(&column.name))
            .collect::<Vec<_>>(),
    ))
}

pub fn names(schema: &Schema) -> Vec<&str> {
    schema
        .fields()
        .iter()
        .map(|field| field.name().as_str())
        .collect()
}

/// The position of a name: as typed if possible, else in any letter case.
pub fn position<S: AsRef<str>>(names: &[S], wanted: &str) -> Option<usize> {
    let exact = names.iter().position(|name| name.as_ref() == wanted);
    exact.or_else(|| {
        names
            .iter()
            .position(|name| name.as_ref().to_lowercase() == wanted.to_lowercase())
    })
}

/// Like [`position`], with an error that lists the columns. `option` is where the user named it.
pub fn find<S: AsRef<str>>(names: &[S], wanted: &str, option: &str) -> Result<usize> {
    match position(names, wanted.trim()) {
        Some(index) => Ok(index),
        None => refuse!(
            Usage,
            "{option}: there is no column {}.{} The columns are {}",
            words::excerpt(wanted),
            words::did_you_mean(wanted, names),
            words::join(names.iter().map(AsRef::as_ref), ", ")
        ),
    }
}

impl AsRef<str> for Column {
    fn as_ref(&self) -> &str {
        &self.name
    }
}
