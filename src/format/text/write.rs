//! Writes rows as delimited text or JSON Lines.

use std::fs::File;

use anyhow::{Result, bail};
use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::datatypes::SchemaRef;

use super::{Dialect, read_records};
use crate::column::{self, Cell, Column, Kind, Style, View, flatten};
use crate::format::codec::Encoder;
use crate::format::lob::Reference;
use crate::format::{Format, WriteOptions, Writer};
use crate::policy::Policy;
use crate::words;

#[derive(Clone, Default)]
pub struct TextOptions {
    pub dialect: Dialect,
    pub has_header: bool,
    pub policy: Policy,
}

impl TextOptions {
    pub fn csv(separator: u8) -> Self {
        Self { dialect: Dialect::csv(separator), has_header: true, policy: Policy::Safe }
    }
}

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
            Self::Delimited(text) if text.options.has_header => {
                self.write_row(text.columns.iter().map(|column| Cell::Text(&column.name)), out)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn write_row<'a>(
        &self,
        cells: impl Iterator<Item = Cell<'a>> + Clone,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match self {
            Self::Delimited(text) => return text.write_row(cells, std::iter::repeat(false), out),
            Self::Json(keys) => {
                for (key, cell) in keys.iter().zip(cells) {
                    out.extend_from_slice(key);
                    cell.write_json(out);
                }
                out.extend_from_slice(if keys.is_empty() { b"{}\n" } else { b"}\n" });
            }
        }
        Ok(())
    }

    pub fn write_batch(&self, batch: &RecordBatch, out: &mut Vec<u8>) -> Result<()> {
        let flat = flatten(batch)?;
        let views = View::all(&flat)?;
        let cells = |row: usize| views.iter().map(move |view| view.get(row));
        let Self::Delimited(text) = self else {
            return (0..flat.num_rows()).try_for_each(|row| self.write_row(cells(row), out));
        };
        // One pass over a whole column is far cheaper than one for each value.
        let is_clean = |array: &ArrayRef| {
            array.as_string_opt::<i32>().is_some_and(|strings| !text.has_special(text_bytes(strings)))
        };
        let are_clean: Vec<_> = flat.columns().iter().map(is_clean).collect();
        (0..flat.num_rows()).try_for_each(|row| text.write_row(cells(row), are_clean.iter().copied(), out))
    }
}

fn text_bytes(strings: &StringArray) -> &[u8] {
    let offsets = strings.value_offsets();
    &strings.value_data()[offsets[0] as usize..offsets[offsets.len() - 1] as usize]
}

pub struct Delimited {
    columns: Vec<Column>,
    options: TextOptions,
    style: Style,
    /// The bytes that stop a value from being written as it stands.
    specials: [u8; 5],
    /// Whether a number, date or truth value can be written without looking at it.
    are_numbers_bare: bool,
}

impl Delimited {
    fn new(columns: Vec<Column>, options: &TextOptions) -> Self {
        let dialect = &options.dialect;
        let specials = [Some(dialect.field), Some(dialect.line), dialect.enclose, dialect.escape, None]
            .map(|byte| byte.unwrap_or(b'\r'));
        let can_be_in_number = |byte: u8| byte.is_ascii_alphanumeric() || b" .:+-".contains(&byte);
        let are_numbers_bare = !dialect.always_enclose
            && !specials.into_iter().any(can_be_in_number)
            && ["", "null", "\\N"].contains(&dialect.null_other.as_str());
        let style = if dialect.is_csv { Style::Plain } else { Style::Java };
        Self { columns, options: options.clone(), style, specials, are_numbers_bare }
    }

    /// `are_clean` says of each column whether it is known to hold no special byte.
    #[inline(always)]
    fn write_row<'a>(
        &self,
        cells: impl Iterator<Item = Cell<'a>> + Clone,
        are_clean: impl Iterator<Item = bool>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        for (index, (cell, is_clean)) in cells.clone().zip(are_clean).enumerate() {
            if let Err(error) = self.write_cell(index, cell, is_clean, out) {
                return Err(self.locate(error, cells.clone().next().unwrap_or(Cell::Null), index));
            }
            out.push(self.options.dialect.field);
        }
        out.truncate(start.max(out.len().saturating_sub(1)));
        out.push(self.options.dialect.line);
        Ok(())
    }

    #[cold]
    fn locate(&self, error: anyhow::Error, first: Cell, column: usize) -> anyhow::Error {
        error.context(format!(
            "the row where {} is {}, column {}",
            self.columns[0].name,
            words::one_line(&first.to_string(), 40),
            self.columns[column].name
        ))
    }

    #[inline(always)]
    fn write_cell(&self, index: usize, cell: Cell, is_clean: bool, out: &mut Vec<u8>) -> Result<()> {
        let dialect = &self.options.dialect;
        let is_bare = match cell {
            Cell::Null if dialect.is_csv => {
                out.extend_from_slice(dialect.null_marker(self.columns[index].kind).as_bytes());
                return Ok(());
            }
            Cell::Text(text) => {
                !dialect.always_enclose
                    && !text.is_empty()
                    && text != dialect.null_string
                    && (is_clean || !self.has_special(text.as_bytes()))
            }
            Cell::Null | Cell::Json(_) | Cell::Bytes(_) => false,
            _ => self.are_numbers_bare,
        };
        if is_bare {
            cell.write(self.style, out);
            return Ok(());
        }
        self.write_marked(self.columns[index].kind, cell, out)
    }

    #[inline]
    fn has_special(&self, text: &[u8]) -> bool {
        let [a, b, c, d, e] = self.specials;
        memchr::memchr3(a, b, c, text).is_some() || memchr::memchr2(d, e, text).is_some()
    }

    /// Sqoop's order: double the escape; escape the encloser or, with none, the delimiters; then enclose.
    #[inline(never)]
    fn write_marked(&self, kind: Kind, cell: Cell, out: &mut Vec<u8>) -> Result<()> {
        let dialect = &self.options.dialect;
        let marker = dialect.null_marker(kind);
        let spelt;
        let text = match cell {
            Cell::Null => marker,
            Cell::Text(text) | Cell::Json(text) => text,
            Cell::Bytes(bytes) if !dialect.is_csv && Reference::parse(bytes).is_some() => {
                std::str::from_utf8(bytes)?
            }
            _ => {
                spelt = cell.text(self.style);
                &spelt
            }
        };
        let (has_special, is_marker) =
            (self.has_special(text.as_bytes()), cell != Cell::Null && text == marker);
        let is_delimiter = |byte: u8| byte == dialect.field || byte == dialect.line;
        let needs_quotes = if dialect.is_csv {
            has_special || is_marker || text.is_empty()
        } else {
            text.bytes().any(is_delimiter)
        };
        let quote = dialect.enclose.filter(|_| dialect.always_enclose || needs_quotes);
        let escape = if dialect.is_csv { dialect.enclose } else { dialect.escape };
        let start = out.len();
        out.extend(quote);
        match escape.filter(|_| has_special) {
            None => out.extend_from_slice(text.as_bytes()),
            Some(escape) => text.bytes().for_each(|byte| {
                for _ in 0..1 + usize::from(byte == escape && !dialect.is_csv) {
                    if dialect.enclose.map_or(is_delimiter(byte), |enclose| byte == enclose) {
                        out.push(escape);
                    }
                    out.push(byte);
                }
            }),
        }
        out.extend(quote);
        if dialect.is_csv || !self.options.policy.is_safe() {
            return Ok(());
        }
        if is_marker {
            let (flag, other) = (
                if kind == Kind::Text { "--null-string" } else { "--null-non-string" },
                if marker == "\\N" { "NULL" } else { r"'\\N'" },
            );
            bail!(
                "the value {} would read back as NULL. Choose a marker that the data does not hold, as in {flag} {other}",
                words::excerpt(text)
            );
        }
        let written =
            || String::from_utf8_lossy(&out[start..]).into_owned() + &char::from(dialect.line).to_string();
        if has_special && read_records(&written(), dialect).ok().is_none_or(|records| records != [[text]]) {
            bail!(
                "the value {} would not read back as itself with these delimiters. Add --enclosed-by '\"' --escaped-by '\\\\', or use --as-avrodatafile",
                words::excerpt(text)
            );
        }
        Ok(())
    }
}

pub struct TextWriter {
    lines: Lines,
    encoder: Encoder<File>,
    buffer: Vec<u8>,
}

impl TextWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        let lines = match options.format {
            Format::Jsonl => Lines::json(&column::names(schema)),
            _ => Lines::delimited(Column::all_of(schema), &options.text),
        };
        let mut buffer = Vec::new();
        lines.write_header(&mut buffer)?;
        Ok(Self { lines, encoder: options.codec.unwrap_or_default().encoder(file)?, buffer })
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
