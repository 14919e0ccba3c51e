//! Writes batches to a table: many rows a statement, a row at a time by key, or through `COPY`.

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use crate::base::log::Log;
use crate::base::{limits, words};
use crate::db::{Connection, Dialect};
use crate::value::{Cell, Column, View};

#[derive(Default)]
pub struct Exported {
    pub rows: u64,
    /// Each is one round trip to the database.
    pub statements: u64,
    /// Rows whose update key matched nothing, and the first of them.
    pub(super) unmatched: u64,
    pub(super) first_unmatched: Option<String>,
}

pub enum Mode {
    Insert {
        rows_per_statement: usize,
    },
    /// Sqoop leaves `allowinsert` to MySQL's unique keys. We insert what no UPDATE matched, on any
    /// database.
    Update {
        keys: Vec<usize>,
        inserts: bool,
    },
    Copy,
}

pub struct Loader<'a> {
    dialect: &'static dyn Dialect,
    table: &'a str,
    columns: &'a [Column],
    mode: Mode,
    pub done: Exported,
}

impl<'a> Loader<'a> {
    pub fn new(
        dialect: &'static dyn Dialect,
        table: &'a str,
        columns: &'a [Column],
        mode: Mode,
    ) -> Self {
        Self {
            dialect,
            table,
            columns,
            mode,
            done: Exported::default(),
        }
    }

    pub fn load(
        &mut self,
        db: &mut dyn Connection,
        batches: impl Iterator<Item = Result<RecordBatch>>,
        log: &Log,
    ) -> Result<()> {
        let progress = log.counter("rows");
        let mut batches = batches.inspect(|batch| {
            progress.inc(batch.as_ref().map_or(0, |batch| batch.num_rows() as u64))
        });
        match &self.mode {
            Mode::Copy => {
                self.done.rows += db.copy_in(self.table, self.columns, &mut batches)?;
                self.done.statements += 1;
                Ok(())
            }
            Mode::Insert { rows_per_statement } => self.insert(
                db,
                (*rows_per_statement).min(self.dialect.most_placeholders() / self.columns.len()),
                &mut batches,
            ),
            Mode::Update { keys, inserts } => {
                self.update(db, &keys.clone(), *inserts, &mut batches)
            }
        }
    }

    fn insert_statement(&self, rows: usize) -> String {
        let width = self.columns.len();
        let row = |row: usize| {
            format!(
                "({})",
                words::join(
                    (0..width).map(|column| self.dialect.placeholder(row * width + column)),
                    ", "
                )
            )
        };
        format!(
            "INSERT INTO {} ({}) VALUES {}",
            self.table,
            self.dialect.quote_all(self.columns),
            words::join((0..rows).map(row), ", ")
        )
    }

    fn insert(
        &mut self,
        db: &mut dyn Connection,
        step: usize,
        batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    ) -> Result<()> {
        let full = self.insert_statement(step);
        let mut pending: Option<RecordBatch> = None;
        loop {
            // Rows left over from one batch or file join the next, so that statements stay full.
            let next = batches.next().transpose()?;
            let parts: Vec<_> = pending.take().into_iter().chain(next.clone()).collect();
            let Some(first) = parts.first() else {
                return Ok(());
            };
            let batch = arrow::compute::concat_batches(first.schema_ref(), &parts)?;
            let views = View::all(&batch)?;
            let rows = batch.num_rows();
            let can_wait = next.is_some()
                && (rows >= step || batch.get_array_memory_size() < limits::BATCH_BYTES);
            let end = if can_wait { rows - rows % step } else { rows };
            for start in (0..end).step_by(step) {
                let count = step.min(end - start);
                let cells: Vec<Cell> = (start..start + count)
                    .flat_map(|row| views.iter().map(move |view| view.get(row)))
                    .collect();
                let written = if count == step {
                    db.execute_with(&full, &cells)
                } else {
                    db.execute_with(&self.insert_statement(count), &cells)
                };
                let first = self.done.rows + 1;
                written.with_context(|| {
                    if count == 1 {
                        format!("row {first}")
                    } else {
                        format!("one of rows {first} to {}", first + count as u64 - 1)
                    }
                })?;
                self.done.rows += count as u64;
                self.done.statements += 1;
            }
            pending = (end < rows).then(|| batch.slice(end, rows - end));
        }
    }

    fn update(
        &mut self,
        db: &mut dyn Connection,
        keys: &[usize],
        inserts: bool,
        batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    ) -> Result<()> {
        let mut order: Vec<usize> = (0..self.columns.len())
            .filter(|index| !keys.contains(index))
            .collect();
        if order.is_empty() {
            order.push(keys[0]);
        }
        let changed = order.len();
        order.extend(keys);
        let equations: Vec<_> = order
            .iter()
            .enumerate()
            .map(|(place, index)| {
                format!(
                    "{} = {}",
                    self.dialect.quote(&self.columns[*index].name),
                    self.dialect.placeholder(place)
                )
            })
            .collect();
        let update = format!(
            "UPDATE {} SET {} WHERE {}",
            self.table,
            equations[..changed].join(", "),
            equations[changed..].join(" AND ")
        );
        let insert = self.insert_statement(1);
        for batch in batches {
            let batch = batch?;
            let views = View::all(&batch)?;
            for row in 0..batch.num_rows() {
                let number = self.done.rows + self.done.unmatched + 1;
                let mut write = |statement: &str, cells: Vec<Cell>| {
                    self.done.statements += 1;
                    db.execute_with(statement, &cells)
                        .with_context(|| format!("row {number}"))
                };
                let mut matched = write(
                    &update,
                    order.iter().map(|index| views[*index].get(row)).collect(),
                )?;
                if matched == 0 && inserts {
                    matched = write(&insert, views.iter().map(|view| view.get(row)).collect())?;
                }
                if matched > 0 {
                    self.done.rows += 1;
                    continue;
                }
                self.done.unmatched += 1;
                let key = || {
                    words::join(
                        keys.iter().map(|index| {
                            format!("{} = {}", self.columns[*index].name, views[*index].get(row))
                        }),
                        " and ",
                    )
                };
                self.done.first_unmatched.get_or_insert_with(key);
            }
        }
        Ok(())
    }
}
