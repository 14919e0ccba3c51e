//! Writes batches as Parquet, choosing each column's encoding from the first rows.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Schema, SchemaRef, TimeUnit};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{
    EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion,
};
use parquet::schema::types::ColumnPath;

use super::groups::GroupWriter;
use crate::base::limits;
use crate::format::codec::Codec;
use crate::format::writer::{WriteOptions, Writer};
use crate::value::{Cell, Kind, Style, View, flat_field, flatten, replace_columns};

const ROW_GROUP_ROWS: usize = 1 << 20;
/// Fewer rows than this say too little about a column to overrule the dictionary.
const SAMPLE_ROWS: usize = 1024;

pub struct ParquetWriter {
    /// The file and its settings, until the first batches have chosen the encodings.
    waiting: Option<(File, WriterPropertiesBuilder)>,
    held: Vec<RecordBatch>,
    writer: Option<GroupWriter>,
    schema: SchemaRef,
    chooses_encodings: bool,
    threads: usize,
}

impl ParquetWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        require!(
            !schema.fields().is_empty(),
            Invalid,
            "Parquet needs at least one column"
        );
        let compression = match options.codec.unwrap_or(Codec::Snappy) {
            Codec::None => Compression::UNCOMPRESSED,
            Codec::Snappy => Compression::SNAPPY,
            Codec::Gzip | Codec::Deflate => Compression::GZIP(Default::default()),
            Codec::Zstd => Compression::ZSTD(parquet::basic::ZstdLevel::try_new(
                zstd::DEFAULT_COMPRESSION_LEVEL,
            )?),
            Codec::Bzip2 => refuse!(
                Unsupported,
                "Parquet has no bzip2. Choose snappy, gzip, zstd or none"
            ),
        };
        let properties = WriterProperties::builder()
            .set_writer_version(WriterVersion::PARQUET_1_0)
            .set_compression(compression)
            .set_dictionary_enabled(true)
            .set_statistics_enabled(EnabledStatistics::Page)
            .set_write_page_header_statistics(options.parquet.page_statistics)
            .set_max_row_group_row_count(Some(
                options
                    .parquet
                    .row_group_rows
                    .map_or(ROW_GROUP_ROWS, |rows| rows as usize),
            ));
        // Parquet has no unions, and no timestamps in seconds.
        let needs_flattening = |data_type: &DataType| {
            matches!(
                data_type,
                DataType::Union(..) | DataType::Timestamp(TimeUnit::Second, _)
            )
        };
        let fields = schema.fields().iter().map(|field| {
            if needs_flattening(field.data_type()) {
                flat_field(field)
            } else {
                field.as_ref().clone()
            }
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Ok(Self {
            waiting: Some((file, properties)),
            held: Vec::new(),
            writer: None,
            schema,
            chooses_encodings: !options.parquet.dictionary,
            threads: 1 + options.spare_threads,
        })
    }

    fn write_held(&mut self) -> Result<&mut GroupWriter> {
        if let Some((file, mut properties)) = self.waiting.take() {
            for (index, field) in self
                .schema
                .fields()
                .iter()
                .enumerate()
                .filter(|_| self.chooses_encodings)
            {
                let arrays = self.held.iter().map(|batch| batch.column(index));
                if let Some(encoding) =
                    Kind::of(field).and_then(|kind| better_than_dictionary(kind, arrays))
                {
                    let path = ColumnPath::new(vec![field.name().clone()]);
                    properties = properties
                        .set_column_dictionary_enabled(path.clone(), false)
                        .set_column_encoding(path, encoding);
                }
            }
            // The library panics on a type that it has no Parquet type for.
            let start =
                || GroupWriter::new(file, self.schema.clone(), properties.build(), self.threads);
            let started = std::panic::catch_unwind(std::panic::AssertUnwindSafe(start));
            self.writer = Some(started.map_err(|_| {
                refusal!(Unsupported, "Parquet cannot hold these columns. Use Avro")
            })??);
        }
        let writer = self
            .writer
            .as_mut()
            .context("the Parquet file could not be started")?;
        for batch in self.held.drain(..) {
            writer.write(&batch)?;
        }
        Ok(writer)
    }
}

/// A dictionary of values that hardly repeat costs time to build, and is dropped when it fills.
fn better_than_dictionary<'a>(
    kind: Kind,
    arrays: impl Iterator<Item = &'a ArrayRef>,
) -> Option<Encoding> {
    let cells = arrays.flat_map(|array| {
        let view = View::new(kind, array);
        (0..array.len()).map(move |row| view.get(row))
    });
    let values: Vec<Cell> = cells
        .filter(|cell| *cell != Cell::Null)
        .take(2 * SAMPLE_ROWS)
        .collect();
    let distinct: foldhash::HashSet<String> =
        values.iter().map(|cell| cell.text(Style::Plain)).collect();
    let is_integer = matches!(
        kind,
        Kind::Int
            | Kind::Long
            | Kind::Date
            | Kind::Time
            | Kind::Timestamp
            | Kind::Decimal(..=18, _)
    );
    let distinct_percent = match kind {
        // Time moves on, so a timestamp that repeats nearby does not come back later.
        Kind::Timestamp => 50,
        _ if is_integer => 90,
        _ => 99,
    };
    let hardly_repeats =
        values.len() >= SAMPLE_ROWS && distinct.len() * 100 > values.len() * distinct_percent;
    hardly_repeats.then_some(if is_integer {
        Encoding::DELTA_BINARY_PACKED
    } else {
        Encoding::PLAIN
    })
}

impl Writer for ParquetWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = replace_columns(batch, self.schema.clone(), |index, array| {
            if array.data_type() == self.schema.field(index).data_type() {
                Ok(array.clone())
            } else {
                Ok(flatten(&batch.project(&[index])?)?.column(0).clone())
            }
        })?;
        self.held.push(batch);
        // Wide rows come few to a batch, and NULLs thin them further.
        let is_enough = self.writer.is_some()
            || self.held.iter().map(RecordBatch::num_rows).sum::<usize>() >= 4 * SAMPLE_ROWS
            || self
                .held
                .iter()
                .map(RecordBatch::get_array_memory_size)
                .sum::<usize>()
                >= 4 * limits::BATCH_BYTES;
        if is_enough {
            self.write_held().map(drop)
        } else {
            Ok(())
        }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.write_held()?.finish()
    }
}
