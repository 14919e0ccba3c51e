//! The two incremental modes. Each adds a filter, and gives the last value for the next run.
//!
//! - `append` takes `last < c <= MAX(c)`, and goes on from `MAX(c)`.
//! - `lastmodified` takes `last <= c < now`, and goes on from the database's clock.
//!
//! Sqoop lets the last value move back when it is above `MAX(c)`, and later imports rows twice. Ours stays.

use anyhow::{Context, Result, bail, ensure};

use super::selection::{Selection, find};
use crate::value::Builder;
use crate::value::Cell;
use crate::value::Kind;
use crate::value::View;
use crate::value::parse;
use crate::db::Address;
use crate::db::Database;
use crate::db::Engine;
use crate::home::Workbench;
use crate::base::log::Log;
use crate::sqoop::args::Args;

pub struct Increment<'a> {
    column: &'a str,
    last: Option<&'a str>,
    /// The database's clock, for `lastmodified`.
    now: Option<i64>,
}

pub struct Window {
    pub next: Option<String>,
    pub is_empty: bool,
    blind_spot: &'static str,
}

impl<'a> Increment<'a> {
    /// Reads the clock, which must happen before the snapshot is taken.
    pub fn begin(workbench: &Workbench, args: &'a Args, address: &Address) -> Result<Option<Self>> {
        let Some(mode) = args.get("incremental") else { return Ok(None) };
        let column = args
            .get("check-column")
            .context("For an incremental import, the check column must be specified with --check-column")?;
        let now = match mode {
            "append" => None,
            "lastmodified" => Some(database_clock(workbench, address)?),
            _ => bail!("--incremental takes append or lastmodified, not {mode}"),
        };
        Ok(Some(Self { column, last: args.get("last-value"), now }))
    }

    pub fn narrow(self, selection: &mut Selection, db: &mut dyn Database) -> Result<Window> {
        let (engine, column) =
            (selection.engine, find(&selection.available, self.column, "--check-column")?.clone());
        let is_instant = matches!(column.kind, Kind::Date | Kind::Timestamp);
        ensure!(
            is_instant || self.now.is_none(),
            "lastmodified needs a timestamp or date column, and {} is neither",
            column.name
        );
        ensure!(
            is_instant || column.kind.is_numeric(),
            "--check-column needs a number or a time, and {} is {}",
            column.name,
            column.kind.sql_name()
        );
        let compared = |sql: String| match column.kind {
            _ if is_instant => engine.instant(&sql),
            Kind::Decimal(..) | Kind::Number if engine == Engine::Sqlite => format!("CAST({sql} AS NUMERIC)"),
            _ => sql,
        };
        let (c, literal) =
            (compared(engine.quote(&column.name)), |cell: Cell| compared(engine.literal(cell)));
        let typed_kind = if is_instant { Kind::Timestamp } else { Kind::Number };
        let mut parser = Builder::new(typed_kind);
        // Tutorials start with --last-value 0, whatever the column's type.
        let typed = self.last.map(str::trim).filter(|last| !(is_instant && *last == "0"));
        parser.push(typed.map_or(Cell::Null, Cell::Text)).context("--last-value")?;
        let parsed = parser.finish()?;
        let last = Some(View::new(typed_kind, &parsed).get(0)).filter(|last| *last != Cell::Null);

        if let Some(now) = self.now {
            // A DATE column cannot tell this morning from this evening, so today waits until tomorrow.
            let now = Cell::Timestamp(if column.kind == Kind::Date {
                now - now.rem_euclid(crate::value::MICROS_A_DAY)
            } else {
                now
            });
            selection.filters.extend(last.map(|last| format!("{c} >= {}", literal(last))));
            selection.filters.push(format!("{c} < {}", literal(now)));
            let blind_spot = "lastmodified cannot see deletes, NULL times, or a change that did not set the time. Later times wait for the next run";
            return Ok(Window { next: Some(now.to_string()), is_empty: false, blind_spot });
        }
        selection.filters.extend(last.map(|last| format!("{c} > {}", literal(last))));
        let newest =
            db.fetch(&format!("SELECT MAX({c}) FROM {}", selection.rows()), std::slice::from_ref(&column))?;
        let max = match View::column(&newest, 0)?.get(0) {
            Cell::Null => None,
            // The database widens a FLOAT to compare it, so the bound needs all of its digits.
            Cell::Float(max) => Some(Cell::Double(max.into())),
            max => Some(max),
        };
        selection.filters.extend(max.map(|max| format!("{c} <= {}", literal(max))));
        let blind_spot = "append cannot see updates, deletes, or a lower value that is committed late";
        Ok(Window { next: max.or(last).map(|next| next.to_string()), is_empty: max.is_none(), blind_spot })
    }
}

/// Rows are often stamped to the second. Reading up to the next whole second, after waiting for it, means
/// that no row can arrive later with a time inside this import's window.
fn database_clock(workbench: &Workbench, address: &Address) -> Result<i64> {
    let now = match address.engine() {
        Engine::Sqlite => workbench.clock.now_ms() * 1000,
        _ => parse::timestamp(&address.connect()?.strings("SELECT LOCALTIMESTAMP(6)")?.concat())
            .context("the database's clock cannot be read")?,
    };
    let wait = (-now).rem_euclid(1_000_000);
    std::thread::sleep(std::time::Duration::from_micros(if workbench.clock.is_fixed() {
        0
    } else {
        wait as u64
    }));
    Ok(now + wait)
}

impl Window {
    pub fn explain(&self, is_saved: bool, log: &Log) {
        let last = crate::base::words::shell_word(self.next.as_deref().unwrap_or_default());
        log.info(format_args!(
            "{} --last-value {last}",
            if is_saved { "The job will go on from" } else { "To import what follows, use" }
        ));
        log.note(self.blind_spot);
    }
}
