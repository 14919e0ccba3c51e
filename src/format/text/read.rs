//! Reads delimited text into batches, by a known layout or by a guessed one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use encoding_rs::Encoding;

use super::chunk::{Chunk, record_chunks};
use super::column_type::ColumnType;
use super::dialect::Dialect;
use super::split::{Field, Splitter};
use super::survey::{self, Survey};
use crate::base::log::Log;
use crate::base::{disk, parallel, words};
use crate::format::anatomy::Anatomy;
use crate::format::codec::Codec;
use crate::format::layout::Layout;
use crate::format::lob::Reference;
use crate::format::source::{Batches, ReadOptions, Scan, Source};
use crate::value::{BatchBuilder, Builder, Cell, Column, Kind, schema_of};

const SAMPLE_ROWS: usize = 10_000;

/// A value does not fit the type that was guessed from a sample. Guessing from every row will
/// succeed.
#[cold]
fn wrong_guess() -> anyhow::Error {
    refusal!(
        WrongGuess,
        "a value is unlike the others of its column. Did the file change while it was read?"
    )
}

/// The fields of every record in a piece of text.
pub fn read_records(text: &str, dialect: &Dialect) -> Result<Vec<Vec<String>>> {
    let splitter = Splitter::new(dialect);
    let mut record = splitter.record(text);
    let mut records = Vec::new();
    let mut at = 0;
    while at < text.len() {
        at = splitter.split(at, true, &mut record)?.unwrap_or(text.len());
        records.push(
            record
                .fields()
                .map(|field| field.text.to_string())
                .collect(),
        );
    }
    Ok(records)
}

/// Parses text that is already in memory.
pub fn read_rows(text: &str, layout: &Layout) -> Result<RecordBatch> {
    let file = TextFile::open(Path::new(""), Some(layout.clone()), &ReadOptions::default())?;
    file.parse(
        &Chunk {
            text: text.to_string(),
            first_line: 1,
        },
        &vec![true; layout.columns.len()],
    )
}

#[derive(Clone)]
pub struct TextFile {
    path: PathBuf,
    encoding: Option<&'static Encoding>,
    splitter: Splitter,
    skipped: usize,
    /// One for each field of a record.
    columns: Vec<Column>,
    /// `None` where the layout is known, and values are spelt as Sqoop spells them.
    types: Option<Vec<ColumnType>>,
    is_lines: bool,
    log: Log,
    blank_rows_note: Arc<Once>,
    totals_note: Arc<Once>,
}

impl TextFile {
    pub fn open(path: &Path, layout: Option<Layout>, options: &ReadOptions) -> Result<Self> {
        let found = match layout {
            Some(Layout { columns, dialect }) => Survey {
                splitter: Splitter::new(&dialect),
                skipped: 0,
                columns,
                types: None,
                is_lines: false,
            },
            None => {
                let sample_rows = options
                    .row_limit
                    .or(options.guesses_from_sample.then_some(SAMPLE_ROWS));
                survey::of(path, &options.csv, sample_rows, &options.log)?
            }
        };
        Ok(Self {
            path: path.to_path_buf(),
            encoding: options.csv.encoding,
            splitter: found.splitter,
            skipped: found.skipped,
            columns: found.columns,
            types: found.types,
            is_lines: found.is_lines,
            log: options.log.clone(),
            blank_rows_note: Arc::new(Once::new()),
            totals_note: Arc::new(Once::new()),
        })
    }

    fn is_kept(&self, index: usize) -> bool {
        self.types
            .as_ref()
            .is_none_or(|types| types[index] != ColumnType::Dropped)
    }

    fn parse(&self, chunk: &Chunk, wanted: &[bool]) -> Result<RecordBatch> {
        let kept = self
            .columns
            .iter()
            .zip(wanted)
            .filter(|(_, wanted)| **wanted);
        let mut batch =
            BatchBuilder::new(&kept.map(|(column, _)| column.clone()).collect::<Vec<_>>());
        chunk.each_record(&self.splitter, |record| {
            if self.is_lines {
                batch.push_row(record.fields().map(|field| Cell::Text(field.text)))?;
                return Ok(());
            }
            let is_empty_line = || record.len() == 1 && self.columns.len() > 1 && record.is_blank();
            let is_left_out = if self.types.is_some() {
                record.is_blank()
            } else {
                is_empty_line()
            };
            if is_left_out {
                self.blank_rows_note.call_once(|| {
                    self.log.note(format_args!(
                        "{}: empty rows are left out",
                        disk::name(&self.path)
                    ))
                });
                return Ok(());
            }
            self.splitter
                .check_width(record, self.columns.len(), self.skipped > 0)?;
            let is_total = |field: Field| {
                ["total", "grand total"]
                    .iter()
                    .any(|word| field.text.eq_ignore_ascii_case(word))
            };
            if self.types.is_some() && record.fields().next().is_some_and(is_total) {
                self.totals_note.call_once(|| {
                    self.log.warn(format_args!(
                        "{}: a row that starts with Total is read as data. If it sums the \
                         others, delete it",
                        disk::name(&self.path)
                    ))
                });
            }
            let mut builders = batch.columns.iter_mut();
            for (index, (field, wanted)) in record.fields().zip(wanted).enumerate() {
                match (if *wanted { builders.next() } else { None }, &self.types) {
                    (Some(builder), Some(types)) => types[index]
                        .push(field.text, field.is_quoted, builder)
                        .ok_or_else(wrong_guess)?,
                    (Some(builder), None) => self
                        .push_known(field, builder)
                        .with_context(|| format!("column {}", self.columns[index].name))?,
                    (None, _) if !self.is_kept(index) && !field.text.trim().is_empty() => {
                        return Err(wrong_guess());
                    }
                    (None, _) => {}
                }
            }
            batch.end_row();
            Ok(())
        })?;
        batch.finish()
    }

    #[inline]
    fn push_known(&self, field: Field, builder: &mut Builder) -> Result<()> {
        let dialect = &self.splitter.dialect;
        let kind = builder.kind();
        let is_marker = field.text == dialect.null_marker(kind);
        let is_null = if dialect.is_csv {
            !field.is_quoted && (is_marker || (field.text.is_empty() && kind != Kind::Text))
        } else {
            is_marker || (field.text.is_empty() && !matches!(kind, Kind::Text | Kind::Bytes))
        };
        match kind {
            _ if is_null => builder.push(Cell::Null),
            Kind::Bytes if Reference::parse(field.text.as_bytes()).is_some() => {
                builder.push_bytes(field.text.as_bytes())
            }
            _ => builder.push_text(field.text),
        }
    }
}

impl Source for TextFile {
    fn schema(&self) -> SchemaRef {
        let kept = self
            .columns
            .iter()
            .enumerate()
            .filter(|(index, _)| self.is_kept(*index));
        schema_of(&kept.map(|(_, column)| column.clone()).collect::<Vec<_>>())
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let is_wanted = |(index, column): (usize, &Column)| {
            self.is_kept(index)
                && scan
                    .columns
                    .as_ref()
                    .is_none_or(|names| names.contains(&column.name))
        };
        let wanted: Vec<_> = self.columns.iter().enumerate().map(is_wanted).collect();
        let file = self.clone();
        Ok(Box::new(parallel::map_stream(
            record_chunks(
                &self.path,
                self.encoding,
                &self.splitter,
                self.skipped,
                &scan.meter,
            )?,
            move |chunk| file.parse(&chunk, &wanted),
        )))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let codec = Codec::of_file(&self.path)?;
        let size = disk::size(&self.path)?;
        let mut anatomy = Anatomy {
            rows: self.count_rows()?,
            codec: codec.name(),
            ..Anatomy::default()
        };
        if !self.is_lines {
            anatomy.header.push((
                "delimiter".into(),
                words::excerpt(&char::from(self.splitter.dialect.field).to_string()),
            ));
        }
        let header = if codec == Codec::None {
            (self.skipped as u64).min(size)
        } else {
            0
        };
        if header > 0 {
            anatomy.add(0, "header", 0..header, "column names, no types");
        }
        anatomy.add(0, "rows", header..size, words::count(anatomy.rows, "row"));
        Ok(anatomy)
    }
}
