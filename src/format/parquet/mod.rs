//! Parquet: rows cut into groups, each group stored column by column, and a footer that says where.
//!
//! ```text
//! "PAR1"
//! row group   for each column a chunk: a dictionary page if any, then data pages
//! page index  optional: min, max and offset of every page
//! footer      schema, and each chunk's offset, size, min and max; u32 footer length; "PAR1"
//! ```
//!
//! A reader starts at the footer, and so can skip the columns that it does not need (projection)
//! and the groups whose min and max rule them out (pushdown). Sqoop's own Parquet, through Kite,
//! stored decimals as strings and dates as longs; ours has Parquet's own types.

mod anatomy;
mod footer;
mod groups;
mod options;
mod pages;
mod read;
mod thrift;
mod write;

pub use options::ParquetOptions;
pub use read::{ParquetFile, specimen_column_bytes};
pub use write::ParquetWriter;
