//! Reads only the chunks that a scan needs, and counts them.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};

use crate::value::View;
use crate::value::flatten;
use crate::format::meter::Chunks;
use crate::format::meter::Metered;
use crate::format::Anatomy;
use crate::format::Batches;
use crate::format::Filter;
use crate::format::Scan;
use crate::format::Source;
use crate::format::until_error;
use crate::base::limits;

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Chunks {
    type T = Metered;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Metered> {
        Ok(self.reader_at(start)?)
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        Ok(self.bytes_at(start, length as u64)?)
    }
}

pub struct ParquetFile {
    pub(super) chunks: Chunks,
    loaded: ArrowReaderMetadata,
    /// The metadata, its length and the closing magic, as the reader fetched them.
    pub footer_bytes: u64,
}

impl ParquetFile {
    pub fn open(path: &Path) -> Result<Self> {
        let chunks = Chunks::open(path)?;
        let loaded = super::footer::load(&chunks)?;
        Ok(Self { footer_bytes: chunks.meter.data_bytes.get(), loaded, chunks })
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
        let converter =
            StatisticsConverter::try_new(column, self.loaded.schema(), self.loaded.parquet_schema())?;
        let groups = self.metadata().row_groups();
        let (min, max): (ArrayRef, ArrayRef) =
            (converter.row_group_mins(groups)?, converter.row_group_maxes(groups)?);
        flatten(&RecordBatch::try_from_iter_with_nullable([("min", min, true), ("max", max, true)])?)
    }

    fn groups_that_may_match(&self, filters: &[Filter]) -> Result<Vec<usize>> {
        let groups = self.metadata().row_groups();
        let mut kept: Vec<usize> = (0..groups.len()).collect();
        for filter in filters {
            // Old writers compared bytes as signed, so their bounds on strings and decimals cannot be trusted.
            let has_old_bounds = |group: &RowGroupMetaData| {
                group
                    .columns()
                    .iter()
                    .filter(|chunk| chunk.column_path().parts() == [filter.column.clone()])
                    .any(|chunk| {
                        matches!(chunk.column_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY)
                            && chunk.statistics().is_some_and(|it| it.is_min_max_deprecated())
                    })
            };
            let Ok(bounds) = self.bounds(&filter.column) else { continue };
            let views = View::all(&bounds)?;
            kept.retain(|group| {
                has_old_bounds(&groups[*group])
                    || filter.may_match(views[0].get(*group), views[1].get(*group))
            });
        }
        Ok(kept)
    }
}

fn column_bytes(metadata: &ParquetMetaData) -> Vec<u64> {
    let schema = metadata.file_metadata().schema_descr();
    let mut bytes = vec![0; schema.root_schema().get_fields().len()];
    for (leaf, chunk) in metadata.row_groups().iter().flat_map(|group| group.columns().iter().enumerate()) {
        bytes[schema.get_column_root_idx(leaf)] += chunk.compressed_size() as u64;
    }
    bytes
}

/// Like [`ParquetFile::column_bytes`], for a file that is in memory.
pub fn specimen_column_bytes(file: Vec<u8>) -> Result<Vec<u64>> {
    Ok(column_bytes(
        &parquet::file::metadata::ParquetMetaDataReader::new().parse_and_finish(&Bytes::from(file))?,
    ))
}

impl Source for ParquetFile {
    fn schema(&self) -> SchemaRef {
        self.loaded.schema().clone()
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let (all, groups) = (self.metadata().row_groups(), self.groups_that_may_match(&scan.filters)?);
        scan.meter.footer_bytes.add(self.footer_bytes);
        scan.meter.groups_read.add(groups.len() as u64);
        scan.meter.groups_skipped.add((all.len() - groups.len()) as u64);
        let fields = self.loaded.schema().fields().iter().enumerate();
        let wanted = fields
            .filter(|(_, field)| scan.columns.as_ref().is_none_or(|names| names.contains(field.name())))
            .map(|(index, _)| index);
        let widest_row = all
            .iter()
            .map(|group| group.total_byte_size() / group.num_rows().max(1))
            .max()
            .unwrap_or(1)
            .max(1);
        let mut reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
            self.chunks.counting_into(&scan.meter),
            self.loaded.clone(),
        )
        .with_projection(ProjectionMask::roots(self.loaded.parquet_schema(), wanted))
        .with_row_groups(groups)
        .with_batch_size((limits::BATCH_BYTES / widest_row as usize).clamp(1, limits::BATCH_ROWS))
        .build()?;
        Ok(Box::new(until_error(move || reader.next().transpose().context("a page is damaged"))))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        super::anatomy::of(self)
    }
}
