//! What a virtual table and its cursor share: the files behind the table, and the plan by which
//! they are read.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::{disk, words};
use crate::db::{Dialect as _, SqliteDialect};
use crate::format::{Dataset, Meter, Operator};
use crate::value::{Column, Kind};

pub const LONG_DECIMAL: &str = "DECIMAL_TEXT";

/// A decimal that no double stands for was met in this column.
#[derive(Debug)]
pub struct TooLong {
    pub table: String,
    pub column: usize,
}

impl std::fmt::Display for TooLong {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} changed while it was read", self.table)
    }
}

impl std::error::Error for TooLong {}

#[derive(Clone)]
pub struct Files {
    pub schema: String,
    pub name: String,
    pub dataset: Arc<Dataset>,
    pub columns: Vec<Column>,
    pub bytes: u64,
    pub long_columns: Vec<usize>,
}

impl Files {
    pub fn new(schema: &str, name: &str, dataset: Dataset) -> Result<Self> {
        let names: Vec<_> = crate::value::names(&dataset.schema)
            .iter()
            .map(|name| name.to_lowercase())
            .collect();
        if let Some((_, twice)) = names
            .iter()
            .enumerate()
            .find(|(index, name)| names[..*index].contains(name))
        {
            refuse!(
                Ambiguous,
                "{name} has two columns named {twice} but for letter case, which SQL cannot tell \
                 apart. Keep one with convert --columns"
            );
        }
        let bytes = dataset
            .parts
            .iter()
            .map(|part| disk::size(&part.place.path))
            .sum::<Result<_>>()?;
        Ok(Self {
            schema: schema.into(),
            name: name.into(),
            columns: Column::all_of(&dataset.schema),
            dataset: Arc::new(dataset),
            bytes,
            long_columns: Vec::new(),
        })
    }

    pub fn reads(&self, file: &crate::home::Place) -> bool {
        self.dataset
            .parts
            .iter()
            .any(|part| part.place.path == file.path)
    }

    pub fn may_outgrow_doubles(&self) -> bool {
        self.columns
            .iter()
            .any(|column| matches!(column.kind, Kind::Number | Kind::Decimal(16.., _)))
    }

    pub fn declaration(&self) -> String {
        let declare = |(index, column): (usize, &Column)| {
            let kind = match column.kind {
                _ if self.long_columns.contains(&index) => {
                    format!("{LONG_DECIMAL} COLLATE decimal")
                }
                Kind::Date | Kind::Time | Kind::Timestamp => "TEXT".into(),
                Kind::Bytes => "BLOB".into(),
                kind => kind.sql_name(),
            };
            format!("{} {kind}", SqliteDialect.quote(&column.name))
        };
        format!(
            "CREATE TABLE x({})",
            words::join(self.columns.iter().enumerate().map(declare), ", ")
        )
    }
}

#[derive(Default)]
pub struct Shared {
    pub tables: Vec<Files>,
    pub meter: Meter,
    /// SQLite tells rows apart by id under OR and outer joins, and skipping a row group would
    /// renumber them.
    pub needs_row_ids: bool,
    /// The cause behind the bare failure that passes through SQLite.
    pub error: Mutex<Option<anyhow::Error>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    pub columns: Vec<usize>,
    /// The values of these come to the cursor in order, and then that of the key.
    pub filters: Vec<(usize, Operator)>,
    pub key: Option<usize>,
}
