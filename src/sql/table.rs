//! A dataset as a SQLite virtual table: its columns, and the plans by which it can be read.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use rusqlite::ffi;
use rusqlite::vtab::{CreateVTab, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabKind};
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use crate::value::Column;
use crate::value::Kind;
use crate::db::Engine;
use crate::format::Dataset;
use crate::format::Meter;
use crate::format::Operator;
use crate::base::disk;
use crate::base::parallel;
use crate::base::words;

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
    bytes: u64,
    pub long_columns: Vec<usize>,
}

impl Files {
    pub fn new(schema: &str, name: &str, dataset: Dataset) -> Result<Self> {
        let names: Vec<_> =
            crate::value::names(&dataset.schema).iter().map(|name| name.to_lowercase()).collect();
        if let Some((_, twice)) =
            names.iter().enumerate().find(|(index, name)| names[..*index].contains(name))
        {
            anyhow::bail!(
                "{name} has two columns named {twice} but for letter case, which SQL cannot tell apart. Keep one with convert --columns"
            );
        }
        let bytes = dataset.parts.iter().map(|part| disk::size(&part.place.path)).sum::<Result<_>>()?;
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
        self.dataset.parts.iter().any(|part| part.place.path == file.path)
    }

    pub fn may_outgrow_doubles(&self) -> bool {
        self.columns.iter().any(|column| matches!(column.kind, Kind::Number | Kind::Decimal(16.., _)))
    }

    fn declaration(&self) -> String {
        let declare = |(index, column): (usize, &Column)| {
            let kind = match column.kind {
                _ if self.long_columns.contains(&index) => format!("{LONG_DECIMAL} COLLATE decimal"),
                Kind::Date | Kind::Time | Kind::Timestamp => "TEXT".into(),
                Kind::Bytes => "BLOB".into(),
                kind => kind.sql_name(),
            };
            format!("{} {kind}", Engine::Sqlite.quote(&column.name))
        };
        format!("CREATE TABLE x({})", words::join(self.columns.iter().enumerate().map(declare), ", "))
    }
}

#[derive(Default)]
pub struct Shared {
    pub tables: Vec<Files>,
    pub meter: Meter,
    /// SQLite tells rows apart by id under OR and outer joins, and skipping a row group would renumber them.
    pub needs_row_ids: bool,
    /// The cause behind the bare failure that passes through SQLite.
    pub error: Mutex<Option<anyhow::Error>>,
}

// Nothing in it is left half-changed by a panic: the counters are atomic, and the rest is only read.
impl std::panic::RefUnwindSafe for Shared {}

impl Shared {
    pub fn through_sqlite<T>(&self, result: Result<T>) -> rusqlite::Result<T> {
        result.map_err(|error| {
            *parallel::lock(&self.error) = Some(error);
            rusqlite::Error::ModuleError("a table could not be read".into())
        })
    }
}

pub fn register(db: &rusqlite::Connection, shared: &Arc<Shared>) -> rusqlite::Result<()> {
    const MODULE: Module<FilesTable> = Module::read_only_module();
    db.create_module(c"files", &MODULE, Some(shared.clone()))
}

#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    pub columns: Vec<usize>,
    /// The values of these come to the cursor in order, and then that of the key.
    pub filters: Vec<(usize, Operator)>,
    pub key: Option<usize>,
}

#[repr(C)]
struct FilesTable {
    base: ffi::sqlite3_vtab,
    shared: Arc<Shared>,
    index: usize,
}

// SAFETY: `base` is SQLite's own bookkeeping, used only by the connection that owns the table.
unsafe impl Send for FilesTable {}

// SAFETY: the struct is repr(C) and starts with the `sqlite3_vtab`.
unsafe impl VTab for FilesTable {
    type Aux = Arc<Shared>;
    type Cursor<'a> = Cursor;

    fn connect(
        _: &mut VTabConnection,
        shared: Option<&Arc<Shared>>,
        _: &str,
        _: &str,
        _: &str,
        args: &[&str],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let index = args.first().and_then(|index| index.parse::<usize>().ok());
        let (shared, index) = shared
            .cloned()
            .zip(index)
            .filter(|(shared, index)| *index < shared.tables.len())
            .ok_or(rusqlite::Error::InvalidQuery)?;
        Ok((
            CString::new(shared.tables[index].declaration())?.into(),
            Self { base: ffi::sqlite3_vtab::default(), shared, index },
        ))
    }

    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        let files = &self.shared.tables[self.index];
        // The last bit stands for all columns from the 64th on.
        let mut plan = Plan {
            columns: (0..files.columns.len())
                .filter(|index| info.col_used() >> index.min(&63) & 1 == 1)
                .collect(),
            ..Plan::default()
        };
        let (mut used, mut key) = (Vec::new(), None);
        for (number, constraint) in
            info.constraints().enumerate().filter(|(_, constraint)| constraint.is_usable())
        {
            let operator = match constraint.operator() {
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ => Operator::Equal,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LT => Operator::Less,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LE => Operator::AtMost,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GT => Operator::Greater,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GE => Operator::AtLeast,
                _ => continue,
            };
            let Ok(column) = usize::try_from(constraint.column()) else { continue };
            let is_partition = files.dataset.partition_keys.contains(&files.columns[column].name);
            let (is_constant, is_list) = (info.rhs_value(number)?.is_some(), info.is_in_constraint(number)?);
            if info.collation(number)? != "BINARY"
                || (is_constant && !is_partition && self.shared.needs_row_ids)
            {
                continue;
            } else if is_constant || (is_partition && (is_list || operator != Operator::Equal)) {
                plan.filters.push((column, operator));
                used.push(number);
            } else if operator == Operator::Equal && !is_list && key.is_none() {
                (key, plan.key) = (Some(number), Some(column));
            }
        }
        for (place, number) in used.iter().chain(&key).enumerate() {
            info.constraint_usage(*number).set_argv_index(place as c_int + 1);
        }
        // Every scan costs the same, so that of two joined tables the smaller is the one held in memory.
        info.set_estimated_cost(if key.is_some() {
            (files.bytes as f64 + 2.0).log2().powi(2)
        } else {
            1e6 / (used.len() + 1).pow(3) as f64
        });
        info.set_estimated_rows(if key.is_some() { 1 } else { 100_000 });
        info.set_idx_str(&serde_json::to_string(&plan).unwrap_or_default())?;
        Ok(true)
    }

    fn open(&self) -> rusqlite::Result<Cursor> {
        Ok(Cursor::new(self.shared.clone(), self.index))
    }
}

impl CreateVTab for FilesTable {
    const KIND: VTabKind = VTabKind::Default;
}
