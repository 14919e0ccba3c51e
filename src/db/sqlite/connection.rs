//! A connection to a SQLite file.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::OpenFlags;
use rusqlite::fallible_iterator::FallibleIterator;

use super::dialect::SqliteDialect;
use super::scan;
use super::types::{declared_column, readable_error, sqlite_cell, widest_kind};
use crate::base::words;
use crate::db::collector::Collector;
use crate::db::connection::{BatchSink, Connection, RowSink};
use crate::db::dialect::{Dialect, numbered_columns};
use crate::value::{Cell, Column};

pub struct SqliteConnection(rusqlite::Connection);

impl SqliteConnection {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = rusqlite::Connection::open_with_flags(path, flags)?;
            connection.busy_timeout(Duration::from_secs(60))?;
            connection.query_row("SELECT COUNT(*) FROM sqlite_schema", [], |_| Ok(()))?;
            Ok(Self(connection))
        };
        open()
            .map_err(readable_error)
            .with_context(|| format!("cannot open the database {}", path.display()))
    }

    /// The storage classes that occur in one column of a query's result. It is empty if that cannot
    /// be found out.
    fn classes_in(&self, query: &str, width: usize, index: usize) -> String {
        let survey = format!(
            "WITH surveyed({}) AS ({query}\n\
             ) SELECT group_concat(DISTINCT typeof(c{index})) FROM surveyed",
            numbered_columns(width)
        );
        self.0
            .query_row(&survey, [], |row| row.get(0))
            .unwrap_or_default()
    }
}

impl Connection for SqliteConnection {
    fn dialect(&self) -> &'static dyn Dialect {
        &SqliteDialect
    }

    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        let statement = self.0.prepare(query).map_err(readable_error)?;
        let width = statement.column_count();
        let describe = |(index, column): (usize, rusqlite::Column)| {
            declared_column(column.name(), column.decl_type().unwrap_or_default()).unwrap_or_else(
                || {
                    let classes = if statement.readonly() {
                        self.classes_in(query, width, index)
                    } else {
                        String::new()
                    };
                    Column::new(column.name(), widest_kind(&classes))
                },
            )
        };
        Ok(statement.columns().enumerate().map(describe).collect())
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let mut collector = Collector::new(columns, sink);
        scan::each_row(&self.0, query, columns.len(), &mut collector)?;
        collector.flush()
    }

    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64> {
        let mut statements = rusqlite::Batch::new(&self.0, statement);
        let mut changed = 0;
        while let Some(mut statement) = statements.next().map_err(readable_error)? {
            let width = statement.column_count();
            let changes_before = self.0.total_changes();
            let mut rows = statement.query([]).map_err(readable_error)?;
            while let Some(row) = rows.next().map_err(readable_error)? {
                let text = |index| match sqlite_cell(row.get_ref_unwrap(index)) {
                    Cell::Null => None,
                    cell => Some(cell.to_string()),
                };
                sink((0..width).map(text).collect())?;
            }
            // The running total counts what triggers did too.
            if self.0.total_changes() > changes_before {
                changed += self.0.changes();
            }
        }
        Ok(changed)
    }

    fn execute_with(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        let mut statement = self.0.prepare_cached(statement).map_err(readable_error)?;
        for (index, cell) in values.iter().enumerate() {
            require!(
                !matches!(cell, Cell::Double(value) if value.is_nan()),
                Misfit,
                "SQLite cannot hold {}: it would store NULL",
                words::excerpt("NaN")
            );
            statement.raw_bind_parameter(index + 1, cell)?;
        }
        Ok(statement.raw_execute().map_err(readable_error)? as u64)
    }
}
