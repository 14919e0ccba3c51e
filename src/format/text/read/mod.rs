//! Reads delimited text into batches, by a known layout or by a guessed one.

mod survey;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};

use anyhow::{Context, Result, bail};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use encoding_rs::Encoding;

use super::Dialect;
use super::chunk::{Chunk, Chunker};
use super::column_type::ColumnType;
use super::split::{Field, Record, Splitter};
use crate::value::BatchBuilder;
use crate::value::Builder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::schema_of;
use crate::format::lob::Reference;
use crate::format::meter::Metered;
use crate::format::Anatomy;
use crate::format::Batches;
use crate::format::Codec;
use crate::format::Layout;
use crate::format::Meter;
use crate::format::ReadOptions;
use crate::format::Scan;
use crate::format::Source;
use crate::format::until_error;
use crate::base::log::Log;
use crate::base::disk;
use crate::base::parallel;
use crate::base::words;

const SAMPLE_ROWS: usize = 10_000;

/// A value does not fit the type that was guessed from a sample. Guessing from every row will succeed.
#[derive(Debug)]
pub struct Retype;

impl fmt::Display for Retype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value is unlike the others of its column. Did the file change while it was read?")
    }
}

impl std::error::Error for Retype {}

/// A file's text as UTF-8, decompressed and without its byte-order mark.
pub fn decoded(
    path: &Path,
    encoding: Option<&'static Encoding>,
    meter: &Meter,
) -> Result<Box<dyn Read + Send>> {
    let plain = Codec::of_file(path)?.decoder(Metered::open(path, meter)?)?;
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(plain),
    ))
}

/// A file's text in pieces of whole lines.
pub fn line_chunks(
    path: &Path,
    encoding: Option<&'static Encoding>,
    meter: &Meter,
) -> Result<impl Iterator<Item = Result<Chunk>> + use<>> {
    let mut chunks = Chunker::new(decoded(path, encoding, meter)?, &Splitter::new(&Dialect::default()), 0)?;
    Ok(until_error(move || chunks.next()))
}

/// The fields of every record in a piece of text.
pub fn read_records(text: &str, dialect: &Dialect) -> Result<Vec<Vec<String>>> {
    let splitter = Splitter::new(dialect);
    let (mut record, mut records, mut at) = (splitter.record(text), Vec::new(), 0);
    while at < text.len() {
        at = splitter.split(at, true, &mut record)?.unwrap_or(text.len());
        records.push(record.fields().map(|field| field.text.to_string()).collect());
    }
    Ok(records)
}

/// Parses text that is already in memory.
pub fn read_rows(text: &str, layout: &Layout) -> Result<RecordBatch> {
    let file = TextFile::open(Path::new(""), Some(layout.clone()), &ReadOptions::default())?;
    file.parse(&Chunk { text: text.to_string(), first_line: 1 }, &vec![true; layout.columns.len()])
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
        let is_known = layout.is_some();
        let Layout { columns, dialect } =
            layout.unwrap_or(Layout { columns: Vec::new(), dialect: Dialect::default() });
        let mut file = Self {
            path: path.to_path_buf(),
            encoding: options.csv.encoding,
            splitter: Splitter::new(&dialect),
            skipped: 0,
            columns,
            types: None,
            is_lines: false,
            log: options.log.clone(),
            blank_rows_note: Arc::new(Once::new()),
            totals_note: Arc::new(Once::new()),
        };
        if !is_known {
            let sample_rows = options.row_limit.or(options.guesses_from_sample.then_some(SAMPLE_ROWS));
            file.guess_layout(&options.csv, sample_rows)?;
        }
        Ok(file)
    }

    fn chunks(&self, meter: &Meter) -> Result<impl Iterator<Item = Result<Chunk>> + use<>> {
        let mut chunks =
            Chunker::new(decoded(&self.path, self.encoding, meter)?, &self.splitter, self.skipped)?;
        Ok(until_error(move || chunks.next()))
    }

    #[inline]
    fn check_width(&self, record: &Record) -> Result<()> {
        if record.len() == self.columns.len() { Ok(()) } else { self.check_other_width(record) }
    }

    fn check_other_width(&self, record: &Record) -> Result<()> {
        let (found, width, dialect) = (record.len(), self.columns.len(), &self.splitter.dialect);
        // Spreadsheets pad rows with empty cells, past the end of the header too.
        if self.skipped > 0 && found > width && record.fields().skip(width).all(|field| field.text.is_empty())
        {
            return Ok(());
        }
        let fix = match found > width {
            true => "Quote the values that hold the delimiter",
            false => "Check the delimiter, and quote the values that hold a newline",
        };
        let separator = words::excerpt(&char::from(dialect.field).to_string());
        bail!(
            "{} separated by {separator}, for {}. {fix}",
            words::count(found, "field"),
            words::count(width, "column")
        )
    }

    fn is_kept(&self, index: usize) -> bool {
        self.types.as_ref().is_none_or(|types| types[index] != ColumnType::Dropped)
    }

    fn parse(&self, chunk: &Chunk, wanted: &[bool]) -> Result<RecordBatch> {
        let kept = self.columns.iter().zip(wanted).filter(|(_, wanted)| **wanted);
        let mut batch = BatchBuilder::new(&kept.map(|(column, _)| column.clone()).collect::<Vec<_>>());
        chunk.each_record(&self.splitter, |record| {
            if self.is_lines {
                batch.push_row(record.fields().map(|field| Cell::Text(field.text)))?;
                return Ok(());
            }
            let is_empty_line = || record.len() == 1 && self.columns.len() > 1 && record.is_blank();
            if if self.types.is_some() { record.is_blank() } else { is_empty_line() } {
                self.blank_rows_note.call_once(|| {
                    self.log.note(format_args!("{}: empty rows are left out", disk::name(&self.path)))
                });
                return Ok(());
            }
            self.check_width(record)?;
            let is_total = |field: Field| {
                ["total", "grand total"].iter().any(|word| field.text.eq_ignore_ascii_case(word))
            };
            if self.types.is_some() && record.fields().next().is_some_and(is_total) {
                self.totals_note.call_once(|| {
                    self.log.warn(format_args!(
                        "{}: a row that starts with Total is read as data. If it sums the others, delete it",
                        disk::name(&self.path)
                    ))
                });
            }
            let mut builders = batch.columns.iter_mut();
            for (index, (field, wanted)) in record.fields().zip(wanted).enumerate() {
                match (if *wanted { builders.next() } else { None }, &self.types) {
                    (Some(builder), Some(types)) => {
                        types[index].push(field.text, field.is_quoted, builder).ok_or(Retype)?
                    }
                    (Some(builder), None) => self
                        .push_known(field, builder)
                        .with_context(|| format!("column {}", self.columns[index].name))?,
                    (None, _) if !self.is_kept(index) && !field.text.trim().is_empty() => bail!(Retype),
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
        let (dialect, kind) = (&self.splitter.dialect, builder.kind());
        let is_marker = field.text == dialect.null_marker(kind);
        let is_null = match dialect.is_csv {
            true => !field.is_quoted && (is_marker || (field.text.is_empty() && kind != Kind::Text)),
            false => is_marker || (field.text.is_empty() && !matches!(kind, Kind::Text | Kind::Bytes)),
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
        let kept = self.columns.iter().enumerate().filter(|(index, _)| self.is_kept(*index));
        schema_of(&kept.map(|(_, column)| column.clone()).collect::<Vec<_>>())
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let is_wanted = |(index, column): (usize, &Column)| {
            self.is_kept(index) && scan.columns.as_ref().is_none_or(|names| names.contains(&column.name))
        };
        let wanted: Vec<_> = self.columns.iter().enumerate().map(is_wanted).collect();
        let file = self.clone();
        Ok(Box::new(parallel::map_stream(self.chunks(&scan.meter)?, move |chunk| file.parse(&chunk, &wanted))))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let (codec, size) = (Codec::of_file(&self.path)?, disk::size(&self.path)?);
        let mut anatomy = Anatomy { rows: self.count_rows()?, codec: codec.name(), ..Anatomy::default() };
        if !self.is_lines {
            anatomy.header.push((
                "delimiter".into(),
                words::excerpt(&char::from(self.splitter.dialect.field).to_string()),
            ));
        }
        let header = if codec == Codec::None { (self.skipped as u64).min(size) } else { 0 };
        if header > 0 {
            anatomy.add(0, "header", 0..header, "column names, no types");
        }
        anatomy.add(0, "rows", header..size, words::count(anatomy.rows, "row"));
        Ok(anatomy)
    }
}
