//! Sqoop's own way to export text, with its two faults, for `--faithful`.
//!
//! The input is cut by bytes, each piece running on to the next newline whether or not that lies
//! inside quotes. Each mapper commits for itself, and keeps the rows that came before its bad one.

use anyhow::Result;

use super::load::Loader;
use crate::base::log::Log;
use crate::base::refusal::Refusal;
use crate::base::{disk, words};
use crate::db::Connection;
use crate::format::Layout;
use crate::format::text::read_rows;
use crate::home::Place;

pub fn load_by_bytes(
    db: &mut dyn Connection,
    loader: &mut Loader,
    place: &Place,
    layout: &Layout,
    mappers: usize,
) -> Result<()> {
    let files = disk::data_files(&place.path)?;
    let step = disk::total_size(&files)?.div_ceil(mappers as u64) as usize;
    let line_end = char::from(layout.dialect.line);
    let mut failures = Vec::new();
    for file in files {
        let text = disk::read_text(&file)?;
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let end = rest
                .match_indices(line_end)
                .map(|(at, _)| at + 1)
                .find(|end| *end >= step)
                .unwrap_or(rest.len());
            let piece;
            (piece, rest) = rest.split_at(end);
            // COPY parses a whole piece as CSV. Without --direct, every line is a record.
            let records: Vec<_> = if layout.dialect.is_csv {
                vec![piece]
            } else {
                piece.split_inclusive(line_end).collect()
            };
            let parsed = records.into_iter().map_while(|record| {
                read_rows(record, layout)
                    .map_err(|error| failures.push(error))
                    .ok()
            });
            let loaded = loader.load(db, parsed.fuse().map(Ok), &Log::default());
            if let Err(error) = loaded {
                failures.push(error);
            }
        }
    }
    let Some(first) = failures.first() else {
        return Ok(());
    };
    let sentence = format!(
        "{} failed, and {} stayed committed: {}",
        words::count(failures.len(), "mapper"),
        words::count(loader.done.rows, "row"),
        first.root_cause()
    );
    Err(match Refusal::of(first) {
        Some(kind) => kind.because(sentence).into(),
        None => anyhow::Error::msg(sentence),
    })
}
