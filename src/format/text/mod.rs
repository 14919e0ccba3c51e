//! Delimited text: Sqoop's part files, and CSV as people save it.
//!
//! The two share one splitter and differ in their [`Dialect`]. Sqoop's has no header, spells NULL as a
//! word, and by default neither quotes nor escapes, so a comma in a value corrupts its row. Sqoop writes
//! such rows; we refuse any value that would not read back as itself. Sqoop also ends a record at every
//! newline, where we let a quoted or escaped one stand.

mod chunk;
mod delimited;
mod guess;
mod read;
mod column_type;
mod sniff;
pub mod spreadsheet;
mod split;
mod write;

pub use chunk::Chunk;
pub use guess::Digits;
pub use read::{Retype, TextFile, decoded, line_chunks, read_records, read_rows};
use serde::{Deserialize, Serialize};
pub use write::{Lines, TextOptions, TextWriter};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub field: u8,
    pub line: u8,
    pub enclose: Option<u8>,
    pub always_enclose: bool,
    pub escape: Option<u8>,
    /// What stands for NULL in a text column, and in any other.
    pub null_string: String,
    pub null_other: String,
    /// RFC 4180, as PostgreSQL reads it: a quote is doubled, a bare empty field is NULL, a quoted one never is.
    pub is_csv: bool,
}

impl Default for Dialect {
    /// Sqoop's defaults.
    fn default() -> Self {
        let null = String::from("null");
        Self {
            field: b',',
            line: b'\n',
            enclose: None,
            always_enclose: false,
            escape: None,
            null_string: null.clone(),
            null_other: null,
            is_csv: false,
        }
    }
}

impl Dialect {
    pub fn csv(field: u8) -> Self {
        Self {
            field,
            enclose: Some(b'"'),
            null_string: String::new(),
            null_other: String::new(),
            is_csv: true,
            ..Self::default()
        }
    }

    fn null_marker(&self, kind: crate::value::Kind) -> &str {
        if kind == crate::value::Kind::Text { &self.null_string } else { &self.null_other }
    }
}

/// Answers for a CSV that could be read in two ways.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "CSV input")]
pub struct CsvOptions {
    /// The field separator, such as ';' or 'tab' [default: whichever the file uses]
    #[arg(long, value_parser = separator, value_name = "CHAR")]
    pub delimiter: Option<u8>,
    /// Whether the first row holds the column names
    #[arg(long, value_parser = clap::builder::BoolishValueParser::new(), value_name = "yes|no")]
    pub header: Option<bool>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_enum)]
    pub dates: Option<DateOrder>,
    /// The decimal mark, for a number such as 1.234
    #[arg(long, value_enum)]
    pub decimal: Option<DecimalMark>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_parser = encoding, value_name = "NAME")]
    pub encoding: Option<&'static encoding_rs::Encoding>,
    /// Keep every column as text
    #[arg(long)]
    pub all_text: bool,
    /// For a target that has neither: read money as doubles, and times of day as text.
    #[arg(skip)]
    pub avoids_decimals_and_times: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

fn separator(typed: &str) -> Result<u8, &'static str> {
    match typed.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err("give one character, or the word tab"),
    }
}

pub fn encoding(label: &str) -> Result<&'static encoding_rs::Encoding, &'static str> {
    encoding_rs::Encoding::for_label(label.as_bytes()).ok_or("try utf-8, utf-16 or windows-1252")
}
