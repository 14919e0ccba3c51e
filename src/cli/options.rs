//! The values of options that several verbs share.

use std::ops::RangeInclusive;

use anyhow::Result;

use crate::lab::{LABS, Lab};

/// The `--format` of a verb that prints tables of its own.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TableFormat {
    Text,
    Json,
    Markdown,
}

/// The `--format` of a verb that prints the rows of a user's data.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum RowFormat {
    Table,
    Csv,
    Jsonl,
}

/// The labs that a list of numbers, names and ranges names, in order. An empty list names them all.
pub fn chosen_labs(typed: &[String]) -> Result<Vec<&'static Lab>> {
    let ranges = typed
        .iter()
        .map(|word| lab_range(word))
        .collect::<Result<Vec<_>>>()?;
    let is_chosen =
        |lab: &&Lab| ranges.is_empty() || ranges.iter().any(|range| range.contains(&lab.number));
    Ok(LABS.iter().filter(is_chosen).collect())
}

fn lab_range(word: &str) -> Result<RangeInclusive<u8>> {
    if word == "all" {
        return Ok(0..=u8::MAX);
    }
    // A lab's name may have a hyphen too, so a range is known by the number at its start.
    let ends = word
        .split_once('-')
        .filter(|(from, _)| from.parse::<u8>().is_ok());
    let (from, to) = ends.unwrap_or((word, word));
    let from = Lab::find(from)?.number;
    let to = Lab::find(to)?.number;
    Ok(from.min(to)..=from.max(to))
}
