//! A dataset as a SQLite virtual table.
//!
//! A plan is a scan, streamed a batch at a time, or for the inner side of a join a lookup: the columns are read
//! once and hashed on the join key. SQLite checks every condition again, so a plan may give too many rows.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_int};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use arrow::array::RecordBatch;
use rusqlite::ffi;
use rusqlite::vtab::{
    self, CreateVTab, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
    VTabKind,
};
use serde::{Deserialize, Serialize};

use super::decimal::as_sqlite_number;
use crate::column::{Cell, Column, Kind, View, flatten};
use crate::db::{Engine, sqlite_cell};
use crate::format::{Batches, Bound, Dataset, Filter, Meter, Operator, Scan};
use crate::{disk, sync, words};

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
    dataset: Arc<Dataset>,
    columns: Vec<Column>,
    bytes: u64,
    pub long_columns: Vec<usize>,
}

impl Files {
    pub fn new(schema: &str, name: &str, dataset: Dataset) -> Result<Self> {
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
    /// The cause behind the bare failure that passes through SQLite.
    pub error: Mutex<Option<anyhow::Error>>,
}

// Nothing in it is left half-changed by a panic: the counters are atomic, and the rest is only read.
impl std::panic::RefUnwindSafe for Shared {}

impl Shared {
    fn through_sqlite<T>(&self, result: Result<T>) -> rusqlite::Result<T> {
        result.map_err(|error| {
            *sync::lock(&self.error) = Some(error);
            rusqlite::Error::ModuleError("a table could not be read".into())
        })
    }
}

pub fn register(db: &rusqlite::Connection, shared: &Arc<Shared>) -> rusqlite::Result<()> {
    const MODULE: Module<FilesTable> = Module::read_only_module();
    db.create_module(c"files", &MODULE, Some(shared.clone()))
}

#[derive(Default, Serialize, Deserialize)]
struct Plan {
    columns: Vec<usize>,
    /// The values of these come to the cursor in order, and then that of the key.
    filters: Vec<(usize, Operator)>,
    key: Option<usize>,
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
            if info.collation(number)? != "BINARY" {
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
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            shared: self.shared.clone(),
            table: self.index,
            state: State::default(),
        })
    }
}

impl CreateVTab for FilesTable {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    shared: Arc<Shared>,
    table: usize,
    state: State,
}

#[derive(Default)]
struct State {
    plan: Plan,
    plan_text: String,
    filters: Vec<Filter>,
    /// Where each of the table's columns is in a batch.
    slots: Vec<usize>,
    stream: Option<Batches>,
    /// A scan's current batch, or all of a lookup's.
    batches: Vec<RecordBatch>,
    hashed: Option<HashMap<String, Vec<(u32, u32)>>>,
    /// The (batch, row) pairs to visit, and how many have been.
    rows: Vec<(u32, u32)>,
    visited: usize,
    number: i64,
}

/// Equal for any two values that SQLite might find equal, such as 1, 1.0 and '1'.
fn hash_key(cell: Cell) -> String {
    let text = if let Cell::Bool(truth) = cell { u8::from(truth).to_string() } else { cell.to_string() };
    text.trim().parse::<f64>().map_or(text, |number| (number + 0.0).to_string())
}

impl Cursor {
    fn start(&mut self, plan_text: &str, values: &[Cell]) -> Result<()> {
        let (files, state) = (&self.shared.tables[self.table], &mut self.state);
        if state.plan_text != plan_text {
            *state = State {
                plan: serde_json::from_str(plan_text)?,
                plan_text: plan_text.into(),
                number: state.number,
                ..State::default()
            };
            state.slots = (0..files.columns.len())
                .map(|index| state.plan.columns.binary_search(&index).unwrap_or(0))
                .collect();
        }
        let filter = |((index, operator), value): (&(usize, Operator), &Cell)| {
            let column = &files.columns[*index];
            let bound = match value {
                Cell::Text(text) if !column.kind.is_numeric() => Bound::Text(text.to_string()),
                _ => Bound::Number(value.exact()?),
            };
            Some(Filter { column: column.name.clone(), operator: *operator, bound })
        };
        let filters: Vec<_> = state.plan.filters.iter().zip(values).filter_map(filter).collect();
        if state.hashed.is_none() || state.filters != filters {
            let columns =
                Some(state.plan.columns.iter().map(|index| files.columns[*index].name.clone()).collect());
            state.stream = Some(files.dataset.read(&Scan {
                columns,
                filters: filters.clone(),
                meter: self.shared.meter.clone(),
            })?);
            (state.filters, state.hashed) = (filters, None);
        }
        (state.rows, state.visited) = (Vec::new(), 0);
        let Some((key, value)) = state.plan.key.zip(values.last()) else { return self.fill() };
        if let Some(stream) = state.stream.take() {
            state.batches = stream.map(|batch| flatten(&batch?)).collect::<Result<_>>()?;
            let hashed = state.hashed.insert(HashMap::new());
            for (number, batch) in state.batches.iter().enumerate() {
                let view = View::column(batch, state.slots[key])?;
                (0..batch.num_rows()).for_each(|row| {
                    hashed.entry(hash_key(view.get(row))).or_default().push((number as u32, row as u32))
                });
            }
        }
        state.rows = state
            .hashed
            .as_ref()
            .filter(|_| *value != Cell::Null)
            .and_then(|hashed| hashed.get(&hash_key(*value)))
            .cloned()
            .unwrap_or_default();
        Ok(())
    }

    /// Moves a scan on to its next batch, if this one is used up.
    fn fill(&mut self) -> Result<()> {
        let state = &mut self.state;
        while state.visited >= state.rows.len()
            && let Some(batch) = state.stream.as_mut().and_then(Iterator::next)
        {
            let batch = flatten(&batch?)?;
            (state.rows, state.visited) = ((0..batch.num_rows() as u32).map(|row| (0, row)).collect(), 0);
            state.batches = vec![batch];
        }
        Ok(())
    }
}

// SAFETY: the struct is repr(C) and starts with the `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, plan: Option<&CStr>, values: &Filters<'_>) -> rusqlite::Result<()> {
        let started = self.start(
            plan.and_then(|plan| plan.to_str().ok()).unwrap_or_default(),
            &values.iter().map(sqlite_cell).collect::<Vec<_>>(),
        );
        self.shared.through_sqlite(started)
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.state.visited += 1;
        self.state.number += 1;
        let filled = self.fill();
        self.shared.through_sqlite(filled)
    }

    fn eof(&self) -> bool {
        self.state.visited >= self.state.rows.len()
    }

    fn column(&self, context: &mut vtab::Context, index: c_int) -> rusqlite::Result<()> {
        let (files, index, (batch, row)) =
            (&self.shared.tables[self.table], index as usize, self.state.rows[self.state.visited]);
        match View::new(
            files.columns[index].kind,
            self.state.batches[batch as usize].column(self.state.slots[index]),
        )
        .get(row as usize)
        {
            cell if files.long_columns.contains(&index) => context.set_result(cell),
            Cell::Decimal(digits, scale @ 1..=15) if digits.unsigned_abs() < 10u128.pow(15) => {
                context.set_result(digits as f64 / 10i64.pow(scale as u32) as f64)
            }
            cell @ (Cell::Decimal(..) | Cell::Number(_)) => {
                let number = cell
                    .exact()
                    .filter(|number| number.is_integer() || number.normalized().digits() <= 15)
                    .and_then(|number| as_sqlite_number(&number));
                let number = match number {
                    Some(rusqlite::types::Value::Integer(whole))
                        if whole.unsigned_abs() < 1 << 53 && !matches!(cell, Cell::Decimal(_, 0)) =>
                    {
                        Some((whole as f64).into())
                    }
                    Some(rusqlite::types::Value::Real(large)) if large.abs() >= 1e15 => None,
                    other => other,
                };
                context.set_result(self.shared.through_sqlite(
                    number.ok_or(TooLong { table: files.name.clone(), column: index }.into()),
                )?)
            }
            cell => context.set_result(cell),
        }
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        Ok(self.state.number)
    }
}
