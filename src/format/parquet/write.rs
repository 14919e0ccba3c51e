//! Writes batches as Parquet, choosing each column's encoding from the first rows.

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{
    EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion,
};
use parquet::schema::types::ColumnPath;

use crate::column::{Cell, Kind, Style, View, flat_field, flatten, replace_columns};
use crate::format::{Codec, WriteOptions, Writer};
use crate::limits;

const ROW_GROUP_ROWS: usize = 1 << 20;
/// Fewer rows than this say too little about a column to overrule the dictionary.
const SAMPLE_ROWS: usize = 1024;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Parquet output")]
pub struct ParquetOptions {
    /// Rows in a row group [default: 1,048,576, or 24 MiB of them]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u32).range(1..))]
    pub row_group_rows: Option<u32>,
    /// Try a dictionary on every column, as pyarrow does, not only where values repeat
    #[arg(long)]
    pub dictionary: bool,
    /// Repeat min and max in each page header, as the unit's writer did
    #[arg(long)]
    pub page_statistics: bool,
}

pub struct ParquetWriter {
    /// The file and its settings, until the first batch has chosen the encodings.
    waiting: Option<(File, WriterPropertiesBuilder)>,
    writer: Option<ArrowWriter<File>>,
    schema: SchemaRef,
    chooses_encodings: bool,
}

impl ParquetWriter {
    pub fn new(file: File, schema: &SchemaRef, options: &WriteOptions) -> Result<Self> {
        ensure!(!schema.fields().is_empty(), "Parquet needs at least one column");
        let compression = match options.codec.unwrap_or(Codec::Snappy) {
            Codec::None => Compression::UNCOMPRESSED,
            Codec::Snappy => Compression::SNAPPY,
            Codec::Gzip | Codec::Deflate => Compression::GZIP(Default::default()),
            Codec::Zstd => {
                Compression::ZSTD(parquet::basic::ZstdLevel::try_new(zstd::DEFAULT_COMPRESSION_LEVEL)?)
            }
            Codec::Bzip2 => bail!("Parquet has no bzip2. Choose snappy, gzip, zstd or none"),
        };
        let properties = WriterProperties::builder()
            .set_writer_version(WriterVersion::PARQUET_1_0)
            .set_compression(compression)
            .set_dictionary_enabled(true)
            .set_statistics_enabled(EnabledStatistics::Page)
            .set_write_page_header_statistics(options.parquet.page_statistics)
            .set_max_row_group_row_count(Some(
                options.parquet.row_group_rows.map_or(ROW_GROUP_ROWS, |rows| rows as usize),
            ));
        // Parquet has no unions, and no timestamps in seconds.
        let needs_flattening = |data_type: &DataType| {
            matches!(data_type, DataType::Union(..) | DataType::Timestamp(TimeUnit::Second, _))
        };
        let fields = schema.fields().iter().map(|field| {
            if needs_flattening(field.data_type()) { flat_field(field) } else { field.as_ref().clone() }
        });
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Ok(Self {
            waiting: Some((file, properties)),
            writer: None,
            schema,
            chooses_encodings: !options.parquet.dictionary,
        })
    }

    fn start(&mut self, first: &RecordBatch) -> Result<&mut ArrowWriter<File>> {
        if let Some((file, mut properties)) = self.waiting.take() {
            for (field, array) in
                self.schema.fields().iter().zip(first.columns()).filter(|_| self.chooses_encodings)
            {
                if let Some(encoding) = Kind::of(field).and_then(|kind| better_than_dictionary(kind, array)) {
                    let path = ColumnPath::new(vec![field.name().clone()]);
                    properties = properties
                        .set_column_dictionary_enabled(path.clone(), false)
                        .set_column_encoding(path, encoding);
                }
            }
            self.writer = Some(crate::format::guarded(|| {
                Ok(ArrowWriter::try_new(file, self.schema.clone(), Some(properties.build()))?)
            })?);
        }
        self.writer.as_mut().ok_or_else(|| anyhow::anyhow!("the Parquet file could not be started"))
    }
}

/// A dictionary of values that hardly repeat costs time to build, and is dropped when it fills.
fn better_than_dictionary(kind: Kind, array: &ArrayRef) -> Option<Encoding> {
    let view = View::new(kind, array);
    let values: Vec<Cell> = (0..array.len())
        .map(|row| view.get(row))
        .filter(|cell| *cell != Cell::Null)
        .take(2 * SAMPLE_ROWS)
        .collect();
    let distinct: HashSet<String> = values.iter().map(|cell| cell.text(Style::Plain)).collect();
    let is_integer = matches!(
        kind,
        Kind::Int | Kind::Long | Kind::Date | Kind::Time | Kind::Timestamp | Kind::Decimal(..=18, _)
    );
    let hardly_repeats =
        values.len() >= SAMPLE_ROWS && distinct.len() * 100 > values.len() * if is_integer { 90 } else { 99 };
    hardly_repeats.then_some(if is_integer { Encoding::DELTA_BINARY_PACKED } else { Encoding::PLAIN })
}

impl Writer for ParquetWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = replace_columns(batch, self.schema.clone(), |index, array| {
            match array.data_type() == self.schema.field(index).data_type() {
                true => Ok(array.clone()),
                false => Ok(flatten(&batch.project(&[index])?)?.column(0).clone()),
            }
        })?;
        let writer = self.start(&batch)?;
        writer.write(&batch)?;
        if writer.in_progress_size() >= limits::ROW_GROUP_BYTES {
            writer.flush()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.start(&RecordBatch::new_empty(self.schema.clone()))?.finish()?;
        Ok(())
    }
}
