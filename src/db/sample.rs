//! The sample database: `labs/data/sales.csv`, and the tables that `labs/data/sample.sql` makes
//! from it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use super::dialect::enclose;
use crate::base::course::Course;
use crate::base::words;
use crate::format::Layout;
use crate::format::text::{Dialect, read_rows};
use crate::home::{Home, Staging, Workbench};
use crate::value::{Column, Kind, View};

/// The unit's sales rows.
pub fn sales(course: &Course) -> Result<RecordBatch> {
    let text = course.text("data/sales.csv")?;
    let (header, rows) = text.split_once('\n').unwrap_or_default();
    let kind = |name| match name {
        "qty" => Kind::Long,
        "revenue" | "profit" => Kind::Double,
        _ => Kind::Text,
    };
    let columns = header
        .split(',')
        .map(|name| Column::new(name, kind(name)))
        .collect();
    let sales = read_rows(
        rows,
        &Layout {
            columns,
            dialect: Dialect::csv(b','),
        },
    )
    .context("labs/data/sales.csv, below its header")?;
    require!(
        sales.num_rows() > 0,
        Invalid,
        "labs/data/sales.csv has no rows"
    );
    Ok(sales)
}

/// Writes a new sample database at `path`.
pub fn seed(course: &Course, path: &Path) -> Result<()> {
    let sales = sales(course)?;
    let columns = Column::all_of(sales.schema_ref());
    let definitions = columns
        .iter()
        .map(|column| format!("{} {}", enclose(&column.name, "\""), column.kind.sql_name()));
    let db = rusqlite::Connection::open(path)?;
    // Whoever publishes the file syncs it.
    db.execute_batch(&format!(
        "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE sales ({})",
        words::join(definitions, ", ")
    ))?;
    let insert = format!(
        "INSERT INTO sales VALUES ({})",
        vec!["?"; columns.len()].join(", ")
    );
    let views = View::all(&sales)?;
    for row in 0..sales.num_rows() {
        db.execute(
            &insert,
            rusqlite::params_from_iter(views.iter().map(|view| view.get(row))),
        )?;
    }
    db.execute_batch(&course.text("data/sample.sql")?)
        .context("labs/data/sample.sql")?;
    Ok(db.execute_batch("COMMIT")?)
}

fn path(home: &Home) -> PathBuf {
    home.root().join("sample.db")
}

/// The home's sample database, seeded if this is its first use.
pub fn ensure(workbench: &Workbench) -> Result<PathBuf> {
    let home = &workbench.home;
    let path = path(home);
    if !path.exists() {
        let staging = Staging::begin_at(home, &path)?;
        if !path.exists() {
            seed(&workbench.course, &staging.output())?;
            staging.replace(Vec::new())?;
        }
    }
    Ok(path)
}

/// Puts the sample database back as it was seeded.
pub fn reset(workbench: &Workbench) -> Result<()> {
    let path = ensure(workbench)?;
    let staging = Staging::begin_at(&workbench.home, &path)?;
    seed(&workbench.course, &staging.output())?;
    // Restoring goes through SQLite's own locks, so a command that is using the database is not
    // torn.
    let restored = rusqlite::Connection::open(&path)
        .and_then(|mut db| db.restore("main", staging.output(), None::<fn(_)>));
    match restored {
        Err(error)
            if error.sqlite_error_code().is_some_and(|code| {
                matches!(
                    code,
                    rusqlite::ErrorCode::NotADatabase | rusqlite::ErrorCode::DatabaseCorrupt
                )
            }) =>
        {
            staging.replace(Vec::new())
        }
        restored => {
            restored.context("cannot reset the sample database. Is another command using it?")
        }
    }
}
