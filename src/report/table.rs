//! A table of text, and its four spellings.

use comfy_table::{CellAlignment, ContentArrangement, TableComponent};
use serde::Serialize;

use super::escape;
use crate::words;

#[derive(Clone, Default, Serialize)]
pub struct Table {
    pub id: String,
    pub title: String,
    pub headers: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// A row of cells from values of any printable types. Numbers are grouped in thousands.
#[macro_export]
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::report::shown(&serde_json::json!($cell))),*] };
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

    fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &str| {
            cell.trim_start_matches(['-', '+', '₹'])
                .trim_end_matches(['%', 'x'])
                .replace(',', "")
                .parse::<f64>()
                .is_ok()
        };
        self.rows
            .iter()
            .all(|row| ["", "-", "NULL"].contains(&row[column].as_str()) || is_number(&row[column]))
    }

    /// With a `width`, cells wrap to fit it.
    pub fn text(&self, width: Option<usize>) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(comfy_table::presets::NOTHING);
        for border in [TableComponent::LeftBorder, TableComponent::RightBorder, TableComponent::VerticalLines]
        {
            table.remove_style(border);
        }
        table.set_style(TableComponent::HeaderLines, '─').set_header(&self.headers).add_rows(&self.rows);
        if let Some(width) = width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width as u16);
        }
        for (index, column) in table.column_iter_mut().enumerate() {
            let padding = if index == 0 { 0 } else { 2 };
            column.set_padding((padding, 0));
            if self.is_numeric(index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
            // A number or an id that is broken in two cannot be read or copied.
            let words = self
                .rows
                .iter()
                .map(|row| &row[index])
                .chain([&self.headers[index]])
                .flat_map(|cell| cell.split(' '));
            let longest =
                words.map(|word| word.chars().count()).max().unwrap_or(0).min(width.unwrap_or(0) * 3 / 5);
            column.set_constraint(comfy_table::ColumnConstraint::LowerBoundary(comfy_table::Width::Fixed(
                longest as u16 + padding,
            )));
        }
        table.trim_fmt() + "\n"
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &[String]| {
            format!("| {} |\n", words::join(cells.iter().map(|cell| escape::markdown(cell)), " | "))
        };
        let rule = words::join(
            (0..self.headers.len()).map(|column| if self.is_numeric(column) { "--:" } else { "---" }),
            "|",
        );
        format!(
            "{}|{rule}|\n{}",
            line(&self.headers),
            self.rows.iter().map(|row| line(row)).collect::<String>()
        )
    }

    pub fn latex(&self) -> String {
        // The braces keep a row that starts with [ from being read as an argument of the \\ before it.
        let line = |cells: &[String]| {
            format!("{{}}{} \\\\\n", words::join(cells.iter().map(|cell| escape::latex(cell)), " & "))
        };
        let columns: String =
            (0..self.headers.len()).map(|column| if self.is_numeric(column) { 'r' } else { 'l' }).collect();
        let (title, rows) = (
            words::one_line(&self.title, usize::MAX),
            self.rows.iter().map(|row| line(row)).collect::<String>(),
        );
        format!(
            "% {title}\n\\begin{{tabular}}{{{columns}}}\n\\hline\n{}\\hline\n{rows}\\hline\n\\end{{tabular}}\n",
            line(&self.headers)
        )
    }

    pub fn html(&self) -> String {
        let classes: Vec<_> = (0..self.headers.len())
            .map(|column| if self.is_numeric(column) { " class=\"number\"" } else { "" })
            .collect();
        let line = |tag: &str, cells: &[String]| {
            format!(
                "<tr>{}</tr>\n",
                cells
                    .iter()
                    .zip(&classes)
                    .map(|(cell, class)| format!("<{tag}{class}>{}</{tag}>", wrappable(cell)))
                    .collect::<String>()
            )
        };
        let (title, rows) =
            (escape::html(&self.title), self.rows.iter().map(|row| line("td", row)).collect::<String>());
        format!(
            "<div class=\"table\"><table><caption>{title}</caption>\n<thead>{}</thead><tbody>\n{rows}</tbody></table></div>\n",
            line("th", &self.headers)
        )
    }
}

/// A long name or series has no space at which a page could wrap it.
fn wrappable(cell: &str) -> String {
    let html = escape::html(cell);
    if cell.split(' ').any(|word| word.len() > 20) {
        html.replace('/', "/<wbr>").replace('.', ".<wbr>")
    } else {
        html
    }
}
