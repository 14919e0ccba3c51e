//! The cursor of a virtual table: it hands SQLite the rows that a plan selects, one at a time.
//!
//! A plan is a scan, streamed a batch at a time, or for the inner side of a join a lookup: the
//! columns are read once and hashed on the join key. SQLite checks every condition again, so a plan
//! may give too many rows.

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use anyhow::Result;
use arrow::array::RecordBatch;
use rusqlite::ffi;
use rusqlite::vtab::{self, Filters, VTabCursor};

use super::decimal::for_sqlite;
use super::lookup::{Lookup, Spot};
use super::plan::{Plan, Shared, TooLong};
use crate::db::sqlite_cell;
use crate::format::{Bound, Filter, Operator, Scan};
use crate::value::{Cell, View, flatten};

/// Batches, each with the id of its first row.
type Numbered = Box<dyn Iterator<Item = Result<(i64, RecordBatch)>> + Send>;

#[repr(C)]
pub struct Cursor {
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
    stream: Option<Numbered>,
    /// A scan's current batch, or all of a lookup's.
    batches: Vec<(i64, RecordBatch)>,
    lookup: Option<Lookup>,
    /// The rows to visit, and how many have been.
    rows: Vec<Spot>,
    visited: usize,
}

impl Cursor {
    pub fn new(shared: Arc<Shared>, table: usize) -> Self {
        Self {
            base: ffi::sqlite3_vtab_cursor::default(),
            shared,
            table,
            state: State::default(),
        }
    }

    fn start(&mut self, plan_text: &str, values: &[Cell]) -> Result<()> {
        let files = &self.shared.tables[self.table];
        let state = &mut self.state;
        if state.plan_text != plan_text {
            *state = State {
                plan: serde_json::from_str(plan_text)?,
                plan_text: plan_text.into(),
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
            Some(Filter {
                column: column.name.clone(),
                operator: *operator,
                bound,
            })
        };
        let filters: Vec<_> = state
            .plan
            .filters
            .iter()
            .zip(values)
            .filter_map(filter)
            .collect();
        if state.lookup.is_none() || state.filters != filters {
            let columns = Some(
                state
                    .plan
                    .columns
                    .iter()
                    .map(|index| files.columns[*index].name.clone())
                    .collect(),
            );
            let scan = Scan {
                columns,
                filters: filters.clone(),
                meter: self.shared.meter.clone(),
            };
            let mut next_id = 0i64;
            // An id is the file's number and the row's within it, so it is the same under every
            // plan.
            state.stream = Some(Box::new(files.dataset.read_by_part(&scan)?.map(
                move |(part, batch)| {
                    let first_id = next_id.max((part as i64) << 40);
                    let batch = flatten(&batch?)?;
                    next_id = first_id + batch.num_rows() as i64;
                    Ok((first_id, batch))
                },
            )));
            state.filters = filters;
            state.lookup = None;
        }
        state.rows.clear();
        state.visited = 0;
        let Some((key, value)) = state.plan.key.zip(values.last()) else {
            return self.fill();
        };
        if let Some(stream) = state.stream.take() {
            state.batches = stream.collect::<Result<_>>()?;
        }
        let lookup = state
            .lookup
            .get_or_insert_with(|| Lookup::new(files.columns[key].kind, state.slots[key]));
        lookup.find(&state.batches, *value, &mut state.rows);
        Ok(())
    }

    /// Moves a scan on to its next batch, if this one is used up.
    fn fill(&mut self) -> Result<()> {
        let state = &mut self.state;
        while state.visited >= state.rows.len()
            && let Some(batch) = state.stream.as_mut().and_then(Iterator::next)
        {
            let (first_id, batch) = batch?;
            state.rows = (0..batch.num_rows() as u32).map(|row| (0, row)).collect();
            state.visited = 0;
            state.batches = vec![(first_id, batch)];
        }
        Ok(())
    }
}

// SAFETY: the struct is repr(C) and starts with the `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor {
    fn filter(
        &mut self,
        _: c_int,
        plan: Option<&CStr>,
        values: &Filters<'_>,
    ) -> rusqlite::Result<()> {
        let started = self.start(
            plan.and_then(|plan| plan.to_str().ok()).unwrap_or_default(),
            &values.iter().map(sqlite_cell).collect::<Vec<_>>(),
        );
        self.shared.through_sqlite(started)
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.state.visited += 1;
        let filled = self.fill();
        self.shared.through_sqlite(filled)
    }

    fn eof(&self) -> bool {
        self.state.visited >= self.state.rows.len()
    }

    fn column(&self, context: &mut vtab::Context, index: c_int) -> rusqlite::Result<()> {
        let files = &self.shared.tables[self.table];
        let index = index as usize;
        let (batch, row) = self.state.rows[self.state.visited];
        match View::new(
            files.columns[index].kind,
            self.state.batches[batch as usize]
                .1
                .column(self.state.slots[index]),
        )
        .get(row as usize)
        {
            cell if files.long_columns.contains(&index) => context.set_result(cell),
            cell @ (Cell::Decimal(..) | Cell::Number(_)) => {
                let number = for_sqlite(cell).ok_or_else(|| {
                    TooLong {
                        table: files.name.clone(),
                        column: index,
                    }
                    .into()
                });
                context.set_result(self.shared.through_sqlite(number)?)
            }
            cell => context.set_result(cell),
        }
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        let (batch, row) = self.state.rows[self.state.visited];
        Ok(self.state.batches[batch as usize].0 + i64::from(row))
    }
}
