//! A dataset as a SQLite virtual table: its columns, and the plans by which it can be read.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::sync::Arc;

use anyhow::Result;
use rusqlite::ffi;
use rusqlite::vtab::{
    CreateVTab, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabKind,
};

use super::cursor::Cursor;
use super::plan::{Plan, Shared};
use crate::base::parallel;
use crate::format::Operator;

// Nothing in it is left half-changed by a panic: the counters are atomic, and the rest is only
// read.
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
            Self {
                base: ffi::sqlite3_vtab::default(),
                shared,
                index,
            },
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
        let mut used = Vec::new();
        let mut key = None;
        for (number, constraint) in info
            .constraints()
            .enumerate()
            .filter(|(_, constraint)| constraint.is_usable())
        {
            let operator = match constraint.operator() {
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ => Operator::Equal,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LT => Operator::Less,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LE => Operator::AtMost,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GT => Operator::Greater,
                IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GE => Operator::AtLeast,
                _ => continue,
            };
            let Ok(column) = usize::try_from(constraint.column()) else {
                continue;
            };
            let is_partition = files
                .dataset
                .partition_keys
                .contains(&files.columns[column].name);
            let is_constant = info.rhs_value(number)?.is_some();
            let is_list = info.is_in_constraint(number)?;
            if info.collation(number)? != "BINARY"
                || (is_constant && !is_partition && self.shared.needs_row_ids)
            {
                continue;
            } else if is_constant || (is_partition && (is_list || operator != Operator::Equal)) {
                plan.filters.push((column, operator));
                used.push(number);
            } else if operator == Operator::Equal && !is_list && key.is_none() {
                key = Some(number);
                plan.key = Some(column);
            }
        }
        for (place, number) in used.iter().chain(&key).enumerate() {
            info.constraint_usage(*number)
                .set_argv_index(place as c_int + 1);
        }
        // Every scan costs the same, so that of two joined tables the smaller is the one held in
        // memory.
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
