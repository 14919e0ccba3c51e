//! Finds out a file's format, and opens the reader or the writer for it.
//!
//! A file is known by its content, never by its name alone. To add a format, add it to each `match`
//! here.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, SchemaRef};

use super::kind::Format;
use super::layout::Layout;
use super::source::{ReadOptions, Source};
use super::writer::{WriteOptions, Writer};
use super::{avro, jsonl, lob, orc, parquet, sequencefile, text};
use crate::base::{disk, limits};
use crate::value::in_batches;

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path
            .extension()
            .map(|extension| extension.to_string_lossy().to_lowercase());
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
                refuse!(
                    Damaged,
                    "it does not begin as a .{named} file does: it is empty, damaged or wrongly \
                     named"
                )
            }
            ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                refuse!(
                    Unsupported,
                    "it is a spreadsheet or a zip archive. Save it as CSV"
                )
            }
            ([b'S', b'Q', b'L', b'i', b't', b'e', b' ', b'f', ..], _) => {
                refuse!(
                    Unsupported,
                    "it is a SQLite database. Read it with sqoop --connect jdbc:sqlite:FILE"
                )
            }
            _ if jsonl::is_json(path)? => Self::Jsonl,
            _ => Self::Text,
        })
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| *byte < 9)
}

pub fn open(
    path: &Path,
    format: Format,
    layout: Option<Layout>,
    options: &ReadOptions,
) -> Result<Box<dyn Source>> {
    require!(
        options.reader_schema.is_none() || format == Format::Avro,
        Invalid,
        "--reader-schema needs Avro, and this is {format}"
    );
    let source: Box<dyn Source> = match format {
        Format::Text => Box::new(text::TextFile::open(path, layout, options)?),
        Format::Jsonl => Box::new(jsonl::JsonFile::open(path, options)?),
        Format::Avro => Box::new(avro::AvroFile::open(path, options.reader_schema.clone())?),
        Format::Parquet => Box::new(parquet::ParquetFile::open(path)?),
        Format::SequenceFile => Box::new(sequencefile::SequenceRows::open(
            path,
            layout,
            &options.log,
        )?),
        Format::Orc => Box::new(orc::OrcFile::open(path)?),
        Format::LobFile => Box::new(lob::LobFile::open(path)?),
    };
    let schema = source.schema();
    require!(
        schema.fields().len() <= limits::COLUMNS,
        OverLimit,
        "it has more than the limit of {} columns",
        limits::COLUMNS
    );
    for field in schema.fields() {
        check_type(field.data_type(), 0)?;
    }
    Ok(source)
}

fn check_type(data_type: &DataType, depth: usize) -> Result<()> {
    limits::check_nesting(depth)?;
    match data_type {
        DataType::List(item)
        | DataType::LargeList(item)
        | DataType::FixedSizeList(item, _)
        | DataType::Map(item, _) => check_type(item.data_type(), depth + 1),
        DataType::Struct(fields) => fields
            .iter()
            .try_for_each(|field| check_type(field.data_type(), depth + 1)),
        DataType::Union(fields, _) => fields
            .iter()
            .try_for_each(|(_, field)| check_type(field.data_type(), depth)),
        // Even a NULL takes this many bytes in a batch.
        DataType::FixedSizeBinary(width) => {
            limits::declared_batch(i64::from(*width) * limits::BATCH_ROWS as i64)
        }
        _ => Ok(()),
    }
}

pub fn create(path: &Path, schema: &SchemaRef, options: &WriteOptions) -> Result<Box<dyn Writer>> {
    disk::create_folder(disk::parent(path))?;
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    Ok(match options.format {
        Format::Text | Format::Jsonl => Box::new(text::TextWriter::new(file, schema, options)?),
        Format::Avro => Box::new(avro::AvroWriter::new(file, schema, options)?),
        Format::Parquet => Box::new(parquet::ParquetWriter::new(file, schema, options)?),
        Format::SequenceFile => Box::new(sequencefile::RowWriter::new(file, schema, options)?),
        Format::Orc => Box::new(orc::OrcWriter::new(file, schema, options)?),
        Format::LobFile => {
            refuse!(
                Unsupported,
                "a LobFile is written only by sqoop import, for values over --inline-lob-limit"
            )
        }
    })
}

/// Writes rows that are already in memory as one file, and gives its size.
pub fn write_file(path: &Path, batch: &RecordBatch, options: &WriteOptions) -> Result<u64> {
    let mut writer = create(path, batch.schema_ref(), options)?;
    in_batches(batch).try_for_each(|batch| writer.write(&batch))?;
    writer.finish()?;
    disk::size(path)
}
