//! The two incremental modes. Each adds a filter, and gives the last value for the next run.
//!
//! - `append` takes `last < c <= MAX(c)`, and goes on from `MAX(c)`.
//! - `lastmodified` takes `last <= c < now`, and goes on from the database's clock.
//!
//! Sqoop lets the last value move back when it is above `MAX(c)`, and later imports rows twice.
//! Ours stays.

use std::time::Duration;

use anyhow::{Context, Result};

use super::selection::{Selection, find};
use crate::base::log::Log;
use crate::base::words;
use crate::db::{Address, Connection, Dialect};
use crate::home::Workbench;
use crate::sqoop::options::{Import, IncrementalMode};
use crate::value::{Builder, Cell, Column, Kind, MICROS_A_DAY, View, parse};

pub struct Increment<'a> {
    column: &'a str,
    last: Option<&'a str>,
    /// The database's clock in microseconds, for `lastmodified`.
    now: Option<i64>,
}

/// The rows that one incremental import takes.
pub struct Window {
    /// The last value for the next run.
    pub next: Option<String>,
    pub is_empty: bool,
    blind_spot: &'static str,
}

impl<'a> Increment<'a> {
    /// Reads the clock, which must happen before the snapshot is taken.
    pub fn begin(
        workbench: &Workbench,
        options: &'a Import,
        address: &dyn Address,
    ) -> Result<Option<Self>> {
        let Some(mode) = options.increment.mode else {
            return Ok(None);
        };
        let Some(column) = &options.increment.check_column else {
            refuse!(
                Usage,
                "For an incremental import, the check column must be specified with --check-column"
            )
        };
        let now = match mode {
            IncrementalMode::Append => None,
            IncrementalMode::Lastmodified => Some(database_clock(workbench, address)?),
        };
        Ok(Some(Self {
            column,
            last: options.increment.last_value.as_deref(),
            now,
        }))
    }

    /// Adds this increment's filters to the selection.
    pub fn narrow(self, selection: &mut Selection, db: &mut dyn Connection) -> Result<Window> {
        let column = find(&selection.available, self.column, "--check-column")?.clone();
        let Column { name, kind, .. } = &column;
        let is_instant = matches!(kind, Kind::Date | Kind::Timestamp);
        require!(
            is_instant || self.now.is_none(),
            Invalid,
            "lastmodified needs a timestamp or date column, and {name} is neither"
        );
        require!(
            is_instant || kind.is_numeric(),
            Invalid,
            "--check-column needs a number or a time, and {name} is {}",
            kind.sql_name()
        );

        // Tutorials start with --last-value 0, whatever the column's type.
        let typed = self
            .last
            .map(str::trim)
            .filter(|last| !(is_instant && *last == "0"));
        let typed_kind = if is_instant {
            Kind::Timestamp
        } else {
            Kind::Number
        };
        let mut parser = Builder::new(typed_kind);
        parser
            .push(typed.map_or(Cell::Null, Cell::Text))
            .context("--last-value")?;
        let parsed = parser.finish()?;
        let last = Some(View::new(typed_kind, &parsed).get(0)).filter(|last| *last != Cell::Null);

        let check = CheckColumn {
            dialect: db.dialect(),
            column,
        };
        match self.now {
            Some(now) => Ok(check.modified_between(last, now, selection)),
            None => check.appended_after(last, selection, db),
        }
    }
}

struct CheckColumn {
    dialect: &'static dyn Dialect,
    column: Column,
}

impl CheckColumn {
    fn expression(&self) -> String {
        self.dialect
            .comparable(&self.dialect.quote(&self.column.name), self.column.kind)
    }

    fn compared(&self, operator: &str, value: Cell) -> String {
        let literal = self
            .dialect
            .comparable(&self.dialect.literal(value), self.column.kind);
        format!("{} {operator} {literal}", self.expression())
    }

    fn modified_between(&self, last: Option<Cell>, now: i64, selection: &mut Selection) -> Window {
        // A DATE column cannot tell this morning from this evening, so today waits until tomorrow.
        let since_midnight = if self.column.kind == Kind::Date {
            now.rem_euclid(MICROS_A_DAY)
        } else {
            0
        };
        let end = Cell::Timestamp(now - since_midnight);
        if let Some(last) = last {
            selection.filters.push(self.compared(">=", last));
        }
        selection.filters.push(self.compared("<", end));
        Window {
            next: Some(end.to_string()),
            is_empty: false,
            blind_spot: "lastmodified cannot see deletes, NULL times, or a change that did not \
                         set the time. Later times wait for the next run",
        }
    }

    fn appended_after(
        &self,
        last: Option<Cell>,
        selection: &mut Selection,
        db: &mut dyn Connection,
    ) -> Result<Window> {
        if let Some(last) = last {
            selection.filters.push(self.compared(">", last));
        }
        let query = format!(
            "SELECT MAX({}) FROM {}",
            self.expression(),
            selection.source_and_filters()
        );
        let newest = db.fetch(&query, std::slice::from_ref(&self.column))?;
        let max = match View::column(&newest, 0)?.get(0) {
            Cell::Null => None,
            // The database widens a FLOAT to compare it, so the bound needs all of its digits.
            Cell::Float(max) => Some(Cell::Double(max.into())),
            max => Some(max),
        };
        if let Some(max) = max {
            selection.filters.push(self.compared("<=", max));
        }
        Ok(Window {
            next: max.or(last).map(|next| next.to_string()),
            is_empty: max.is_none(),
            blind_spot: "append cannot see updates, deletes, or a lower value that is committed late",
        })
    }
}

/// Rows are often stamped to the second. Reading up to the next whole second, after waiting for it,
/// means that no row can arrive later with a time inside this import's window.
fn database_clock(workbench: &Workbench, address: &dyn Address) -> Result<i64> {
    let now = match address.dialect().clock_query() {
        Some(query) => {
            let printed = address.connect()?.strings(query)?.concat();
            parse::timestamp(&printed).context("the database's clock cannot be read")?
        }
        None => workbench.clock.now_ms() * 1000,
    };
    let wait = (-now).rem_euclid(1_000_000);
    if !workbench.clock.is_fixed() {
        std::thread::sleep(Duration::from_micros(wait as u64));
    }
    Ok(now + wait)
}

impl Window {
    pub fn explain(&self, is_saved: bool, log: &Log) {
        let last = words::shell_word(self.next.as_deref().unwrap_or_default());
        let advice = if is_saved {
            "The job will go on from"
        } else {
            "To import what follows, use"
        };
        log.info(format_args!("{advice} --last-value {last}"));
        log.note(self.blind_spot);
    }
}
