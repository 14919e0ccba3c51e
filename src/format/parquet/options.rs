//! The options of `convert` that shape a Parquet file.

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Parquet output")]
pub struct ParquetOptions {
    /// Rows in a row group [default: 1,048,576, or 24 MiB of them]
    #[arg(long, value_name = "ROWS", value_parser = clap::value_parser!(u32).range(1..))]
    pub row_group_rows: Option<u32>,
    /// Try a dictionary on every column, as pyarrow does, not only where values repeat
    #[arg(long)]
    pub dictionary: bool,
    /// Repeat min and max in each page header, as the unit's writer did
    #[arg(long)]
    pub page_statistics: bool,
}
