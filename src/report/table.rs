//! A table of text, and how it is written for a terminal, in Markdown and in LaTeX. `html.rs` has
//! the fourth form.

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, TableStyle, Width,
};
use serde::Serialize;
use textwrap::core::display_width;

use super::escape;
use crate::base::words;

/// No borders, and one rule under the headings.
const STYLE: TableStyle = TableStyle::new().header_separator(LineStyle::none().fill('─'));
/// The spaces between two columns.
const GAP: u16 = 2;

#[derive(Clone, Default, Serialize)]
pub struct Table {
    pub id: String,
    pub title: String,
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        id: &str,
        title: impl Into<String>,
        headers: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            headers: headers.iter().map(|header| header.to_string()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Numbers line up on the right.
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &str| {
            let bare = cell
                .trim_start_matches(['-', '+', '₹'])
                .trim_end_matches(['%', 'x']);
            bare.parse::<f64>()
                .or_else(|_| bare.replace(',', "").parse())
                .is_ok()
        };
        self.rows
            .iter()
            .all(|row| ["", "-", "NULL"].contains(&row[column].as_str()) || is_number(&row[column]))
    }

    /// With a `width`, cells wrap to fit it.
    pub fn text(&self, width: Option<usize>) -> String {
        let unwrapped = self.laid_out(None);
        match width {
            // The library also wraps some tables that would fit as they are.
            Some(width) if unwrapped.lines().any(|line| display_width(line) > width) => {
                self.laid_out(Some(width))
            }
            _ => unwrapped,
        }
    }

    fn laid_out(&self, width: Option<usize>) -> String {
        let mut table = comfy_table::Table::new();
        table
            .load_style(STYLE)
            .set_header(&self.headers)
            .add_rows(&self.rows);
        if let Some(width) = width {
            table
                .set_content_arrangement(ContentArrangement::Dynamic)
                .set_width(width as u16);
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            let gap = if index + 1 < self.headers.len() {
                GAP
            } else {
                0
            };
            column.set_padding((0, gap));
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
            if let Some(width) = width {
                // A number or an id that is broken in two cannot be read or copied.
                let least = self.longest_word(index).min(width * 3 / 5) as u16;
                column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least + gap)));
            }
        }
        table.trim_fmt() + "\n"
    }

    fn longest_word(&self, column: usize) -> usize {
        let cells = self
            .rows
            .iter()
            .chain([&self.headers])
            .map(|row| &row[column]);
        cells
            .flat_map(|cell| cell.split_whitespace())
            .map(display_width)
            .max()
            .unwrap_or(0)
    }

    /// One mark for each column, which says how it is aligned.
    fn alignments(&self, left: &'static str, right: &'static str) -> Vec<&'static str> {
        (0..self.headers.len())
            .map(|column| if self.is_numeric(column) { right } else { left })
            .collect()
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            let cells = cells.iter().map(|cell| escape::markdown(cell));
            format!("| {} |\n", words::join(cells, " | "))
        };
        let head = line(&self.headers);
        let rule = self.alignments("---", "--:").join("|");
        let body: String = self.rows.iter().map(line).collect();
        format!("{head}|{rule}|\n{body}")
    }

    pub fn latex(&self) -> String {
        let line = |cells: &Vec<String>| {
            let cells = cells.iter().map(|cell| escape::latex(cell));
            // The braces keep a row that starts with [ from being read as an argument of the \\
            // before it.
            format!("{{}}{} \\\\\n", words::join(cells, " & "))
        };
        let title = words::one_line(&self.title, usize::MAX);
        let columns = self.alignments("l", "r").concat();
        let head = line(&self.headers);
        let body: String = self.rows.iter().map(line).collect();
        let rule = "\\hline\n";
        let rows = format!("{rule}{head}{rule}{body}{rule}");
        format!("% {title}\n\\begin{{tabular}}{{{columns}}}\n{rows}\\end{{tabular}}\n")
    }
}
