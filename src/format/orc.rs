//! ORC: Hive's columnar format.
//!
//! ```text
//! "ORC", stripes (index, data, stripe footer), file footer, postscript, one byte of postscript length
//! ```
//!
//! `orc-rust` reads every type, but writes no decimal, time of day or nested column, so those are refused.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use orc_rust::compression::CompressionType;
use orc_rust::projection::ProjectionMask;
use orc_rust::{ArrowReaderBuilder, ArrowWriterBuilder, TimestampPrecision};

use super::meter::{Chunks, Metered};
use super::{Anatomy, Batches, Codec, Scan, Source, WriteOptions, Writer, until_error};
use crate::value::Cell;
use crate::value::Kind;
use crate::value::MICROS_A_DAY;
use crate::value::View;
use crate::value::flat_field;
use crate::value::flatten;
use crate::value::replace_columns;
use crate::base::limits;
use crate::base::words;

impl orc_rust::reader::ChunkReader for Chunks {
    type T = Metered;

    fn len(&self) -> u64 {
        self.length
    }

    fn get_read(&self, start: u64) -> std::io::Result<Metered> {
        self.reader_at(start)
    }

    fn get_bytes(&self, start: u64, length: u64) -> std::io::Result<bytes::Bytes> {
        self.bytes_at(start, length)
    }
}

pub struct OrcFile {
    chunks: Chunks,
    schema: SchemaRef,
}

fn reader(chunks: Chunks) -> Result<ArrowReaderBuilder<Chunks>> {
    let builder = ArrowReaderBuilder::try_new(chunks)
        .context("its footer is missing or damaged (was the file cut short?)")?;
    // Nanoseconds would overflow outside 1677 to 2262. The library refuses a value that microseconds cannot hold.
    Ok(builder.with_timestamp_precision(TimestampPrecision::Microsecond))
}

impl OrcFile {
    pub fn open(path: &Path) -> Result<Self> {
        let chunks = Chunks::open(path)?;
        Ok(Self { schema: reader(chunks.clone())?.schema(), chunks })
    }
}

impl Source for OrcFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let mut builder = reader(self.chunks.counting_into(&scan.meter))?.with_batch_size(limits::BATCH_ROWS);
        if let Some(names) = &scan.columns {
            let mask = ProjectionMask::named_roots(builder.file_metadata().root_data_type(), names);
            builder = builder.with_projection(mask);
        }
        let mut batches = builder.build();
        Ok(Box::new(until_error(move || batches.next().transpose().context("a stripe cannot be decoded"))))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let builder = reader(self.chunks.clone())?;
        let metadata = builder.file_metadata();
        let codec = metadata
            .compression()
            .map_or("none".into(), |it| it.compression_type().to_string().to_lowercase());
        let mut anatomy = Anatomy { rows: metadata.number_of_rows(), codec, ..Anatomy::default() };
        anatomy.header.push(("format version".into(), metadata.file_format_version().into()));
        anatomy.add(0, "magic", 0..3, "ORC");
        let mut end = 3;
        for (number, stripe) in metadata.stripe_metadatas().iter().enumerate() {
            let data = stripe.offset() + stripe.index_length();
            end = stripe.footer_offset() + stripe.footer_length();
            anatomy.add(
                0,
                format!("stripe {number}"),
                stripe.offset()..end,
                words::count(stripe.number_of_rows(), "row"),
            );
            anatomy.add(1, "index", stripe.offset()..data, "statistics within the stripe");
            anatomy.add(1, "data", data..stripe.footer_offset(), "the streams of each column");
            anatomy.add(1, "stripe footer", stripe.footer_offset()..end, "where each stream is");
        }
        anatomy.add(0, "footer", end..self.chunks.length, "schema, stripes and statistics");
        Ok(anatomy)
    }
}

/// The library's writer cannot move between threads, so it lives on one of its own.
pub struct OrcWriter {
    batches: std::sync::mpsc::SyncSender<RecordBatch>,
    thread: Mutex<Option<std::thread::JoinHandle<Result<()>>>>,
    schema: SchemaRef,
}

impl OrcWriter {
    pub fn new(mut file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        let mut fields = Vec::new();
        for field in schema.fields() {
            let stored = match Kind::of(&flat_field(field)) {
                Some(Kind::Decimal(..) | Kind::Number | Kind::Time | Kind::Json) => {
                    bail!(
                        "column {} is {}, which our ORC writer cannot hold. Use Parquet or Avro",
                        field.name(),
                        field.data_type()
                    )
                }
                Some(Kind::Timestamp) => Kind::Timestamp.field(field.name()),
                _ => flat_field(field).with_nullable(true),
            };
            fields.push(stored);
        }
        let compression = match options.codec.unwrap_or(Codec::Deflate) {
            Codec::None => None,
            Codec::Gzip | Codec::Deflate => Some(CompressionType::Zlib),
            Codec::Snappy => Some(CompressionType::Snappy),
            Codec::Zstd => Some(CompressionType::Zstd),
            Codec::Bzip2 => bail!("ORC has no bzip2. Choose deflate, snappy, zstd or none"),
        };
        let schema = Arc::new(Schema::new(fields));
        let (batches, received) = std::sync::mpsc::sync_channel::<RecordBatch>(1);
        let stored = schema.clone();
        let thread = std::thread::spawn(move || {
            let builder =
                ArrowWriterBuilder::new(&mut file, stored).with_stripe_byte_size(limits::ROW_GROUP_BYTES);
            let mut writer =
                compression.into_iter().fold(builder, ArrowWriterBuilder::with_compression).try_build()?;
            received.iter().try_for_each(|batch| writer.write(&batch))?;
            writer.close()?;
            Ok(file.flush()?)
        });
        Ok(Self { batches, thread: Mutex::new(Some(thread)), schema })
    }
}

/// The library does not name its calendar, so Java takes old days for Julian ones. And the format itself cannot
/// tell the last second of 1969 from the first of 1970.
fn is_misread(cell: Cell) -> bool {
    const FIRST_GREGORIAN_DAY: i64 = -141_427;
    match cell {
        Cell::Date(days) => i64::from(days) < FIRST_GREGORIAN_DAY,
        Cell::Timestamp(micros) => {
            micros < FIRST_GREGORIAN_DAY * MICROS_A_DAY || (-999_000..0).contains(&micros)
        }
        _ => false,
    }
}

fn outcome(thread: &Mutex<Option<std::thread::JoinHandle<Result<()>>>>) -> Result<()> {
    let ended = crate::base::parallel::lock(thread).take().and_then(|thread| thread.join().ok());
    ended.context("the ORC writer cannot hold these values. Use Parquet or Avro")?
}

impl Writer for OrcWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let flat = flatten(batch)?;
        let stored = replace_columns(&flat, self.schema.clone(), |index, array| {
            let view = View::column(&flat, index)?;
            if let Some(cell) = (0..array.len()).map(|row| view.get(row)).find(|cell| is_misread(*cell)) {
                bail!("other programs would misread {cell} in ORC as we write it. Use Parquet or Avro");
            }
            Ok(arrow::compute::cast(array, self.schema.field(index).data_type())?)
        })?;
        self.batches.send(stored).or_else(|_| outcome(&self.thread))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        drop(self.batches);
        outcome(&self.thread)
    }
}
