//! The map of a Parquet file, down to its pages.

use std::sync::Arc;

use anyhow::Result;
use parquet::column::page::{Page, PageReader};
use parquet::file::serialized_reader::SerializedPageReader;

use super::ParquetFile;
use crate::value::Cell;
use crate::value::View;
use crate::format::Anatomy;
use crate::format::Meter;
use crate::base::words;

pub fn of(file: &ParquetFile) -> Result<Anatomy> {
    let metadata = file.metadata();
    let mut anatomy = Anatomy {
        writer: metadata.file_metadata().created_by().map(String::from),
        codec: "none".into(),
        ..Anatomy::default()
    };
    let leaves = metadata.file_metadata().schema_descr().columns();
    let bounds: Vec<_> = leaves.iter().map(|leaf| file.bounds(&leaf.path().parts().join(".")).ok()).collect();
    anatomy.add(0, "magic", 0..4, "PAR1");
    let mut data_end = 4;
    for (number, group) in metadata.row_groups().iter().enumerate() {
        anatomy.rows += group.num_rows() as u64;
        let start =
            group.columns().iter().map(|chunk| chunk.byte_range().0).min().unwrap_or(data_end).max(data_end);
        data_end = start + group.compressed_size() as u64;
        anatomy.add(0, format!("row group {number}"), start..data_end, words::count(group.num_rows(), "row"));
        for (chunk, bounds) in group.columns().iter().zip(&bounds) {
            anatomy.codec = chunk
                .compression()
                .to_string()
                .to_lowercase()
                .replace("uncompressed", "none")
                .split('(')
                .take(1)
                .collect();
            let (mut offset, length) = chunk.byte_range();
            let range = match bounds.as_ref().map(View::all).transpose()? {
                Some(views) if views[0].get(number) != Cell::Null => words::join(
                    views.iter().map(|view| words::one_line(&view.get(number).to_string(), 20)),
                    " to ",
                ),
                _ => "no min or max".into(),
            };
            let nulls = chunk.statistics().and_then(|it| it.null_count_opt()).filter(|nulls| *nulls > 0);
            let nulls = nulls.map(|nulls| format!(", {}", words::count(nulls, "null"))).unwrap_or_default();
            anatomy.add(1, chunk.column_path().parts().join("."), offset..offset + length, range + &nulls);
            // The library keeps page headers private, so a page's size is what reading it consumed.
            let meter = Meter::default();
            let mut pages = SerializedPageReader::new(
                Arc::new(file.chunks.counting_into(&meter)),
                chunk,
                group.num_rows() as usize,
                None,
            )?;
            let first = offset;
            while group.num_rows() > 0
                && let Some(page) = pages.get_next_page()?
            {
                let name =
                    if matches!(page, Page::DictionaryPage { .. }) { "dictionary" } else { "data page" };
                let end = first + meter.data_bytes.get();
                anatomy.add(
                    2,
                    name,
                    offset..end,
                    format!("{}, {}", words::count(page.num_values(), "value"), page.encoding()),
                );
                offset = end;
            }
        }
    }
    let footer = file.chunks.length - file.footer_bytes;
    if footer > data_end {
        anatomy.add(0, "indexes", data_end..footer, "min, max and offset of each page");
    }
    anatomy.add(0, "footer", footer..file.chunks.length, "schema, offsets and statistics");
    Ok(anatomy)
}
