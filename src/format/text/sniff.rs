//! Works out from the start of a CSV which separator it uses and where its header is.

use std::collections::HashSet;

use anyhow::Result;

use super::csv_options::{CsvOptions, DecimalMark};
use super::dialect::Dialect;
use super::split::Splitter;
use super::spreadsheet;
use crate::base::log::Log;
use crate::base::words;

pub const SAMPLE_BYTES: usize = 256 << 10;
const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', 1];

pub struct Shape {
    pub splitter: Splitter,
    /// Empty for a column with no heading.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The bytes before the first row of data.
    pub skipped: usize,
    /// A log: each line is one value, as it stands.
    pub is_lines: bool,
}

struct Row {
    start: usize,
    end: usize,
    cells: Vec<String>,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells
            .iter()
            .filter(|cell| !cell.trim().is_empty())
            .count()
    }
}

/// `name` is the file's name, which says whether a file with no separator is a table at all.
pub fn sniff(sample: &str, name: &str, options: &CsvOptions, log: &Log) -> Result<Shape> {
    require!(
        !sample.contains('\0'),
        Unsupported,
        "it holds NUL bytes, so it is neither text nor any format that ingestlab reads. If it is \
         UTF-16, add --encoding utf-16"
    );
    let line = if sample.contains('\r')
        && sample.matches('\r').count() > 2 * sample.matches('\n').count()
    {
        b'\r'
    } else {
        b'\n'
    };
    let is_table = [".csv", ".tsv"]
        .iter()
        .any(|extension| name.to_lowercase().contains(extension));
    // Excel names the separator in a first line of its own.
    let declared = match sample.as_bytes() {
        [b's', b'e', b'p', b'=', byte, b'\r' | b'\n', ..] => Some(*byte),
        _ => None,
    };
    let start = if declared.is_some() { 5 } else { 0 };
    let given = options.delimiter.or(declared);
    let mut best: Option<((usize, usize), Splitter, Vec<Row>)> = None;
    for field in given.map_or(SEPARATORS.to_vec(), |field| vec![field]) {
        let mut splitter = Splitter::new(&Dialect {
            line,
            ..Dialect::csv(field)
        });
        let first = rows(sample, start, &splitter)
            .into_iter()
            .find(|row| row.filled() > 1);
        splitter.skips_spaces =
            first.is_some_and(|row| row.cells[1..].iter().all(|cell| cell.starts_with(' ')));
        let rows = rows(sample, start, &splitter);
        let with_width = |width: usize| rows.iter().filter(|row| row.cells.len() == width).count();
        let score = rows
            .iter()
            .map(|row| (with_width(row.cells.len()), row.cells.len()))
            .filter(|(_, width)| *width > 1)
            .max()
            .unwrap_or((0, 1));
        let is_convincing =
            given.is_some() || score.0 * 10 >= rows.len() * if is_table { 2 } else { 8 };
        // A log's lines may all have a comma too. Unless its name says so, a table has numbers or
        // dates in it.
        let is_log = !is_table
            && given.is_none()
            && options.header.is_none()
            && !name.starts_with("part-")
            && !rows.iter().flat_map(|row| &row.cells).any(is_value);
        if is_convincing
            && !is_log
            && score.0 > 0
            && best.as_ref().is_none_or(|(best, ..)| score > *best)
        {
            best = Some((score, splitter, rows));
        }
    }
    let ((_, width), splitter, rows) = match best {
        Some(best) => best,
        None if is_table || options.header == Some(true) => {
            let splitter = Splitter::new(&Dialect {
                line,
                ..Dialect::csv(given.unwrap_or(b','))
            });
            let rows = rows(sample, start, &splitter);
            ((0, 1), splitter, rows)
        }
        None => {
            let splitter = Splitter::new(&Dialect {
                field: line,
                line,
                ..Dialect::default()
            });
            let names = if sample.is_empty() {
                vec![]
            } else {
                vec!["line".to_string()]
            };
            return Ok(Shape {
                splitter,
                names,
                has_header: false,
                skipped: 0,
                is_lines: true,
            });
        }
    };
    let has_no_header = options.header == Some(false)
        || (options.header.is_none() && is_from_hadoop(name) && !is_table);
    let fullest = rows.iter().map(Row::filled).max().unwrap_or(0);
    let is_title = |row: &&Row| {
        // A spreadsheet pads a title to the table's width. What tells it from a sparse row is that
        // it starts with words.
        let is_sparse =
            row.filled() * 2 <= fullest && (row.filled() <= 2 || row.cells.len() != width);
        let is_data = row.cells.len() == width
            && (row.cells.iter().take(1).any(is_value)
                || row.filled() == 2 && !row.cells[0].trim_end().ends_with(':') && width <= 4);
        !has_no_header && is_sparse && !is_data
    };
    let titles = rows.iter().take_while(is_title).count();
    for title in &rows[..titles] {
        log.note(format_args!(
            "{name}: took {} for a title, and left it out",
            words::excerpt(sample[title.start..title.end].trim())
        ));
    }
    let Some(first) = rows.get(titles) else {
        // Blank text has no columns. Anything else is malformed, and reading it will say where.
        let names = if sample.trim().is_empty() {
            vec![]
        } else {
            vec![String::new()]
        };
        return Ok(Shape {
            splitter,
            names,
            has_header: false,
            skipped: start,
            is_lines: false,
        });
    };
    let has_header = !has_no_header
        && options
            .header
            .unwrap_or_else(|| !looks_like_data(first, &rows[titles + 1..]));
    if !has_header && !has_no_header {
        log.note(format_args!(
            "{name}: the first row looks like data, so the columns are numbered. If it is a \
             header, add --header yes"
        ));
    }
    let names = if has_header {
        unique(&first.cells)
    } else {
        vec![String::new(); first.cells.len()]
    };
    Ok(Shape {
        splitter,
        names,
        has_header,
        skipped: if has_header { first.end } else { first.start },
        is_lines: false,
    })
}

/// The first rows that are not blank, up to the first that is malformed.
fn rows(sample: &str, mut at: usize, splitter: &Splitter) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut record = splitter.record(sample);
    while at < sample.len() && rows.len() < 200 {
        let Ok(Some(end)) = splitter.split(at, sample.len() < SAMPLE_BYTES, &mut record) else {
            break;
        };
        if !record.is_blank() {
            rows.push(Row {
                start: at,
                end,
                cells: record
                    .fields()
                    .map(|field| field.text.to_string())
                    .collect(),
            });
        }
        at = end;
    }
    rows
}

/// Sqoop's part files and Flume's numbered ones never have a header.
fn is_from_hadoop(name: &str) -> bool {
    name.starts_with("part-")
        || name
            .split(|c: char| !c.is_ascii_digit())
            .any(|digits| digits.len() == 13)
}

fn is_value(cell: impl AsRef<str>) -> bool {
    let cell = cell.as_ref().trim();
    [DecimalMark::Point, DecimalMark::Comma]
        .into_iter()
        .any(|mark| spreadsheet::number(cell, mark).is_some())
        || crate::value::parse::timestamp(cell).is_some()
}

/// A header has a word above at least one column of numbers or dates.
fn looks_like_data(first: &Row, rest: &[Row]) -> bool {
    let is_heading = |(index, cell): (usize, &String)| {
        !cell.trim().is_empty()
            && !is_value(cell)
            && rest
                .iter()
                .any(|row| row.cells.get(index).is_some_and(is_value))
    };
    // Years make headings too, as in `store,2023,2024`.
    let is_year = |cell: &String| {
        cell.trim()
            .parse::<u16>()
            .is_ok_and(|year| (1900..2100).contains(&year))
    };
    let values: Vec<_> = first.cells.iter().filter(|cell| is_value(cell)).collect();
    let are_years = values.len() > 1 && values.iter().all(|cell| is_year(cell));
    !values.is_empty() && !are_years && !first.cells.iter().enumerate().any(is_heading)
}

fn unique(headings: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    let name = |heading: &String| {
        let heading = heading.trim();
        let mut candidates = std::iter::once(heading.to_string())
            .chain((2..).map(|copy| format!("{heading}_{copy}")));
        candidates
            .find(|name| name.is_empty() || seen.insert(name.to_lowercase()))
            .unwrap_or_default()
    };
    headings.iter().map(name).collect()
}
