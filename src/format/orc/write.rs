//! Writes batches as ORC.

use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use orc_rust::ArrowWriterBuilder;
use orc_rust::compression::CompressionType;

use crate::base::limits;
use crate::format::codec::Codec;
use crate::format::writer::{WriteOptions, Writer};
use crate::value::{Cell, Kind, MICROS_A_DAY, View, flat_field, flatten, replace_columns};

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
                    refuse!(
                        Unsupported,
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
            Codec::Bzip2 => refuse!(
                Unsupported,
                "ORC has no bzip2. Choose deflate, snappy, zstd or none"
            ),
        };
        let schema = Arc::new(Schema::new(fields));
        let (batches, received) = std::sync::mpsc::sync_channel::<RecordBatch>(1);
        let stored = schema.clone();
        let thread = std::thread::spawn(move || {
            let mut builder = ArrowWriterBuilder::new(&mut file, stored)
                .with_stripe_byte_size(limits::ROW_GROUP_BYTES);
            if let Some(compression) = compression {
                builder = builder.with_compression(compression);
            }
            let mut writer = builder.try_build()?;
            received.iter().try_for_each(|batch| writer.write(&batch))?;
            writer.close()?;
            Ok(file.flush()?)
        });
        Ok(Self {
            batches,
            thread: Mutex::new(Some(thread)),
            schema,
        })
    }
}

/// The library does not name its calendar, so Java takes old days for Julian ones. And the format
/// itself cannot tell the last second of 1969 from the first of 1970.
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
    let ended = crate::base::parallel::lock(thread)
        .take()
        .and_then(|thread| thread.join().ok());
    ended.context("the ORC writer cannot hold these values. Use Parquet or Avro")?
}

impl Writer for OrcWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let flat = flatten(batch)?;
        let stored = replace_columns(&flat, self.schema.clone(), |index, array| {
            let view = View::column(&flat, index)?;
            if let Some(cell) = (0..array.len())
                .map(|row| view.get(row))
                .find(|cell| is_misread(*cell))
            {
                refuse!(
                    Unsupported,
                    "other programs would misread {cell} in ORC as we write it. Use Parquet or Avro"
                );
            }
            Ok(arrow::compute::cast(
                array,
                self.schema.field(index).data_type(),
            )?)
        })?;
        self.batches.send(stored).or_else(|_| outcome(&self.thread))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        drop(self.batches);
        outcome(&self.thread)
    }
}
