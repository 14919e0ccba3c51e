//! The SQL that differs from one database to the next.
//!
//! A method that has a default is spelt as most databases spell it. A new database must check each
//! of them.

use crate::base::words;
use crate::value::{Cell, Column, Kind, Style};

pub trait Dialect: Sync {
    /// A query for the names of the tables, without the views.
    fn tables_query(&self, schema: Option<&str>) -> String;

    fn databases_query(&self) -> &'static str;

    /// A query for the names of the primary key's columns, in the table's order.
    fn primary_key_query(&self, schema: Option<&str>, table: &str) -> String;

    /// A query for the time by the server's clock. A database with no server has none.
    fn clock_query(&self) -> Option<&'static str> {
        Some("SELECT LOCALTIMESTAMP(6)")
    }

    /// The statement that starts a transaction which will write.
    fn begin_writing(&self) -> &'static str {
        "BEGIN"
    }

    /// Whether its connections have `copy_out` and `copy_in`.
    fn has_copy(&self) -> bool {
        false
    }

    /// The name of a table or a column, quoted so that it can hold any character.
    fn quote(&self, name: &str) -> String {
        enclose(name, "\"")
    }

    /// Quotes text as an SQL literal. Our sessions fix the settings that decide what a backslash
    /// means.
    fn string(&self, text: &str) -> String {
        enclose(text, "'")
    }

    /// The placeholder for the value at `index`, from 0.
    fn placeholder(&self, _index: usize) -> String {
        "?".to_string()
    }

    /// How many placeholders one statement may have. The default is SQLite's limit, which is below
    /// MySQL's and PostgreSQL's.
    fn most_placeholders(&self) -> usize {
        32_766
    }

    /// A SELECT, changed so that it gives at most one row.
    fn first_row(&self, query: &str) -> String {
        format!("{query} LIMIT 1")
    }

    /// An expression of a type that we do not know, such as a UUID, as text.
    fn as_text(&self, expression: &str) -> String {
        format!("CAST({expression} AS TEXT)")
    }

    /// An expression of this kind, in a form that `<` and `>` compare by its value.
    fn comparable(&self, expression: &str, _kind: Kind) -> String {
        expression.to_string()
    }

    /// Whether a column of this kind is sure to sort as we would sort it. Text sorts by the
    /// server's collation.
    fn orders_as_we_do(&self, kind: Kind) -> bool {
        kind != Kind::Text
    }

    fn quote_all(&self, columns: &[Column]) -> String {
        words::join(columns.iter().map(|column| self.quote(&column.name)), ", ")
    }

    /// A table's quoted name, after its schema's if it has one.
    fn table(&self, schema: Option<&str>, table: &str) -> String {
        match schema {
            Some(schema) => format!("{}.{}", self.quote(schema), self.quote(table)),
            None => self.quote(table),
        }
    }

    fn literal(&self, cell: Cell) -> String {
        match cell {
            Cell::Null | Cell::Bool(_) => cell.to_string().to_uppercase(),
            Cell::Int(_)
            | Cell::Float(_)
            | Cell::Double(_)
            | Cell::Decimal(..)
            | Cell::Number(_)
                if cell.exact().is_some() =>
            {
                cell.text(Style::Java)
            }
            _ => self.string(&cell.text(Style::Java)),
        }
    }
}

/// Puts text between quotes, and doubles each such quote inside it.
pub fn enclose(text: &str, quote: &str) -> String {
    format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)))
}

/// `c0, c1, ...`: names that are safe whatever a query calls its columns.
pub fn numbered_columns(count: usize) -> String {
    words::join((0..count).map(|index| format!("c{index}")), ", ")
}
