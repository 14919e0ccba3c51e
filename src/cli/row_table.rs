//! Prints the rows of a user's data as a table that a person can read.
//!
//! A table is laid out a page at a time, so that a long one starts at once and needs little memory.

use std::io::Write;

use anyhow::Result;

use crate::base::words;
use crate::report::Table;
use crate::sql::RowSink;
use crate::value::{Cell, Style};

pub const PAGE_ROWS: usize = 1000;
/// A longer value is cut short.
const CELL_CHARS: usize = 2000;

pub fn readable(cell: Cell) -> String {
    match cell {
        Cell::Null => cell.to_string(),
        Cell::Text(text) | Cell::Json(text) | Cell::Number(text) => {
            words::one_line(text, CELL_CHARS)
        }
        // Flume's events are bytes that are nearly always text, and a person wants to read them.
        Cell::Bytes(bytes) => match std::str::from_utf8(bytes) {
            Ok(text) if !text.contains(char::is_control) => readable(Cell::Text(text)),
            _ => readable(Cell::Text(&format!("0x{cell}"))),
        },
        _ => cell.text(Style::Plain),
    }
}

pub fn page(names: &[String], rows: Vec<Vec<String>>) -> String {
    let headers = names
        .iter()
        .map(|name| words::one_line(name, usize::MAX))
        .collect();
    Table {
        headers,
        rows,
        ..Table::default()
    }
    .text(None)
}

/// Takes rows one at a time, and prints each page as it fills.
pub struct TableSink<'a> {
    out: &'a mut dyn Write,
    names: Vec<String>,
    rows: Vec<Vec<String>>,
    has_printed: bool,
}

impl<'a> TableSink<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self {
            out,
            names: Vec::new(),
            rows: Vec::new(),
            has_printed: false,
        }
    }
}

impl RowSink for TableSink<'_> {
    fn start(&mut self, names: &[String]) -> Result<()> {
        self.names = names.to_vec();
        Ok(())
    }

    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.rows
            .push(cells.iter().copied().map(readable).collect());
        if self.rows.len() >= PAGE_ROWS {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// A result with no rows still shows its headings.
    fn flush(&mut self) -> Result<()> {
        if !self.names.is_empty() && (!self.has_printed || !self.rows.is_empty()) {
            self.out
                .write_all(page(&self.names, std::mem::take(&mut self.rows)).as_bytes())?;
            self.has_printed = true;
        }
        Ok(())
    }
}
