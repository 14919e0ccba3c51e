//! Reads only the chunks that a scan needs, and counts them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use bytes::Bytes;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Type;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::pages::ChosenGroups;
use crate::base::limits;
use crate::base::refusal::Refusal;
use crate::format::anatomy::Anatomy;
use crate::format::filter::Filter;
use crate::format::guard::decoding;
use crate::format::meter::Chunks;
use crate::format::source::{Batches, Scan, Source, until_error};
use crate::value::{View, flatten};

pub struct ParquetFile {
    chunks: Chunks,
    loaded: ArrowReaderMetadata,
    /// The metadata, its length and the closing magic, as the reader fetched them.
    pub footer_bytes: u64,
}

impl ParquetFile {
    pub fn open(path: &Path) -> Result<Self> {
        let chunks = Chunks::open(path)?;
        let loaded = super::footer::load(&chunks)?;
        Ok(Self {
            footer_bytes: chunks.meter.data_bytes.get(),
            loaded,
            chunks,
        })
    }

    pub fn metadata(&self) -> &Arc<ParquetMetaData> {
        self.loaded.metadata()
    }

    /// The bytes of each top-level column, over all row groups.
    pub fn column_bytes(&self) -> Vec<u64> {
        column_bytes(self.metadata())
    }

    /// A row for each row group: the column's minimum and its maximum.
    pub fn bounds(&self, column: &str) -> Result<RecordBatch> {
        let converter = decoding(|| {
            StatisticsConverter::try_new(column, self.loaded.schema(), self.loaded.parquet_schema())
        })?;
        let groups = self.metadata().row_groups();
        let min = decoding(|| converter.row_group_mins(groups))?;
        let max = decoding(|| converter.row_group_maxes(groups))?;
        flatten(&RecordBatch::try_from_iter_with_nullable([
            ("min", min, true),
            ("max", max, true),
        ])?)
    }

    fn groups_that_may_match(&self, filters: &[Filter]) -> Result<Vec<usize>> {
        let groups = self.metadata().row_groups();
        let mut kept: Vec<usize> = (0..groups.len()).collect();
        for filter in filters {
            // Old writers compared bytes as signed, so their bounds on strings and decimals cannot
            // be trusted.
            let has_old_bounds = |group: &RowGroupMetaData| {
                group
                    .columns()
                    .iter()
                    .filter(|chunk| chunk.column_path().parts() == [filter.column.clone()])
                    .any(|chunk| {
                        matches!(
                            chunk.column_type(),
                            Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY
                        ) && chunk
                            .statistics()
                            .is_some_and(|it| it.is_min_max_deprecated())
                    })
            };
            let Ok(bounds) = self.bounds(&filter.column) else {
                continue;
            };
            let [min, max] = &View::all(&bounds)?[..] else {
                continue;
            };
            kept.retain(|group| {
                has_old_bounds(&groups[*group])
                    || filter.may_match(min.get(*group), max.get(*group))
            });
        }
        Ok(kept)
    }
}

fn column_bytes(metadata: &ParquetMetaData) -> Vec<u64> {
    let schema = metadata.file_metadata().schema_descr();
    let mut bytes = vec![0; schema.root_schema().get_fields().len()];
    for (leaf, chunk) in metadata
        .row_groups()
        .iter()
        .flat_map(|group| group.columns().iter().enumerate())
    {
        bytes[schema.get_column_root_idx(leaf)] += chunk.compressed_size() as u64;
    }
    bytes
}

/// Like [`ParquetFile::column_bytes`], for a file that is in memory.
pub fn specimen_column_bytes(file: Vec<u8>) -> Result<Vec<u64>> {
    Ok(column_bytes(
        &parquet::file::metadata::ParquetMetaDataReader::new()
            .parse_and_finish(&Bytes::from(file))?,
    ))
}

impl Source for ParquetFile {
    fn schema(&self) -> SchemaRef {
        self.loaded.schema().clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let all = self.metadata().row_groups();
        let groups = self.groups_that_may_match(&scan.filters)?;
        scan.meter.footer_bytes.add(self.footer_bytes);
        scan.meter.groups_read.add(groups.len() as u64);
        scan.meter
            .groups_skipped
            .add((all.len() - groups.len()) as u64);
        let fields = self.loaded.schema().fields().iter().enumerate();
        let wanted = fields
            .filter(|(_, field)| {
                scan.columns
                    .as_ref()
                    .is_none_or(|names| names.contains(field.name()))
            })
            .map(|(index, _)| index);
        let widest_row = all.iter().map(bytes_in_a_row).max().unwrap_or(0);
        limits::declared_batch(widest_row)?;
        let batch_rows =
            (limits::BATCH_BYTES / widest_row.max(1) as usize).clamp(1, limits::BATCH_ROWS);
        let groups = ChosenGroups {
            chunks: self.chunks.counting_into(&scan.meter),
            metadata: self.metadata().clone(),
            numbers: groups.into(),
        };
        let leaves = self.loaded.parquet_schema();
        let projection = ProjectionMask::roots(leaves, wanted);
        let mut reader = decoding(|| {
            let levels = parquet_to_arrow_field_levels(
                leaves,
                projection,
                Some(self.loaded.schema().fields()),
            )?;
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &groups, batch_rows, None)
        })?;
        Ok(Box::new(until_error(move || {
            decoding(|| reader.next().transpose().map_err(without_labels))
                .with_context(|| Refusal::Damaged.because("a page is damaged"))
        })))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let leaves = self.loaded.parquet_schema().columns().iter();
        let bounds: Vec<_> = leaves
            .map(|leaf| self.bounds(&leaf.path().parts().join(".")).ok())
            .collect();
        super::anatomy::of(&self.chunks, self.metadata(), &bounds, self.footer_bytes)
    }
}

/// Roughly the memory that one row of a group takes once it is decoded. Lists and repeated strings
/// take far more than their encoded size.
fn bytes_in_a_row(group: &RowGroupMetaData) -> i64 {
    let mut decoded = 0i64;
    for chunk in group.columns() {
        let list_items = if chunk.column_descr().max_rep_level() > 0 {
            chunk.num_values()
        } else {
            0
        };
        let text_bytes = chunk.unencoded_byte_array_data_bytes().unwrap_or(0);
        decoded = decoded
            .saturating_add(8 * list_items)
            .saturating_add(text_bytes);
    }
    decoded.max(group.total_byte_size()).max(0) / group.num_rows().max(1)
}

/// On its way through the library, an error gains two labels that tell a user nothing.
fn without_labels(error: ArrowError) -> anyhow::Error {
    match error {
        ArrowError::ParquetError(text) => anyhow::Error::msg(text.replace("Parquet error: ", "")),
        other => other.into(),
    }
}
