//! Delimited text: Sqoop's part files, and CSV as people save it.
//!
//! The two share one splitter and differ in their [`Dialect`]. Sqoop's has no header, spells NULL
//! as a word, and by default neither quotes nor escapes, so a comma in a value corrupts its row.
//! Sqoop writes such rows; we refuse any value that would not read back as itself. Sqoop also ends
//! a record at every newline, where we let a quoted or escaped one stand.

mod chunk;
mod column_type;
mod csv_options;
mod delimited;
mod dialect;
mod guess;
mod read;
mod sniff;
mod split;
pub mod spreadsheet;
mod survey;
mod write;

pub use chunk::{Chunk, decoded, line_chunks};
pub use csv_options::{CsvOptions, DateOrder, DecimalMark, encoding};
pub use dialect::{Dialect, TextOptions};
pub use guess::Digits;
pub use read::{TextFile, read_records, read_rows};
pub use write::{Lines, TextWriter};
