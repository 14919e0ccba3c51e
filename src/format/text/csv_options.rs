//! The options by which a user settles how a CSV is read.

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
