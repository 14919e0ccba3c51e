//! One open connection to a database: the trait that each database implements, and the questions
//! built on it.

use anyhow::Result;
use arrow::array::RecordBatch;

use super::dialect::Dialect;
use crate::base::words;
use crate::format::text;
use crate::value::{Cell, Column, schema_of};

pub type BatchSink<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<()>;
pub type RowSink<'a> = &'a mut dyn FnMut(Vec<Option<String>>) -> Result<()>;
pub type LineSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;
pub type BatchSource<'a> = &'a mut dyn Iterator<Item = Result<RecordBatch>>;

pub trait Connection: Send {
    fn dialect(&self) -> &'static dyn Dialect;

    /// The columns that a query would give.
    fn describe(&mut self, query: &str) -> Result<Vec<Column>>;

    /// Streams a query's rows. `columns` are as described, except that any may be asked for as
    /// text.
    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()>;

    /// Runs any statement. Its rows go to the sink as the server spells them. Gives the number of
    /// rows that it changed.
    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64>;

    /// Runs a statement with placeholders, and gives the number of rows that it matched.
    fn execute_with(&mut self, statement: &str, values: &[Cell]) -> Result<u64>;

    /// Refuses a table that could not undo a failed export.
    fn check_can_roll_back(&mut self, _schema: Option<&str>, _table: &str) -> Result<()> {
        Ok(())
    }

    /// Has the server write these columns as CSV, and gives the number of rows. `from` is what
    /// follows FROM.
    fn copy_out(
        &mut self,
        _columns: &[Column],
        _from: &str,
        _csv: &text::Dialect,
        _sink: LineSink,
    ) -> Result<u64> {
        refuse!(Unsupported, "this database has no COPY command")
    }

    /// Loads batches of these columns by the server's bulk path, and gives the number of rows.
    fn copy_in(&mut self, _table: &str, _columns: &[Column], _batches: BatchSource) -> Result<u64> {
        refuse!(Unsupported, "this database has no COPY command")
    }

    /// Whether `copy_in` would do to this table just what INSERT would.
    fn copies_as_it_inserts(&mut self, _table: &str) -> Result<bool> {
        Ok(false)
    }

    fn execute(&mut self, statement: &str) -> Result<u64> {
        self.run(statement, &mut |_| Ok(()))
    }

    /// The first column of a query, as text. NULLs are left out.
    fn strings(&mut self, query: &str) -> Result<Vec<String>> {
        let mut strings = Vec::new();
        self.run(query, &mut |row| {
            if let Some(Some(first)) = row.into_iter().next() {
                strings.push(first);
            }
            Ok(())
        })?;
        Ok(strings)
    }

    /// `from` is what follows FROM.
    fn count(&mut self, from: &str) -> Result<u64> {
        Ok(self
            .strings(&format!("SELECT COUNT(*) FROM {from}"))?
            .concat()
            .parse()?)
    }

    /// A small result, whole.
    fn fetch(&mut self, query: &str, columns: &[Column]) -> Result<RecordBatch> {
        let mut batches = Vec::new();
        self.scan(query, columns, &mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
        Ok(arrow::compute::concat_batches(
            &schema_of(columns),
            &batches,
        )?)
    }

    fn databases(&mut self) -> Result<Vec<String>> {
        self.strings(self.dialect().databases_query())
    }

    fn tables(&mut self, schema: Option<&str>) -> Result<Vec<String>> {
        let mut tables = self.strings(&self.dialect().tables_query(schema))?;
        tables.sort();
        Ok(tables)
    }

    fn primary_key(&mut self, schema: Option<&str>, table: &str) -> Result<Vec<String>> {
        self.strings(&self.dialect().primary_key_query(schema, table))
    }

    /// A table's columns, or an error that lists the tables there are.
    fn columns(&mut self, schema: Option<&str>, table: &str) -> Result<Vec<Column>> {
        let tables = self.tables(schema)?;
        match self.describe(&format!(
            "SELECT * FROM {}",
            self.dialect().table(schema, table)
        )) {
            Err(_) if tables.is_empty() => {
                refuse!(
                    Missing,
                    "there is no table {table}, nor any other. Check the database's name in \
                     --connect"
                )
            }
            Err(_) if !tables.iter().any(|known| known == table) => refuse!(
                Missing,
                "there is no table {table}.{} The tables are {}",
                words::did_you_mean(table, &tables),
                words::one_line(&tables.join(", "), 400)
            ),
            described => described,
        }
    }
}
