//! The map of a Parquet file, down to its pages.

use anyhow::Result;
use arrow::array::RecordBatch;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use super::pages::Pages;
use crate::base::words;
use crate::format::anatomy::Anatomy;
use crate::format::guard::decoding;
use crate::format::meter::{Chunks, Meter};
use crate::value::{Cell, View};

/// `bounds` has the minimum and the maximum of each column, with one row for each row group.
pub fn of(
    chunks: &Chunks,
    metadata: &ParquetMetaData,
    bounds: &[Option<RecordBatch>],
    footer_bytes: u64,
) -> Result<Anatomy> {
    let writer = metadata.file_metadata().created_by().map(String::from);
    let mut anatomy = Anatomy {
        writer,
        codec: "none".into(),
        ..Anatomy::default()
    };
    anatomy.add(0, "magic", 0..4, "PAR1");
    let mut data_end = 4;
    for (number, group) in metadata.row_groups().iter().enumerate() {
        anatomy.rows += group.num_rows() as u64;
        let start = group
            .columns()
            .iter()
            .map(|chunk| chunk.byte_range().0)
            .min()
            .unwrap_or(0)
            .max(data_end);
        data_end = start + group.compressed_size() as u64;
        anatomy.add(
            0,
            format!("row group {number}"),
            start..data_end,
            words::count(group.num_rows(), "row"),
        );
        for (leaf, (chunk, bounds)) in group.columns().iter().zip(bounds).enumerate() {
            anatomy.codec = codec_name(chunk);
            let (offset, length) = chunk.byte_range();
            let detail = describe_values(chunk, bounds.as_ref(), number)?;
            anatomy.add(
                1,
                chunk.column_path().parts().join("."),
                offset..offset + length,
                detail,
            );
            if group.num_rows() > 0 {
                add_pages(&mut anatomy, chunks, group, leaf)?;
            }
        }
    }
    let footer = chunks.length - footer_bytes;
    if footer > data_end {
        anatomy.add(
            0,
            "indexes",
            data_end..footer,
            "min, max and offset of each page",
        );
    }
    anatomy.add(
        0,
        "footer",
        footer..chunks.length,
        "schema, offsets and statistics",
    );
    Ok(anatomy)
}

fn codec_name(chunk: &ColumnChunkMetaData) -> String {
    let with_level = chunk
        .compression()
        .to_string()
        .to_lowercase()
        .replace("uncompressed", "none");
    with_level.split('(').take(1).collect()
}

fn describe_values(
    chunk: &ColumnChunkMetaData,
    bounds: Option<&RecordBatch>,
    group: usize,
) -> Result<String> {
    let short = |bound: &View| words::one_line(&bound.get(group).to_string(), 20);
    let mut detail = match bounds.map(View::all).transpose()?.as_deref() {
        Some([min, max]) if min.get(group) != Cell::Null => {
            format!("{} to {}", short(min), short(max))
        }
        _ => "no min or max".to_string(),
    };
    if let Some(nulls @ 1..) = chunk
        .statistics()
        .and_then(|statistics| statistics.null_count_opt())
    {
        detail += &format!(", {}", words::count(nulls, "null"));
    }
    Ok(detail)
}

fn add_pages(
    anatomy: &mut Anatomy,
    chunks: &Chunks,
    group: &RowGroupMetaData,
    leaf: usize,
) -> Result<()> {
    // The library does not say where a page ends, so its size is what reading it consumed.
    let meter = Meter::default();
    let mut pages = Pages::open(&chunks.counting_into(&meter), group, leaf)?;
    let (chunk_start, _) = group.column(leaf).byte_range();
    let mut start = chunk_start;
    while let Some(page) = decoding(|| pages.get_next_page())? {
        let name = if matches!(page, Page::DictionaryPage { .. }) {
            "dictionary"
        } else {
            "data page"
        };
        let end = chunk_start + meter.data_bytes.get();
        anatomy.add(
            2,
            name,
            start..end,
            format!(
                "{}, {}",
                words::count(page.num_values(), "value"),
                page.encoding()
            ),
        );
        start = end;
    }
    Ok(())
}
