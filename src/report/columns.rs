//! Lays out rows of text in columns, for a terminal. A table library takes ten times as long, which `cat` shows.

use textwrap::{Options, WordSplitter, WrapAlgorithm};

const GAP: usize = 2;
/// Each widening wraps the whole table again, and few columns can gain from it.
const WIDENED: usize = 4;

type Rows = [Vec<String>];

fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { unicode_width::UnicodeWidthStr::width(text) }
}

/// For each column, the most that `measure` finds in any of its cells.
fn widest(head: &Rows, body: &Rows, measure: impl Fn(&str) -> usize) -> Vec<usize> {
    let mut widths = vec![1; head[0].len()];
    for row in head.iter().chain(body) {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = measure(cell).max(*width));
    }
    widths
}

/// Narrows the widest columns until all fit in `room`, or would have to break a word: a number or an id that is
/// broken in two cannot be read or copied.
pub fn fitted(head: &Rows, body: &Rows, room: usize) -> Vec<usize> {
    let longest = |parts: &mut dyn Iterator<Item = &str>| parts.map(width_of).max().unwrap_or(0);
    let least = widest(head, body, |cell| longest(&mut cell.split_whitespace()).min(room * 3 / 5));
    let natural = widest(head, body, |cell| longest(&mut cell.lines()).min(room));
    let (mut widths, mut order): (_, Vec<_>) = (natural.clone(), (0..natural.len()).collect());
    while total(&widths) > room
        && let Some(column) = (0..widths.len())
            .filter(|column| widths[*column] > least[*column])
            .max_by_key(|column| widths[*column])
    {
        widths[column] -= 1;
    }
    // Lines break between words, which leaves room over. The fullest column has the first use of it.
    order.sort_by_key(|column| std::cmp::Reverse(natural[*column]));
    for column in order.into_iter().take(WIDENED) {
        widths = widest(&wrapped(head, &widths), &wrapped(body, &widths), width_of);
        widths[column] += room.saturating_sub(total(&widths));
    }
    widths
}

fn total(widths: &[usize]) -> usize {
    (widths.iter().sum::<usize>() + GAP * widths.len()).saturating_sub(GAP)
}

/// Each row as one or more rows, whose cells are no wider than `widths`.
pub fn wrapped(rows: &Rows, widths: &[usize]) -> Vec<Vec<String>> {
    let options =
        Options::new(0).wrap_algorithm(WrapAlgorithm::FirstFit).word_splitter(WordSplitter::NoHyphenation);
    let mut lines = Vec::new();
    for row in rows {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| textwrap::wrap(cell, options.clone().width(*width)))
            .collect();
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            lines.push(
                cells
                    .iter()
                    .map(|cell| cell.get(line).map_or(String::new(), |text| text.to_string()))
                    .collect(),
            );
        }
    }
    lines
}

/// Numbers line up on the right, and a rule goes under the head.
pub fn aligned(head: &Rows, body: &Rows, are_numeric: &[bool]) -> String {
    let widths = widest(head, body, width_of);
    let total = total(&widths);
    let (spaces, mut text) = (" ".repeat(total + GAP), String::with_capacity((total + 1) * (body.len() + 4)));
    let write_row = |row: &[String], text: &mut String| {
        let start = text.len();
        for ((cell, width), is_numeric) in row.iter().zip(&widths).zip(are_numeric) {
            let spare = width - width_of(cell);
            let before = if *is_numeric { spare } else { 0 };
            text.extend([&spaces[..before], cell, &spaces[..spare - before + GAP]]);
        }
        text.truncate(start + text[start..].trim_end().len());
        text.push('\n');
    };
    head.iter().for_each(|row| write_row(row, &mut text));
    text.extend([&"─".repeat(total), "\n"]);
    body.iter().for_each(|row| write_row(row, &mut text));
    text
}
