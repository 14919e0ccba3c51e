//! SQLite. Its columns only suggest a type, so each value is converted to the declared type exactly, or
//! refused by row and column. INTEGER is a long and REAL a double.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, OpenFlags, ffi};

use super::{BatchSink, Collector, Database, RowSink, numbered_columns};
use crate::value::Builder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::Style;
use crate::value::jdbc;
use crate::base::words;

/// What survives in a column of NUMERIC affinity, which stores a fraction as a double.
const EXACT_DIGITS: u32 = 15;

pub struct Sqlite(Connection);

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let connection = Connection::open_with_flags(
                path,
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            connection.busy_timeout(Duration::from_secs(60))?;
            connection.query_row("SELECT COUNT(*) FROM sqlite_schema", [], |_| Ok(()))?;
            Ok(Self(connection))
        };
        open().map_err(plain).with_context(|| format!("cannot open the database {}", path.display()))
    }
}

/// rusqlite's errors repeat themselves as their own cause.
fn plain(error: rusqlite::Error) -> anyhow::Error {
    anyhow::anyhow!("{error}")
}

/// `None` where the declaration leaves the type to the values. The order follows SQLite's affinity rules.
fn declared_column(name: &str, declared: &str) -> Option<Column> {
    let declared = declared.to_uppercase();
    let has = |words: &[&str]| words.iter().any(|word| declared.contains(word));
    let sizes: Vec<u32> =
        declared.split(['(', ',', ')']).skip(1).filter_map(|size| size.trim().parse().ok()).collect();
    let sized = |kind| Column { size: sizes.first().copied(), ..Column::new(name, kind) };
    Some(match () {
        _ if has(&["DECIMAL", "NUMERIC", "NUMBER"]) => {
            let kind = sizes.first().map_or(Kind::Number, |precision| {
                Kind::decimal((*precision).into(), sizes.get(1).copied().unwrap_or(0).into())
            });
            Column { size: (!has(&["TEXT", "CHAR"])).then_some(EXACT_DIGITS), ..Column::new(name, kind) }
        }
        _ if has(&["POINT", "INTERVAL"]) => return None,
        _ if has(&["INT"]) => Column::new(name, Kind::Long),
        _ if has(&["CLOB"]) => Column::new(name, Kind::Text).with_jdbc(jdbc::CLOB),
        _ if has(&["CHAR", "TEXT"]) => sized(Kind::Text),
        _ if has(&["BLOB"]) => Column::new(name, Kind::Bytes).with_jdbc(jdbc::BLOB),
        _ if has(&["BINARY", "BYTEA"]) => Column::new(name, Kind::Bytes),
        _ if has(&["REAL", "FLOA", "DOUB"]) => Column::new(name, Kind::Double),
        _ if has(&["BOOL"]) => Column::new(name, Kind::Bool),
        _ if has(&["TIMESTAMP", "DATETIME"]) => sized(Kind::Timestamp),
        _ if has(&["DATE"]) => Column::new(name, Kind::Date),
        _ if has(&["TIME"]) => sized(Kind::Time),
        _ => return None,
    })
}

/// Text that is not UTF-8 comes as bytes.
pub fn sqlite_cell(value: ValueRef<'_>) -> Cell<'_> {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(value) => Cell::Int(value),
        ValueRef::Real(value) => Cell::Double(value),
        ValueRef::Text(bytes) => std::str::from_utf8(bytes).map_or(Cell::Bytes(bytes), Cell::Text),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes),
    }
}

impl ToSql for Cell<'_> {
    #[inline]
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match *self {
            Cell::Null => ValueRef::Null.to_sql(to),
            Cell::Bool(value) => value.to_sql(to),
            Cell::Int(value) => value.to_sql(to),
            Cell::Double(value) => value.to_sql(to),
            Cell::Float(value) => self.to_string().parse().unwrap_or(f64::from(value)).to_sql(to),
            Cell::Text(text) | Cell::Number(text) | Cell::Json(text) => text.to_sql(to),
            Cell::Bytes(bytes) => bytes.to_sql(to),
            Cell::Decimal(..) | Cell::Date(_) | Cell::Time(_) | Cell::Timestamp(_) => {
                self.text(Style::Plain).to_sql(to)
            }
        }
    }
}

impl Database for Sqlite {
    fn describe(&mut self, query: &str) -> Result<Vec<Column>> {
        let statement = self.0.prepare(query).map_err(plain)?;
        let declared: Vec<_> = statement.columns().collect();
        let describe = |(index, column): (usize, &rusqlite::Column)| {
            if let Some(known) = declared_column(column.name(), column.decl_type().unwrap_or_default()) {
                return Ok(known);
            }
            let survey = format!(
                "WITH surveyed({}) AS ({query}\n) SELECT group_concat(DISTINCT typeof(c{index})) FROM surveyed",
                numbered_columns(declared.len())
            );
            let types = statement
                .readonly()
                .then(|| self.0.query_row(&survey, [], |row| row.get::<_, Option<String>>(0)).ok())
                .flatten()
                .flatten()
                .unwrap_or_default();
            let widest = [
                ("blob", Kind::Bytes),
                ("text", Kind::Text),
                ("real", Kind::Double),
                ("integer", Kind::Long),
            ]
            .into_iter()
            .find(|(name, _)| types.contains(name));
            Ok(Column::new(column.name(), widest.map_or(Kind::Text, |(_, kind)| kind)))
        };
        declared.iter().enumerate().map(describe).collect()
    }

    fn scan(&mut self, query: &str, columns: &[Column], sink: BatchSink) -> Result<()> {
        let mut scan = Scan { collector: Collector::new(columns, sink), error: None };
        if columns.len() > MOST_ARGUMENTS {
            anyhow::bail!(
                "SQLite tables of more than {MOST_ARGUMENTS} columns are not supported. Choose some with --columns"
            );
        }
        // Stepping a statement leaves SQLite's engine for every row and takes several calls for every value.
        // An aggregate function is handed each whole row from inside the engine's own loop.
        let names = numbered_columns(columns.len());
        let aggregate =
            format!("WITH scanned({names}) AS ({query}\n) SELECT ingestlab_rows({names}) FROM scanned");
        let register = |scan: *mut c_void, step, finish| {
            // SAFETY: the handle is this connection's, and the function is removed again before `scan` is touched.
            unsafe {
                ffi::sqlite3_create_function_v2(
                    self.0.handle(),
                    c"ingestlab_rows".as_ptr(),
                    -1,
                    ffi::SQLITE_UTF8 | ffi::SQLITE_DIRECTONLY,
                    scan,
                    None,
                    step,
                    finish,
                    None,
                )
            }
        };
        register((&raw mut scan).cast(), Some(take_row), Some(no_result));
        let outcome = self.0.query_row(&aggregate, [], |_| Ok(()));
        register(std::ptr::null_mut(), None, None);
        match (scan.error, outcome) {
            (Some(error), _) => Err(error),
            (_, Err(rusqlite::Error::SqlInputError { msg, .. })) => anyhow::bail!("{msg}, in {query}"),
            (_, outcome) => outcome.map_err(plain).and_then(|()| scan.collector.flush()),
        }
    }

    fn run(&mut self, statement: &str, sink: RowSink) -> Result<u64> {
        let (mut statements, mut changed) = (rusqlite::Batch::new(&self.0, statement), 0);
        while let Some(mut statement) = statements.next().map_err(plain)? {
            let (width, before) = (statement.column_count(), self.0.total_changes());
            let mut rows = statement.query([]).map_err(plain)?;
            while let Some(row) = rows.next().map_err(plain)? {
                sink(
                    (0..width)
                        .map(|index| {
                            Some(sqlite_cell(row.get_ref_unwrap(index)))
                                .filter(|cell| *cell != Cell::Null)
                                .map(|cell| cell.to_string())
                        })
                        .collect(),
                )?;
            }
            // The running total counts what triggers did too.
            changed += if self.0.total_changes() > before { self.0.changes() } else { 0 };
        }
        Ok(changed)
    }

    fn write(&mut self, statement: &str, values: &[Cell]) -> Result<u64> {
        let mut statement = self.0.prepare_cached(statement).map_err(plain)?;
        for (index, cell) in values.iter().enumerate() {
            ensure!(
                !matches!(cell, Cell::Double(value) if value.is_nan()),
                "SQLite cannot hold {}: it would store NULL",
                words::excerpt("NaN")
            );
            statement.raw_bind_parameter(index + 1, cell)?;
        }
        Ok(statement.raw_execute().map_err(plain)? as u64)
    }
}

/// SQLite's `SQLITE_MAX_FUNCTION_ARG`.
const MOST_ARGUMENTS: usize = 1000;

struct Scan<'a> {
    collector: Collector<'a>,
    error: Option<anyhow::Error>,
}

unsafe extern "C" fn take_row(
    workbench: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: SQLite passes the pointer that `scan` registered, and `count` values that live for this call.
    unsafe {
        let scan = &mut *ffi::sqlite3_user_data(workbench).cast::<Scan>();
        let values = std::slice::from_raw_parts(values, count as usize);
        if let Err(error) = scan.collector.row(|index, builder| push_value(values[index], builder)) {
            scan.error = Some(error);
            ffi::sqlite3_result_error_code(workbench, ffi::SQLITE_ABORT);
        }
    }
}

unsafe extern "C" fn no_result(_: *mut ffi::sqlite3_context) {}

#[inline(always)]
unsafe fn push_value(value: *mut ffi::sqlite3_value, builder: &mut Builder) -> Result<()> {
    // SAFETY: the caller's value is live, and its bytes are copied before any other call on it.
    unsafe {
        match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_INTEGER => builder.push(Cell::Int(ffi::sqlite3_value_int64(value))),
            ffi::SQLITE_FLOAT => builder.push(Cell::Double(ffi::sqlite3_value_double(value))),
            ffi::SQLITE_NULL => builder.push(Cell::Null),
            stored => {
                // Asking for the length first converts the text of a UTF-16 database. Asking for a blob then
                // spares the copy that would add a terminator.
                let length = ffi::sqlite3_value_bytes(value) as usize;
                let start = ffi::sqlite3_value_blob(value).cast::<u8>();
                let bytes = if start.is_null() { &[] } else { std::slice::from_raw_parts(start, length) };
                match builder.kind() {
                    Kind::Bytes => builder.push_bytes(bytes),
                    Kind::Text if stored == ffi::SQLITE_TEXT && bytes.is_ascii() => builder.push_bytes(bytes),
                    _ if stored == ffi::SQLITE_TEXT => builder.push(sqlite_cell(ValueRef::Text(bytes))),
                    _ => builder.push(Cell::Bytes(bytes)),
                }
            }
        }
    }
}
