//! The tools that only talk to the database: `eval`, `list-tables` and `list-databases`.

use std::io::Write;

use anyhow::Result;

use super::args::Args;
use super::connect;
use super::flags::Tool;
use crate::value::Column;
use crate::value::Kind;
use crate::home::Workbench;

const WIDEST: usize = 20;

pub fn list(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<()> {
    let address = connect::address(workbench, args)?;
    let (engine, db) = (address.engine(), &mut *address.connect()?);
    let names =
        if args.tool == Tool::ListTables { engine.tables(db, args.schema()) } else { engine.databases(db) }?;
    Ok(names.iter().try_for_each(|name| writeln!(out, "{name}"))?)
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

pub fn eval(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<()> {
    let statement = args.required("query")?;
    let db = &mut *connect::address(workbench, args)?.connect()?;
    // What cannot be described may still run, and if it cannot, running it gives the better error.
    let columns = db.describe(statement).unwrap_or_default();
    let widths: Vec<_> = columns.iter().map(width).collect();
    let rule = "-".repeat(widths.iter().map(|width| width + 3).sum::<usize>() + 1);
    let line = |cells: &mut dyn Iterator<Item = &str>| {
        cells
            .zip(widths.iter().chain(std::iter::repeat(&WIDEST)))
            .fold("| ".to_string(), |line, (cell, width)| format!("{line}{cell:<width$} | "))
    };
    if !columns.is_empty() {
        writeln!(out, "{rule}\n{}\n{rule}", line(&mut columns.iter().map(|column| column.name.as_str())))?;
    }
    let changed = db.run(statement, &mut |row| {
        Ok(writeln!(out, "{}", line(&mut row.iter().map(|cell| cell.as_deref().unwrap_or("(null)"))))?)
    })?;
    if columns.is_empty() {
        workbench.log.info(format_args!("{changed} row(s) updated."))
    } else {
        writeln!(out, "{rule}")?
    }
    Ok(())
}
