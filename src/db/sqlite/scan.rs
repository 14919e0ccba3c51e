//! A speed trick: reads a query's rows through an aggregate function.
//!
//! The usual way is to step a statement. That leaves SQLite's engine for every row, and takes
//! several calls for every value. An aggregate function, such as SUM, is handed each whole row from
//! inside the engine's own loop. So we register one, `ingestlab_rows`, that keeps the row and
//! returns nothing.
//!
//! Gain: an import from SQLite to Parquet takes 17% to 37% less time, depending on the table.
//!
//! The price is this file's `unsafe`. rusqlite's safe aggregates cannot borrow the writer that the
//! rows go to.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Result, anyhow};
use rusqlite::ffi;
use rusqlite::types::ValueRef;

use super::types::{readable_error, sqlite_cell};
use crate::db::collector::Collector;
use crate::db::dialect::numbered_columns;
use crate::value::{Builder, Cell, Kind};

/// SQLite's `SQLITE_MAX_FUNCTION_ARG`.
const MOST_ARGUMENTS: usize = 1000;

/// What the callback works on. Neither an error nor a panic can pass through C, so it leaves them
/// here.
struct Scan<'a, 'b> {
    collector: &'a mut Collector<'b>,
    error: Option<anyhow::Error>,
    panic: Option<Box<dyn Any + Send>>,
}

/// Hands each row of a query that has `width` columns to the collector.
pub fn each_row(
    db: &rusqlite::Connection,
    query: &str,
    width: usize,
    collector: &mut Collector,
) -> Result<()> {
    require!(
        width <= MOST_ARGUMENTS,
        OverLimit,
        "SQLite tables of more than {MOST_ARGUMENTS} columns are not supported. Choose some with \
         --columns"
    );
    let register = |scan: *mut c_void, step, finish| {
        let flags = ffi::SQLITE_UTF8 | ffi::SQLITE_DIRECTONLY;
        let name = c"ingestlab_rows".as_ptr();
        // SAFETY: the handle is this connection's, and the function is removed again before `scan`
        // is touched.
        unsafe {
            ffi::sqlite3_create_function_v2(
                db.handle(),
                name,
                -1,
                flags,
                scan,
                None,
                step,
                finish,
                None,
            )
        }
    };
    let names = numbered_columns(width);
    let aggregate =
        format!("WITH scanned({names}) AS ({query}\n) SELECT ingestlab_rows({names}) FROM scanned");
    let mut scan = Scan {
        collector,
        error: None,
        panic: None,
    };
    register((&raw mut scan).cast(), Some(take_row), Some(no_result));
    let outcome = db.query_row(&aggregate, [], |_| Ok(()));
    register(std::ptr::null_mut(), None, None);

    if let Some(panic) = scan.panic {
        panic::resume_unwind(panic);
    }
    match (scan.error, outcome) {
        (Some(error), _) => Err(error),
        (None, Err(rusqlite::Error::SqlInputError { msg, .. })) => {
            Err(anyhow!("{msg}, in {query}"))
        }
        (None, outcome) => outcome.map_err(readable_error),
    }
}

unsafe extern "C" fn take_row(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    values: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: SQLite passes the pointer that `each_row` registered, and `count` values that live
    // for this call.
    unsafe {
        let scan = &mut *ffi::sqlite3_user_data(context).cast::<Scan>();
        let values = std::slice::from_raw_parts(values, count as usize);
        let take = || {
            scan.collector
                .row(|index, builder| push_value(values[index], builder))
        };
        match panic::catch_unwind(AssertUnwindSafe(take)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => scan.error = Some(error),
            Err(panic) => scan.panic = Some(panic),
        }
        ffi::sqlite3_result_error_code(context, ffi::SQLITE_ABORT);
    }
}

unsafe extern "C" fn no_result(_: *mut ffi::sqlite3_context) {}

#[inline]
unsafe fn push_value(value: *mut ffi::sqlite3_value, builder: &mut Builder) -> Result<()> {
    // SAFETY: the caller's value is live, and its bytes are copied before any other call on it.
    unsafe {
        match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_INTEGER => builder.push(Cell::Int(ffi::sqlite3_value_int64(value))),
            ffi::SQLITE_FLOAT => builder.push(Cell::Double(ffi::sqlite3_value_double(value))),
            ffi::SQLITE_NULL => builder.push(Cell::Null),
            stored => {
                // Asking for the length first converts the text of a UTF-16 database. Asking for a
                // blob then spares the copy that would add a terminator.
                let length = ffi::sqlite3_value_bytes(value) as usize;
                let start = ffi::sqlite3_value_blob(value).cast::<u8>();
                let bytes = if start.is_null() {
                    &[]
                } else {
                    std::slice::from_raw_parts(start, length)
                };
                match builder.kind() {
                    Kind::Bytes => builder.push_bytes(bytes),
                    Kind::Text if stored == ffi::SQLITE_TEXT && bytes.is_ascii() => {
                        builder.push_bytes(bytes)
                    }
                    _ if stored == ffi::SQLITE_TEXT => {
                        builder.push(sqlite_cell(ValueRef::Text(bytes)))
                    }
                    _ => builder.push(Cell::Bytes(bytes)),
                }
            }
        }
    }
}
