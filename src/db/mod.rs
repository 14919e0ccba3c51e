//! Databases behind one trait: SQLite, PostgreSQL and MySQL, addressed by JDBC URL.
//!
//! A scan gives Arrow batches of exactly the values stored. Sqoop's mappers each read whatever is committed
//! when they start; ours share one snapshot wherever the database can give one.

mod address;
mod dialect;
mod mysql;
mod postgres;
pub mod sample;
mod sqlite;
mod tls;

pub use address::{Address, Unreachable, split_password};
use anyhow::{Result, bail};
use arrow::array::RecordBatch;
pub use dialect::Engine;
pub use sqlite::sqlite_cell;

use crate::value::BatchBuilder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::schema_of;

pub type BatchSink<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<()>;
pub type RowSink<'a> = &'a mut dyn FnMut(Vec<Option<String>>) -> Result<()>;

pub trait Database: Send {
    /// The columns that a query would give.
    fn describe(&mut self, query: &str) -> Result<Vec<Column>>;

    /// Streams a query's rows. `columns` are as described, except that any may be asked for as text.
    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()>;

    /// Runs any statement, giving its rows as the server spells them, and the number of rows that it changed.
    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64>;

    /// Runs a statement with placeholders, and gives the number of rows that it matched.
    fn write(&mut self, statement: &str, values: &[Cell]) -> Result<u64>;

    /// Runs `COPY ... TO STDOUT`, and gives the rows that it sent.
    fn copy_out(&mut self, _statement: &str, _sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<u64> {
        bail!("only PostgreSQL has COPY")
    }

    /// Loads batches of these columns with `COPY ... FROM STDIN`, and gives the rows loaded.
    fn copy_in(
        &mut self,
        _table: &str,
        _columns: &[Column],
        _batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    ) -> Result<u64> {
        bail!("only PostgreSQL has COPY")
    }
}

impl dyn Database + '_ {
    pub fn execute(&mut self, statement: &str) -> Result<u64> {
        self.run(statement, &mut |_| Ok(()))
    }

    /// The first column of a query, as text.
    pub fn strings(&mut self, query: &str) -> Result<Vec<String>> {
        let mut strings = Vec::new();
        self.run(query, &mut |row| {
            strings.extend(row.into_iter().next().flatten());
            Ok(())
        })?;
        Ok(strings)
    }

    /// `from` is what follows FROM.
    pub fn count(&mut self, from: &str) -> Result<u64> {
        Ok(self.strings(&format!("SELECT COUNT(*) FROM {from}"))?.concat().parse()?)
    }

    /// A small result, whole.
    pub fn fetch(&mut self, query: &str, columns: &[Column]) -> Result<RecordBatch> {
        let mut batches = Vec::new();
        self.scan(query, columns, &mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
        Ok(arrow::compute::concat_batches(&schema_of(columns), &batches)?)
    }
}

/// Gathers a scan's rows into batches, and says which row a bad value is in.
struct Collector<'a> {
    batch: BatchBuilder,
    columns: &'a [Column],
    sink: BatchSink<'a>,
}

impl<'a> Collector<'a> {
    fn new(columns: &'a [Column], sink: BatchSink<'a>) -> Self {
        Self { batch: BatchBuilder::new(columns), columns, sink }
    }

    #[inline(always)]
    fn row(&mut self, mut push: impl FnMut(usize, &mut crate::value::Builder) -> Result<()>) -> Result<()> {
        for (index, builder) in self.batch.columns.iter_mut().enumerate() {
            if let Err(error) = push(index, builder) {
                bail!(
                    "{}: {error}. Repair it, or keep it as it is with --map-column-java {}=String",
                    self.batch.locate(index),
                    self.columns[index].name
                );
            }
        }
        if self.batch.end_row() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() { Ok(()) } else { (self.sink)(self.batch.finish()?) }
    }
}

/// `c0, c1, ...`: names that are safe whatever a query calls its columns.
fn numbered_columns(count: usize) -> String {
    crate::base::words::join((0..count).map(|index| format!("c{index}")), ", ")
}
