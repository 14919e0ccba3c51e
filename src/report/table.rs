//! A table of text, and its four spellings.

use serde::Serialize;

use super::{columns, escape};
use crate::base::words;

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
            let bare = cell.trim_start_matches(['-', '+', '₹']).trim_end_matches(['%', 'x']);
            bare.parse::<f64>().or_else(|_| bare.replace(',', "").parse()).is_ok()
        };
        self.rows
            .iter()
            .all(|row| ["", "-", "NULL"].contains(&row[column].as_str()) || is_number(&row[column]))
    }

    /// With a `width`, cells wrap to fit it.
    pub fn text(&self, width: Option<usize>) -> String {
        let are_numeric: Vec<_> = (0..self.headers.len()).map(|column| self.is_numeric(column)).collect();
        let head = std::slice::from_ref(&self.headers);
        let Some(width) = width else { return columns::aligned(head, &self.rows, &are_numeric) };
        let widths = columns::fitted(head, &self.rows, width);
        columns::aligned(
            &columns::wrapped(head, &widths),
            &columns::wrapped(&self.rows, &widths),
            &are_numeric,
        )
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
