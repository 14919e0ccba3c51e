//! Writes batches as Avro rows.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef, TimeUnit};
use arrow_avro::writer::format::AvroBinaryFormat;
use arrow_avro::writer::{EncodedRows, Encoder, WriterBuilder};

use super::container::Header;
use super::read::arrow_schema;
use super::schema::{AvroForm, native_schema, sqoop_schema};
use crate::base::parallel;
use crate::format::codec::Codec;
use crate::format::writer::{WriteOptions, Writer};
use crate::value::{self, Builder, Kind, MICROS_A_DAY, View, flat_field, flatten, replace_columns};

/// Java's writer ends a block once it is this long.
const BLOCK_BYTES: usize = 64_000;

struct RowEncoder {
    encoder: Encoder,
    /// The columns as the Avro schema has them.
    stored: SchemaRef,
    /// Where each is in the caller's batches.
    sources: Vec<usize>,
    json: String,
}

impl RowEncoder {
    fn new(schema: &Schema, form: &AvroForm) -> Result<Self> {
        let mut sources: Vec<usize> = (0..schema.fields().len()).collect();
        let (json, mut fields): (String, Vec<Field>) = match form {
            AvroForm::Native => {
                let is_direct = |field: &Field| {
                    field.data_type().is_nested()
                        || matches!(
                            field.data_type(),
                            DataType::Timestamp(TimeUnit::Nanosecond, _)
                        )
                };
                let fields: Vec<_> = schema
                    .fields()
                    .iter()
                    .map(|field| {
                        if is_direct(field) {
                            field.as_ref().clone()
                        } else {
                            flat_field(field)
                        }
                    })
                    .collect();
                (native_schema(&Schema::new(fields.clone()))?, fields)
            }
            AvroForm::Sqoop {
                table,
                columns,
                has_logical_decimals,
            } => (
                sqoop_schema(table.as_deref(), columns, *has_logical_decimals),
                Vec::new(),
            ),
            AvroForm::Given(json) => (
                serde_json::from_str::<serde_json::Value>(json)
                    .context("the Avro schema is not JSON")?
                    .to_string(),
                Vec::new(),
            ),
        };
        let declared = arrow_schema(&json, None)?;
        if fields.is_empty() {
            fields = declared
                .fields()
                .iter()
                .map(|field| field.as_ref().clone())
                .collect();
        }
        if let AvroForm::Given(_) = form {
            let names = value::names(schema);
            sources = fields
                .iter()
                .map(|field| value::find(&names, field.name(), "the Avro schema"))
                .collect::<Result<_>>()?;
        }
        let renamed = fields
            .into_iter()
            .zip(declared.fields())
            .map(|(field, declared)| field.with_name(declared.name()));
        let stored = Schema::new(renamed.collect::<Vec<_>>())
            .with_metadata([("avro.schema".to_string(), json.clone())].into());
        let encoder = WriterBuilder::new(stored.clone())
            .build_encoder::<AvroBinaryFormat>()
            .context("Avro cannot hold these columns")?;
        Ok(Self {
            encoder,
            stored: Arc::new(stored),
            sources,
            json,
        })
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<EncodedRows> {
        let batch = batch.project(&self.sources)?;
        let stored = replace_columns(&batch, self.stored.clone(), |index, array| {
            let field = self.stored.field(index);
            require!(
                field.is_nullable() || array.null_count() == 0,
                Misfit,
                "it holds NULL, which the Avro schema does not allow"
            );
            if array.data_type() == field.data_type() {
                Ok(array.clone())
            } else {
                store(&flatten(&batch.project(&[index])?)?, field)
            }
        })?;
        self.encoder.encode(&stored)?;
        Ok(self.encoder.flush())
    }
}

/// Converts a one-column batch to the type that the schema stores it as.
fn store(column: &RecordBatch, field: &Field) -> Result<ArrayRef> {
    let array = column.column(0);
    let kind = Kind::of(&flat_field(field)).unwrap_or(Kind::Text);
    match (array.data_type(), kind) {
        (DataType::Date32 | DataType::Time64(_) | DataType::Timestamp(..), Kind::Long) => {
            let is_date = *array.data_type() == DataType::Date32;
            let numbers = cast(array, &DataType::Int64)?;
            let millis = |value: i64| {
                if is_date {
                    value * (MICROS_A_DAY / 1000)
                } else {
                    value / 1000
                }
            };
            let numbers = numbers.as_primitive::<Int64Type>();
            require!(
                is_date || numbers.iter().flatten().all(|micros| micros % 1000 == 0),
                Misfit,
                "a value has microseconds, which its declared type does not allow"
            );
            Ok(Arc::new(numbers.unary::<_, Int64Type>(millis)))
        }
        (DataType::Timestamp(..), Kind::Timestamp) => Ok(cast(array, field.data_type())?),
        _ => Ok(cast(
            &Builder::convert(&View::column(column, 0)?, column.num_rows(), kind)?,
            field.data_type(),
        )?),
    }
}

#[derive(Default)]
struct Block {
    rows: usize,
    bytes: Vec<u8>,
}

pub struct AvroWriter {
    file: File,
    rows: RowEncoder,
    header: Header,
    block: Block,
    out: Vec<u8>,
    threads: usize,
}

impl AvroWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        let rows = RowEncoder::new(schema, &options.avro)?;
        let codec = options.codec.unwrap_or_default();
        let header = Header::new(&rows.json, codec, options.marker);
        let mut out = Vec::new();
        header.write(&mut out);
        let threads = if codec == Codec::None {
            1
        } else {
            1 + options.spare_threads
        };
        Ok(Self {
            file,
            rows,
            header,
            block: Block::default(),
            out,
            threads,
        })
    }

    fn write_blocks(&mut self, mut blocks: Vec<Block>) -> Result<()> {
        let threads = self.threads.min(blocks.len());
        parallel::map_on(threads, &mut blocks, |block| {
            self.header.compress(&mut block.bytes)
        })?;
        for block in blocks.iter() {
            self.header
                .write_block(block.rows, &block.bytes, &mut self.out)
        }
        self.file.write_all(&self.out)?;
        self.out.clear();
        Ok(())
    }
}

impl Writer for AvroWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let encoded = self.rows.encode(batch)?;
        let offsets = encoded.offsets();
        let mut first = 0;
        let mut full = Vec::new();
        while first < encoded.len() {
            let room = offsets[first] + BLOCK_BYTES - self.block.bytes.len();
            let end = offsets
                .partition_point(|offset| *offset < room)
                .min(encoded.len());
            self.block
                .bytes
                .extend_from_slice(&encoded.bytes()[offsets[first]..offsets[end]]);
            self.block.rows += end - first;
            first = end;
            if self.block.bytes.len() >= BLOCK_BYTES {
                full.push(std::mem::take(&mut self.block));
            }
        }
        self.write_blocks(full)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let last = std::mem::take(&mut self.block);
        self.write_blocks(if last.rows > 0 {
            vec![last]
        } else {
            Vec::new()
        })
    }
}
