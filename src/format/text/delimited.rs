//! Spells one value between delimiters, quoted and escaped as its dialect asks.

use anyhow::Result;

use super::dialect::TextOptions;
use super::read::read_records;
use crate::base::words;
use crate::format::lob::Reference;
use crate::value::{Cell, Column, Kind, Style};

pub struct Delimited {
    pub columns: Vec<Column>,
    pub options: TextOptions,
    style: Style,
    /// The bytes that stop a value from being written as it stands.
    specials: [u8; 5],
    /// Whether a number, date or truth value can be written without looking at it.
    are_numbers_bare: bool,
    are_nulls_bare: bool,
}

impl Delimited {
    pub fn new(columns: Vec<Column>, options: &TextOptions) -> Self {
        let dialect = &options.dialect;
        let specials = [
            Some(dialect.field),
            Some(dialect.line),
            dialect.enclose,
            dialect.escape,
            None,
        ]
        .map(|byte| byte.unwrap_or(b'\r'));
        let can_be_in_number = |byte: u8| byte.is_ascii_alphanumeric() || b" .:+-".contains(&byte);
        let are_numbers_bare = !dialect.always_enclose
            && !specials.into_iter().any(can_be_in_number)
            && ["", "null", "\\N"].contains(&dialect.null_other.as_str());
        let markers = [&dialect.null_string, &dialect.null_other];
        let are_nulls_bare = dialect.is_csv
            || (!dialect.always_enclose
                && !markers
                    .iter()
                    .any(|marker| marker.bytes().any(|byte| specials.contains(&byte))));
        let style = if dialect.is_csv {
            Style::Plain
        } else {
            Style::Java
        };
        Self {
            columns,
            options: options.clone(),
            style,
            specials,
            are_numbers_bare,
            are_nulls_bare,
        }
    }

    #[inline]
    pub fn write_cell(
        &self,
        index: usize,
        cell: Cell,
        is_clean: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let dialect = &self.options.dialect;
        if index > 0 {
            out.push(dialect.field);
        }
        let is_bare = match cell {
            Cell::Null if self.are_nulls_bare => {
                out.extend_from_slice(dialect.null_marker(self.columns[index].kind).as_bytes());
                return Ok(());
            }
            Cell::Text(text) => {
                !dialect.always_enclose
                    && !text.is_empty()
                    && text != dialect.null_string
                    && (is_clean || !self.has_special(text.as_bytes()))
            }
            Cell::Null | Cell::Json(_) | Cell::Bytes(_) => false,
            _ => self.are_numbers_bare,
        };
        if is_bare {
            cell.write(self.style, out);
            return Ok(());
        }
        self.write_marked(self.columns[index].kind, cell, out)
    }

    #[inline]
    pub fn has_special(&self, text: &[u8]) -> bool {
        let [a, b, c, d, e] = self.specials;
        memchr::memchr3(a, b, c, text).is_some() || memchr::memchr2(d, e, text).is_some()
    }

    /// Sqoop's order: double the escape; escape the encloser or, with none, the delimiters; then
    /// enclose.
    #[inline(never)]
    fn write_marked(&self, kind: Kind, cell: Cell, out: &mut Vec<u8>) -> Result<()> {
        let dialect = &self.options.dialect;
        let marker = dialect.null_marker(kind);
        let spelt;
        let text = match cell {
            Cell::Null => marker,
            Cell::Text(text) | Cell::Json(text) => text,
            Cell::Bytes(bytes) if !dialect.is_csv && Reference::parse(bytes).is_some() => {
                std::str::from_utf8(bytes)?
            }
            _ => {
                spelt = cell.text(self.style);
                &spelt
            }
        };
        let has_special = self.has_special(text.as_bytes());
        let is_marker = cell != Cell::Null && text == marker;
        let is_delimiter = |byte: u8| byte == dialect.field || byte == dialect.line;
        let needs_quotes = if dialect.is_csv {
            has_special || is_marker || text.is_empty()
        } else {
            text.bytes().any(is_delimiter)
        };
        let quote = dialect
            .enclose
            .filter(|_| dialect.always_enclose || needs_quotes);
        let escape = if dialect.is_csv {
            dialect.enclose
        } else {
            dialect.escape
        };
        let start = out.len();
        if let Some(quote) = quote {
            out.push(quote);
        }
        match escape.filter(|_| has_special) {
            None => out.extend_from_slice(text.as_bytes()),
            Some(escape) => {
                for byte in text.bytes() {
                    let needs_escape = dialect
                        .enclose
                        .map_or(is_delimiter(byte), |enclose| byte == enclose);
                    let copies = if byte == escape && !dialect.is_csv {
                        2
                    } else {
                        1
                    };
                    for _ in 0..copies {
                        if needs_escape {
                            out.push(escape);
                        }
                        out.push(byte);
                    }
                }
            }
        }
        if let Some(quote) = quote {
            out.push(quote);
        }
        if dialect.is_csv || !self.options.policy.is_safe() {
            return Ok(());
        }
        if is_marker {
            let flag = if kind == Kind::Text {
                "--null-string"
            } else {
                "--null-non-string"
            };
            let other = if marker == "\\N" { "NULL" } else { r"'\\N'" };
            refuse!(
                Ambiguous,
                "the value {} would read back as NULL. Choose a marker that the data does not \
                 hold, as in {flag} {other}",
                words::excerpt(text)
            );
        }
        let written = || {
            String::from_utf8_lossy(&out[start..]).into_owned()
                + &char::from(dialect.line).to_string()
        };
        if has_special
            && read_records(&written(), dialect)
                .ok()
                .is_none_or(|records| records != [[text]])
        {
            refuse!(
                Ambiguous,
                "the value {} would not read back as itself with these delimiters. Add \
                 --enclosed-by '\"' --escaped-by '\\\\', or use --as-avrodatafile",
                words::excerpt(text)
            );
        }
        Ok(())
    }
}
