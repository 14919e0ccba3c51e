//! Loads a footer: checks the counts that it claims, and mends what other writers are known to get
//! wrong in one.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::datatypes::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type;
use parquet::file::metadata::{
    FileMetaData, FooterTail, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};

use super::thrift;
use crate::base::limits;
use crate::base::refusal::Refusal;
use crate::format::guard::decoding;
use crate::format::hadoop::read_array;
use crate::format::meter::Chunks;

pub fn load(chunks: &Chunks) -> Result<ArrowReaderMetadata> {
    let damaged =
        || Refusal::Damaged.because("its footer is missing or damaged (was the file cut short?)");
    let footer = fetch(chunks).with_context(damaged)?;
    check_counts(&footer).with_context(damaged)?;
    let decode = |footer: &[u8]| decoding(|| ParquetMetaDataReader::decode_metadata(footer));
    let metadata =
        decode(&footer).or_else(|error| decode(&without_dremio_field(&footer).ok_or(error)?));
    let metadata = Arc::new(mended(metadata.with_context(damaged)?).with_context(damaged)?);
    let loaded =
        decoding(|| ArrowReaderMetadata::try_new(metadata.clone(), ArrowReaderOptions::new()))?;
    let mut leaves = loaded
        .parquet_schema()
        .columns()
        .iter()
        .map(|leaf| leaf.physical_type() == Type::INT96);
    if !leaves.clone().any(|is_int96| is_int96) {
        return Ok(loaded);
    }
    let fields: Vec<_> = loaded
        .schema()
        .fields()
        .iter()
        .map(|field| int96_in_micros(field, &mut leaves))
        .collect();
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    decoding(|| ArrowReaderMetadata::try_new(metadata, options))
}

fn fetch(chunks: &Chunks) -> Result<bytes::Bytes> {
    let end = chunks
        .length
        .checked_sub(8)
        .context("the file is too short")?;
    let tail = FooterTail::try_new(&read_array(&mut chunks.reader_at(end)?)?)?;
    require!(
        !tail.is_encrypted_footer(),
        Unsupported,
        "it is encrypted, and ingestlab cannot decrypt it"
    );
    let length = tail.metadata_length() as u64;
    let start = end
        .checked_sub(length)
        .with_context(|| format!("it claims {length} bytes, more than the file has"))?;
    Ok(chunks.bytes_at(start, length)?)
}

/// The library sets memory aside for the number of row groups and of a group's columns, and
/// recurses once for each level of the schema. The paths are the field numbers of parquet.thrift.
fn check_counts(footer: &[u8]) -> Result<()> {
    // The schema is a tree written as a list. For each group that is open, this has the columns
    // that are yet to come.
    let mut unread_children: Vec<i64> = Vec::new();
    thrift::walk(&mut &footer[..], &mut |path, number| {
        let is_possible = (0..=footer.len() as i64).contains(&number);
        match path {
            [4] => require!(is_possible, Damaged, "it claims {number} row groups"),
            // A column's name.
            [2, 4] => {
                while unread_children.pop_if(|unread| *unread == 0).is_some() {}
                if let Some(unread) = unread_children.last_mut() {
                    *unread -= 1;
                }
            }
            [2, 5] => {
                require!(is_possible, Damaged, "it claims {number} columns");
                unread_children.push(number);
                // A list or a map takes two levels here, and the root takes one.
                limits::check_nesting((unread_children.len() - 1) / 2)?;
            }
            _ => {}
        }
        Ok(())
    })
}

/// Dremio keeps a list of its own under field 15 of a column's metadata, a number that Parquet has
/// since given to an integer. Moving it to 18, which means nothing, lets the library skip it.
fn without_dremio_field(footer: &[u8]) -> Option<Vec<u8>> {
    const LIST_AT_15: &[u8] = b"\x00\x29\x1c";
    memchr::memmem::find(footer, b"dremio")?;
    let mut moved = footer.to_vec();
    for at in memchr::memmem::find_iter(footer, LIST_AT_15) {
        moved[at + 1] += 3 << 4;
    }
    Some(moved)
}

/// Refuses rows, offsets and sizes that are negative or absurd, so that sums of them cannot
/// overflow.
fn check_group(group: &RowGroupMetaData) -> Result<()> {
    let mut numbers = vec![group.num_rows()];
    for chunk in group.columns() {
        numbers.extend([
            chunk.num_values(),
            chunk.compressed_size(),
            chunk.data_page_offset(),
        ]);
        numbers.push(chunk.dictionary_page_offset().unwrap_or(0));
    }
    require!(
        numbers.iter().all(|number| (0..1 << 44).contains(number)),
        Damaged,
        "a row group has an impossible size"
    );
    Ok(())
}

/// Some writers leave the file's row count at 0, and some give a chunk with no dictionary one at
/// offset 0.
fn mended(metadata: ParquetMetaData) -> Result<ParquetMetaData> {
    metadata.row_groups().iter().try_for_each(check_group)?;
    let file = metadata.file_metadata();
    let rows = metadata
        .row_groups()
        .iter()
        .map(RowGroupMetaData::num_rows)
        .sum();
    let writer = file.created_by().map(String::from);
    let pairs = file.key_value_metadata().cloned();
    let orders = file.column_orders().cloned();
    let file = FileMetaData::new(
        file.version(),
        rows,
        writer,
        pairs,
        file.schema_descr_ptr(),
        orders,
    );
    let mut groups = metadata.into_builder().take_row_groups();
    for chunk in groups
        .iter_mut()
        .flat_map(RowGroupMetaData::columns_mut)
        .filter(|chunk| chunk.dictionary_page_offset() == Some(0))
    {
        *chunk = chunk
            .clone()
            .into_builder()
            .set_dictionary_page_offset(None)
            .build()?;
    }
    Ok(ParquetMetaData::new(file, groups))
}

/// Nanoseconds reach only from 1677 to 2262, and Spark writes INT96 timestamps beyond both.
fn int96_in_micros(field: &FieldRef, leaves: &mut dyn Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .map(|field| int96_in_micros(field, leaves))
                .collect(),
        ),
        DataType::List(item) => DataType::List(int96_in_micros(item, leaves)),
        DataType::LargeList(item) => DataType::LargeList(int96_in_micros(item, leaves)),
        DataType::Map(entries, is_sorted) => {
            DataType::Map(int96_in_micros(entries, leaves), *is_sorted)
        }
        leaf => match (leaf, leaves.next()) {
            (DataType::Timestamp(_, zone), Some(true)) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            _ => leaf.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
