//! Turns batches into the bytes of a `COPY ... FROM STDIN`.

use anyhow::{Context, Result};
use arrow::array::RecordBatch;

use super::binary;
use crate::value::{Cell, Column, Style, View};

pub struct Load<'a> {
    columns: &'a [Column],
    is_binary: bool,
    rows: u64,
}

impl<'a> Load<'a> {
    pub fn new(columns: &'a [Column]) -> Self {
        Self {
            columns,
            is_binary: columns.iter().all(binary::can_write),
            rows: 0,
        }
    }

    /// The form's name, and what comes before and after its rows.
    pub fn form(&self) -> (&'static str, &'static [u8], &'static [u8]) {
        if self.is_binary {
            ("binary", binary::HEADER, binary::END)
        } else {
            ("text", &[], &[])
        }
    }

    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let views = View::all(batch)?;
        let mut out = Vec::with_capacity(2 * batch.get_array_memory_size());
        for row in 0..batch.num_rows() {
            self.rows += 1;
            if self.is_binary {
                binary::write_row(self.columns, &views, row, &mut out)
                    .with_context(|| format!("row {}", self.rows))?
            } else {
                write_text_row(views.iter().map(|view| view.get(row)), &mut out)
            }
        }
        Ok(out)
    }
}

/// `COPY`'s text form, which the server parses faster than CSV: tabs, `\N`, and backslash escapes.
fn write_text_row<'a>(cells: impl Iterator<Item = Cell<'a>>, out: &mut Vec<u8>) {
    for cell in cells {
        match cell {
            Cell::Null => out.extend_from_slice(b"\\N"),
            Cell::Text(text) if text.bytes().any(|byte| byte == b'\\' || byte < b' ') => {
                out.extend(
                    text.replace('\\', "\\\\")
                        .replace('\t', "\\t")
                        .replace('\n', "\\n")
                        .replace('\r', "\\r")
                        .bytes(),
                );
            }
            Cell::Bytes(_) => out.extend(format!("\\\\x{cell}").bytes()),
            _ => cell.write(Style::Plain, out),
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}
