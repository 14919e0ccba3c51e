//! Loads a footer, and mends what other writers are known to get wrong in one.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::datatypes::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use crate::format::hadoop::read_array;
use crate::format::meter::Chunks;

pub fn load(chunks: &Chunks) -> Result<ArrowReaderMetadata> {
    let metadata = ParquetMetaDataReader::new()
        .parse_and_finish(chunks)
        .or_else(|error| without_dremio_field(chunks).map_err(|_| error));
    let metadata =
        Arc::new(mended(metadata.context("its footer is missing or damaged (was the file cut short?)")?)?);
    let loaded = ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new())?;
    let mut leaves = loaded.parquet_schema().columns().iter().map(|leaf| leaf.physical_type() == Type::INT96);
    if !leaves.clone().any(|is_int96| is_int96) {
        return Ok(loaded);
    }
    let fields: Vec<_> =
        loaded.schema().fields().iter().map(|field| int96_in_micros(field, &mut leaves)).collect();
    Ok(ArrowReaderMetadata::try_new(
        metadata,
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields))),
    )?)
}

/// Dremio keeps a list of its own under field 15 of a column's metadata, a number that Parquet has since given
/// to an integer. Moving it to 18, which means nothing, lets the library skip it.
fn without_dremio_field(chunks: &Chunks) -> Result<ParquetMetaData> {
    const LIST_AT_15: &[u8] = b"\x00\x29\x1c";
    let end = chunks.length.checked_sub(8).context("no footer")?;
    let length = u64::from(u32::from_le_bytes(read_array(&mut chunks.reader_at(end)?)?));
    let mut footer = chunks.bytes_at(end.checked_sub(length).context("no footer")?, length)?.to_vec();
    memchr::memmem::find(&footer, b"dremio").context("another writer")?;
    for at in memchr::memmem::find_iter(&footer, LIST_AT_15).collect::<Vec<_>>() {
        footer[at + 1] += 3 << 4;
    }
    Ok(ParquetMetaDataReader::decode_metadata(&footer)?)
}

/// Some writers leave the file's row count at 0, and some give a chunk with no dictionary one at offset 0.
fn mended(metadata: ParquetMetaData) -> Result<ParquetMetaData> {
    let file = metadata.file_metadata();
    let rows = metadata.row_groups().iter().map(RowGroupMetaData::num_rows).sum();
    let (writer, pairs, orders) = (
        file.created_by().map(String::from),
        file.key_value_metadata().cloned(),
        file.column_orders().cloned(),
    );
    let file = FileMetaData::new(file.version(), rows, writer, pairs, file.schema_descr_ptr(), orders);
    let mut groups = metadata.into_builder().take_row_groups();
    for chunk in groups
        .iter_mut()
        .flat_map(RowGroupMetaData::columns_mut)
        .filter(|chunk| chunk.dictionary_page_offset() == Some(0))
    {
        *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
    }
    Ok(ParquetMetaData::new(file, groups))
}

/// Nanoseconds reach only from 1677 to 2262, and Spark writes INT96 timestamps beyond both.
fn int96_in_micros(field: &FieldRef, leaves: &mut dyn Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| int96_in_micros(field, leaves)).collect())
        }
        DataType::List(item) => DataType::List(int96_in_micros(item, leaves)),
        DataType::LargeList(item) => DataType::LargeList(int96_in_micros(item, leaves)),
        DataType::Map(entries, is_sorted) => DataType::Map(int96_in_micros(entries, leaves), *is_sorted),
        leaf => match (leaf, leaves.next()) {
            (DataType::Timestamp(_, zone), Some(true)) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            _ => leaf.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
