//! Writes rows as delimited text or JSON Lines.

use std::fs::File;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;

use super::delimited::Delimited;
use super::dialect::TextOptions;
use crate::base::words;
use crate::format::codec::Encoder;
use crate::format::kind::Format;
use crate::format::writer::{WriteOptions, Writer};
use crate::value::{self, Cell, Column, View, flatten};

/// Spells rows, one line each.
pub enum Lines {
    Delimited(Box<Delimited>),
    /// The `{"name":` or `,"name":` before each value.
    Json(Vec<Vec<u8>>),
}

impl Lines {
    pub fn delimited(columns: Vec<Column>, options: &TextOptions) -> Self {
        Self::Delimited(Box::new(Delimited::new(columns, options)))
    }

    pub fn json(names: &[&str]) -> Self {
        let key = |(index, name): (usize, &&str)| {
            let mut key = vec![if index == 0 { b'{' } else { b',' }];
            Cell::Text(name).write_json(&mut key);
            key.push(b':');
            key
        };
        Self::Json(names.iter().enumerate().map(key).collect())
    }

    pub fn write_header(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Delimited(text) if text.options.has_header => self.write_row(
                &text
                    .columns
                    .iter()
                    .map(|column| Cell::Text(&column.name))
                    .collect::<Vec<_>>(),
                out,
            ),
            _ => Ok(()),
        }
    }

    pub fn write_row(&self, cells: &[Cell], out: &mut Vec<u8>) -> Result<()> {
        for (index, cell) in cells.iter().enumerate() {
            self.write_cell(index, *cell, false, out)
                .with_context(|| self.locate(cells[0], index))?;
        }
        self.end_row(out);
        Ok(())
    }

    pub fn write_batch(&self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let flat = flatten(batch)?;
        let views = View::all(&flat)?;
        // One pass over a whole column is far cheaper than one for each value.
        let is_clean = |array: &ArrayRef| match (self, array.as_string_opt()) {
            (_, None) => false,
            (Self::Delimited(text), Some(strings)) => !text.has_special(text_bytes(strings)),
            (Self::Json(_), Some(strings)) => !needs_json_escapes(text_bytes(strings)),
        };
        let are_clean: Vec<_> = flat.columns().iter().map(is_clean).collect();
        for row in 0..flat.num_rows() {
            for (index, (view, is_clean)) in views.iter().zip(&are_clean).enumerate() {
                view.visit(
                    row,
                    #[inline]
                    |cell| self.write_cell(index, cell, *is_clean, out),
                )
                .with_context(|| self.locate(views[0].get(row), index))?;
            }
            self.end_row(out);
        }
        Ok(())
    }

    /// `is_clean` says that text is known to need neither quotes nor escapes.
    #[inline]
    fn write_cell(
        &self,
        index: usize,
        cell: Cell,
        is_clean: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match self {
            Self::Delimited(text) => text.write_cell(index, cell, is_clean, out)?,
            Self::Json(keys) => {
                out.extend_from_slice(&keys[index]);
                match cell {
                    Cell::Text(text) if is_clean => {
                        out.push(b'"');
                        out.extend_from_slice(text.as_bytes());
                        out.push(b'"');
                    }
                    _ => cell.write_json(out),
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn end_row(&self, out: &mut Vec<u8>) {
        match self {
            Self::Delimited(text) => out.push(text.options.dialect.line),
            Self::Json(keys) if keys.is_empty() => out.extend_from_slice(b"{}\n"),
            Self::Json(_) => out.extend_from_slice(b"}\n"),
        }
    }

    /// Names a row by its first value. Only delimited text can refuse one.
    #[cold]
    fn locate(&self, first: Cell, column: usize) -> String {
        let Self::Delimited(text) = self else {
            return String::new();
        };
        let key = &text.columns[0].name;
        let value = words::one_line(&first.to_string(), 40);
        format!(
            "the row where {key} is {value}, column {}",
            text.columns[column].name
        )
    }
}

/// Without an early exit, the compiler tests many bytes at once.
fn needs_json_escapes(text: &[u8]) -> bool {
    text.iter().fold(false, |found, byte| {
        found | (*byte < b' ') | (*byte == b'"') | (*byte == b'\\')
    })
}

fn text_bytes(strings: &StringArray) -> &[u8] {
    let offsets = strings.value_offsets();
    &strings.value_data()[offsets[0] as usize..offsets[offsets.len() - 1] as usize]
}

pub struct TextWriter {
    lines: Lines,
    encoder: Encoder<File>,
    buffer: Vec<u8>,
}

impl TextWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        let lines = match options.format {
            Format::Jsonl => Lines::json(&value::names(schema)),
            _ => Lines::delimited(Column::all_of(schema), &options.text),
        };
        let mut buffer = Vec::new();
        lines.write_header(&mut buffer)?;
        Ok(Self {
            lines,
            encoder: options.codec.unwrap_or_default().encoder(file)?,
            buffer,
        })
    }
}

impl Writer for TextWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.lines.write_batch(batch, &mut self.buffer)?;
        self.encoder.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.encoder.write_all(&self.buffer)?;
        self.encoder.finish()?;
        Ok(())
    }
}
