//! The trait that receives the rows of a query, and a receiver that writes them as CSV or JSON
//! Lines.

use std::io::Write;

use anyhow::Result;

use crate::format::text::{Lines, TextOptions};
use crate::value::{Cell, Column, Kind};

pub trait RowSink {
    fn start(&mut self, _names: &[String]) -> Result<()> {
        Ok(())
    }

    fn row(&mut self, cells: &[Cell]) -> Result<()>;

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Keeps every row as text, with `None` for NULL.
impl RowSink for Vec<Vec<Option<String>>> {
    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.push(
            cells
                .iter()
                .map(|cell| (*cell != Cell::Null).then(|| cell.to_string()))
                .collect(),
        );
        Ok(())
    }
}

/// CSV or JSON Lines.
pub struct LineSink<'a> {
    is_json: bool,
    pub lines: Lines,
    pub out: &'a mut dyn Write,
    buffer: Vec<u8>,
}

impl<'a> LineSink<'a> {
    pub fn new(is_json: bool, out: &'a mut dyn Write) -> Self {
        Self {
            is_json,
            lines: Lines::json(&[]),
            out,
            buffer: Vec::new(),
        }
    }
}

impl RowSink for LineSink<'_> {
    fn start(&mut self, names: &[String]) -> Result<()> {
        self.lines = if self.is_json || names.is_empty() {
            Lines::json(&names.iter().map(String::as_str).collect::<Vec<_>>())
        } else {
            Lines::delimited(
                names
                    .iter()
                    .map(|name| Column::new(name, Kind::Text))
                    .collect(),
                &TextOptions::csv(b','),
            )
        };
        self.lines.write_header(&mut self.buffer)?;
        self.flush()
    }

    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        self.lines.write_row(cells, &mut self.buffer)?;
        if self.buffer.len() >= 1 << 16 {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        Ok(self.out.write_all(&std::mem::take(&mut self.buffer))?)
    }
}
