//! `sqoop eval`: runs one statement, and prints its rows.
//!
//! The layout is Sqoop's own, byte for byte, because scripts read it. That is why comfy-table does
//! not draw it.

use std::io::Write;

use anyhow::Result;

use super::options::Eval;
use crate::home::Workbench;
use crate::value::{Column, Kind};

const WIDEST: usize = 20;
/// The longest result that is also handed back to the caller.
const KEPT_ROWS: usize = 1_000;

/// Gives the rows that it printed, unless there were too many to keep.
pub fn run(
    workbench: &Workbench,
    options: &Eval,
    out: &mut dyn Write,
) -> Result<Option<Vec<Vec<Option<String>>>>> {
    let mut db = options.login.address(workbench)?.connect()?;
    // What cannot be described may still run, and if it cannot, running it gives the better error.
    let columns = db.describe(&options.query).unwrap_or_default();
    let widths: Vec<_> = columns.iter().map(width).collect();
    let rule = "-".repeat(widths.iter().map(|width| width + 3).sum::<usize>() + 1);
    if !columns.is_empty() {
        let names = line(columns.iter().map(|column| column.name.as_str()), &widths);
        writeln!(out, "{rule}\n{names}\n{rule}")?;
    }
    let mut kept = Some(Vec::new());
    let mut kept_bytes = 0;
    let changed = db.run(&options.query, &mut |row| {
        let printed = line(
            row.iter().map(|cell| cell.as_deref().unwrap_or("(null)")),
            &widths,
        );
        writeln!(out, "{printed}")?;
        kept_bytes += printed.len();
        match &mut kept {
            Some(rows)
                if rows.len() < KEPT_ROWS && kept_bytes < crate::base::limits::BATCH_BYTES =>
            {
                rows.push(row)
            }
            _ => kept = None,
        }
        Ok(())
    })?;
    if columns.is_empty() {
        workbench
            .log
            .info(format_args!("{changed} row(s) updated."));
    } else {
        writeln!(out, "{rule}")?;
    }
    Ok(kept)
}

fn line<'a>(cells: impl Iterator<Item = &'a str>, widths: &[usize]) -> String {
    let mut line = "| ".to_string();
    for (index, cell) in cells.enumerate() {
        let width = widths.get(index).copied().unwrap_or(WIDEST);
        line += &format!("{cell:<width$} | ");
    }
    line
}

/// What a JDBC driver reports as the column's display size.
fn width(column: &Column) -> usize {
    let size = match column.kind {
        Kind::Bool => 1,
        Kind::Int => 11,
        Kind::Date => 13,
        Kind::Float | Kind::Time => 15,
        Kind::Decimal(precision, scale) => usize::from(precision) + 1 + usize::from(scale > 0),
        Kind::Text => column.size.map_or(WIDEST, |size| size as usize),
        _ => WIDEST,
    };
    size.min(WIDEST)
}
