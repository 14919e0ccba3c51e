//! Holds the rows of a query in memory, if they are few.
//!
//! A query over wide decimals is run once as a trial, before anything is printed. If the trial's
//! rows were held, they are printed from here, and the query does not run a second time.

use anyhow::Result;

use super::sink::RowSink;
use crate::base::limits;
use crate::value::Cell;

enum Kept {
    Text(String),
    Number(String),
    Bytes(Vec<u8>),
    Fixed(Cell<'static>),
}

#[derive(Default)]
pub struct Held {
    names: Vec<String>,
    cells: Vec<Kept>,
    bytes: usize,
}

impl Held {
    pub fn is_whole(&self) -> bool {
        self.bytes <= limits::BATCH_BYTES
    }

    pub fn replay(&self, sink: &mut dyn RowSink) -> Result<()> {
        sink.start(&self.names)?;
        for row in self.cells.chunks(self.names.len()) {
            let cells = row.iter().map(|kept| match kept {
                Kept::Text(text) => Cell::Text(text),
                Kept::Number(digits) => Cell::Number(digits),
                Kept::Bytes(bytes) => Cell::Bytes(bytes),
                Kept::Fixed(cell) => *cell,
            });
            sink.row(&cells.collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

impl RowSink for Held {
    fn start(&mut self, names: &[String]) -> Result<()> {
        self.names = names.to_vec();
        Ok(())
    }

    fn row(&mut self, cells: &[Cell]) -> Result<()> {
        if !self.is_whole() {
            return Ok(());
        }
        for cell in cells {
            let (kept, length) = match *cell {
                Cell::Null => (Kept::Fixed(Cell::Null), 0),
                Cell::Bool(value) => (Kept::Fixed(Cell::Bool(value)), 0),
                Cell::Int(value) => (Kept::Fixed(Cell::Int(value)), 0),
                Cell::Double(value) => (Kept::Fixed(Cell::Double(value)), 0),
                Cell::Decimal(digits, scale) => (Kept::Fixed(Cell::Decimal(digits, scale)), 0),
                Cell::Number(digits) => (Kept::Number(digits.into()), digits.len()),
                Cell::Bytes(bytes) => (Kept::Bytes(bytes.into()), bytes.len()),
                Cell::Text(text) => (Kept::Text(text.into()), text.len()),
                // SQLite has no other types.
                other => (Kept::Text(other.to_string()), 0),
            };
            self.cells.push(kept);
            self.bytes += size_of::<Kept>() + length;
        }
        Ok(())
    }
}
