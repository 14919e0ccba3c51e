//! File formats. Each is a [`Source`] of Arrow batches and a [`Writer`] of them, written once for import,
//! export, `convert`, `sql` and the labs. A file is known by its content, never by its name alone.

pub mod avro;
mod codec;
mod dataset;
mod filter;
pub mod hadoop;
mod jsonl;
mod layout;
pub mod lob;
mod meter;
mod orc;
pub mod parquet;
pub mod sequencefile;
pub mod text;

use std::fmt::{self, Display};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};
pub use codec::Codec;
pub use dataset::{Dataset, partition_folder};
pub use filter::{Bound, Filter, Operator};
pub use layout::Layout;
pub use meter::Meter;
use serde::{Deserialize, Serialize};

use crate::base::clock::Marker;
use crate::base::log::Log;
use crate::base::memory::IS_DECODING;
use crate::base::disk;
use crate::base::limits;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Jsonl,
    Avro,
    Parquet,
    SequenceFile,
    Orc,
    LobFile,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let head = disk::head(path, 64)?;
        Ok(match (&head[..], extension.as_deref()) {
            ([b'P', b'A', b'R', b'1', 0x15 | 0x26, ..], _)
            | ([b'P', b'A', b'R', b'1', ..], Some("parquet")) => Self::Parquet,
            ([b'O', b'b', b'j', 1, ..], _) => Self::Avro,
            ([b'S', b'E', b'Q', 0..=8, ..], _) => Self::SequenceFile,
            ([b'L', b'O', b'B', 0, ..], _) => Self::LobFile,
            // A CSV header may begin with these letters too, but it has no control bytes.
            ([b'O', b'R', b'C', ..], _) if is_binary(&head) => Self::Orc,
            ([b'P', b'A', b'R', b'1', ..], _) if is_binary(&head) => Self::Parquet,
            (_, Some(named @ ("parquet" | "avro" | "orc" | "seq" | "lob"))) => {
                bail!("it does not begin as a .{named} file does: it is empty, damaged or wrongly named")
            }
            ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                bail!("it is a spreadsheet or a zip archive. Save it as CSV")
            }
            ([b'S', b'Q', b'L', b'i', b't', b'e', b' ', b'f', ..], _) => {
                bail!("it is a SQLite database. Read it with sqoop --connect jdbc:sqlite:FILE")
            }
            _ if jsonl::is_json(path)? => Self::Jsonl,
            _ => Self::Text,
        })
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| *byte < 9)
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Jsonl => "JSON Lines",
            Self::Orc => "ORC",
            other => return write!(f, "{other:?}"),
        })
    }
}

pub type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

/// How to understand a file.
#[derive(Clone, Default)]
pub struct ReadOptions {
    pub csv: text::CsvOptions,
    /// The columns and delimiters of text files, whatever the metastore says of them.
    pub text_layout: Option<Layout>,
    /// The same, for any schemaless file that the metastore does not know.
    pub fallback_layout: Option<Layout>,
    /// An Avro schema, as JSON, to resolve Avro files against.
    pub reader_schema: Option<String>,
    /// Guess a CSV's types from its first rows, not from all. A later misfit is a [`text::Retype`].
    pub guesses_from_sample: bool,
    /// No more rows than this will be read, so no more need be looked at.
    pub row_limit: Option<usize>,
    pub log: Log,
}

impl ReadOptions {
    /// For files that were written just now, and are not in the metastore yet.
    pub fn laid_out(layout: Layout, log: &Log) -> Self {
        Self { text_layout: Some(layout.clone()), fallback_layout: Some(layout), log: log.clone(), ..Self::default() }
    }
}

/// What to read of it. A source may return more than was asked for, never less.
#[derive(Clone, Default)]
pub struct Scan {
    pub columns: Option<Vec<String>>,
    pub filters: Vec<Filter>,
    pub meter: Meter,
}

/// An opened file. It holds the schema, but no file handle.
pub trait Source: Send + Sync {
    fn schema(&self) -> SchemaRef;
    fn read(&self, scan: &Scan) -> Result<Batches>;
    fn anatomy(&self) -> Result<Anatomy>;

    fn count_rows(&self) -> Result<u64> {
        self.read(&Scan { columns: Some(Vec::new()), ..Scan::default() })?
            .map(|batch| Ok(batch?.num_rows() as u64))
            .sum()
    }
}

/// Where a file's bytes go.
#[derive(Default, Serialize)]
pub struct Anatomy {
    pub rows: u64,
    pub codec: String,
    pub writer: Option<String>,
    /// Other things that the header says, by name.
    pub header: Vec<(String, String)>,
    pub regions: Vec<Region>,
}

#[derive(Serialize)]
pub struct Region {
    /// 0 for the parts that tile the file; more for the parts of a part.
    pub depth: usize,
    pub name: String,
    pub offset: u64,
    pub bytes: u64,
    pub detail: String,
}

impl Anatomy {
    fn add(
        &mut self,
        depth: usize,
        name: impl Into<String>,
        range: std::ops::Range<u64>,
        detail: impl Into<String>,
    ) {
        let bytes = range.end.saturating_sub(range.start);
        self.regions.push(Region {
            depth,
            name: name.into(),
            offset: range.start,
            bytes,
            detail: detail.into(),
        });
    }
}

fn open(
    path: &Path,
    format: Format,
    layout: Option<Layout>,
    options: &ReadOptions,
) -> Result<Box<dyn Source>> {
    ensure!(
        options.reader_schema.is_none() || format == Format::Avro,
        "--reader-schema needs Avro, and this is {format}"
    );
    let source: Box<dyn Source> = match format {
        Format::Text => Box::new(text::TextFile::open(path, layout, options)?),
        Format::Jsonl => Box::new(jsonl::JsonFile::open(path, options)?),
        Format::Avro => Box::new(avro::AvroFile::open(path, options.reader_schema.clone())?),
        Format::Parquet => Box::new(parquet::ParquetFile::open(path)?),
        Format::SequenceFile => Box::new(sequencefile::SequenceRows::open(path, layout, &options.log)?),
        Format::Orc => Box::new(orc::OrcFile::open(path)?),
        Format::LobFile => Box::new(lob::LobFile::open(path)?),
    };
    let schema = source.schema();
    ensure!(
        schema.fields().len() <= limits::COLUMNS,
        "it has more than the limit of {} columns",
        limits::COLUMNS
    );
    ensure!(
        schema.fields().iter().all(|field| depth(field.data_type()) <= limits::NESTING),
        "it nests deeper than the limit of {} levels",
        limits::NESTING
    );
    Ok(source)
}

fn depth(data_type: &DataType) -> usize {
    match data_type {
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => 1 + depth(item.data_type()),
        DataType::Struct(fields) => {
            1 + fields.iter().map(|field| depth(field.data_type())).max().unwrap_or(0)
        }
        _ => 0,
    }
}

/// The libraries' decoders panic on some damaged files.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_decoding = IS_DECODING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    outcome.unwrap_or_else(|_| {
        Err(anyhow!("the file is damaged: its data does not match its own description of it"))
    })
}

/// Turns a fallible `next` into an iterator that ends at its first error.
fn until_error<T>(
    mut next: impl FnMut() -> Result<Option<T>> + Send,
) -> impl Iterator<Item = Result<T>> + Send {
    let mut has_failed = false;
    std::iter::from_fn(move || {
        let item = if has_failed { None } else { guarded(&mut next).transpose() };
        has_failed |= matches!(item, Some(Err(_)));
        item
    })
}

#[derive(Clone, Default)]
pub struct WriteOptions {
    pub format: Format,
    /// `None` is the format's default: Snappy for Parquet, zlib for ORC, and no compression for the rest.
    pub codec: Option<Codec>,
    pub marker: Marker,
    /// How many more threads may encode and compress. The bytes written are the same for any number.
    pub spare_threads: usize,
    pub text: text::TextOptions,
    pub avro: avro::AvroForm,
    pub parquet: parquet::ParquetOptions,
    pub sequence: sequencefile::SequenceOptions,
}

impl WriteOptions {
    /// What Hadoop puts after `part-m-00000`.
    pub fn suffix(&self) -> &'static str {
        match self.format {
            Format::Text | Format::Jsonl => self.codec.unwrap_or_default().suffix(),
            Format::Avro => ".avro",
            Format::Parquet => ".parquet",
            Format::Orc => ".orc",
            Format::SequenceFile | Format::LobFile => "",
        }
    }
}

pub trait Writer: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Keeps the disk busy while rows are still being encoded, so that the final sync has little left to wait for.
struct WriteBehind {
    writer: Box<dyn Writer>,
    path: PathBuf,
    batches: usize,
}

impl Writer for WriteBehind {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        const BATCHES_BETWEEN: usize = 16;
        self.batches += 1;
        if self.batches.is_multiple_of(BATCHES_BETWEEN) {
            crate::base::platform::start_writeback(&self.path);
        }
        self.writer.write(batch)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.writer.finish()
    }
}

pub fn create(path: &Path, schema: &SchemaRef, options: &WriteOptions) -> Result<Box<dyn Writer>> {
    disk::create_folder(disk::parent(path))?;
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    let writer: Box<dyn Writer> = match options.format {
        Format::Text | Format::Jsonl => Box::new(text::TextWriter::new(file, schema, options)?),
        Format::Avro => Box::new(avro::AvroWriter::new(file, schema, options)?),
        Format::Parquet => Box::new(parquet::ParquetWriter::new(file, schema, options)?),
        Format::SequenceFile => Box::new(sequencefile::RowWriter::new(file, schema, options)?),
        Format::Orc => Box::new(orc::OrcWriter::new(file, schema, options)?),
        Format::LobFile => {
            bail!("a LobFile is written only by sqoop import, for values over --inline-lob-limit")
        }
    };
    Ok(Box::new(WriteBehind { writer, path: path.to_path_buf(), batches: 0 }))
}

/// A batch in pieces of the size that a reader would hand over.
pub fn in_batches(batch: &RecordBatch) -> impl Iterator<Item = RecordBatch> {
    in_pieces(batch, limits::BATCH_ROWS)
}

pub fn in_pieces(batch: &RecordBatch, most_rows: usize) -> impl Iterator<Item = RecordBatch> {
    let rows = batch.num_rows();
    (0..rows).step_by(most_rows).map(move |start| batch.slice(start, most_rows.min(rows - start)))
}

/// Writes rows that are already in memory as one file, and gives its size.
pub fn write_file(path: &Path, batch: &RecordBatch, options: &WriteOptions) -> Result<u64> {
    let mut writer = create(path, batch.schema_ref(), options)?;
    in_batches(batch).try_for_each(|batch| writer.write(&batch))?;
    writer.finish()?;
    disk::size(path)
}
