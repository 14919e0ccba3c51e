//! The flags of `sqoop export`.

use super::login::Login;
use super::text::Text;
use super::values::{item, mappers};

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    pub login: Login,
    /// Names the table to load. It must exist already.
    #[arg(long, value_name = "NAME", help_heading = WHAT)]
    pub table: String,
    /// Names the HDFS folder that holds the files to load.
    #[arg(long, value_name = "DIR", help_heading = WHAT)]
    pub export_dir: String,
    /// Fills only these columns of the table. The fields of a text file must be in this order.
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[arg(value_parser = item, help_heading = WHAT)]
    pub columns: Option<Vec<String>>,

    /// Updates the rows of the table that match on these columns, and inserts no new rows.
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = item, help_heading = HOW)]
    pub update_key: Option<Vec<String>>,
    /// With allowinsert, inserts each record that matches no row. With updateonly, the default,
    /// such a record is left out.
    #[arg(long, value_name = "MODE", hide_possible_values = true, help_heading = HOW)]
    pub update_mode: Option<UpdateMode>,
    /// Loads the rows into this empty table first, and then moves them all into the real table.
    #[arg(long, value_name = "NAME", conflicts_with = "update_key", help_heading = HOW)]
    pub staging_table: Option<String>,
    /// Empties the staging table before the export starts.
    #[arg(long, help_heading = HOW)]
    pub clear_staging_table: bool,
    /// Sets the number of mappers. It matters only with --faithful, because otherwise one
    /// connection loads every row.
    #[arg(long, short = 'm', value_name = "N", default_value = "4")]
    #[arg(value_parser = mappers, help_heading = HOW)]
    pub num_mappers: usize,
    /// Asks for many rows to be sent at a time. ingestlab always does this.
    #[arg(long = "batch", help_heading = HOW)]
    _batch: bool,
    /// Reads text files as CSV. On PostgreSQL, it also loads them with the server's own COPY
    /// command.
    #[arg(long, help_heading = HOW)]
    pub direct: bool,
    /// Checks that the table has gained as many rows as were sent.
    #[arg(long, help_heading = HOW)]
    pub validate: bool,
    /// Repeats the faults of real Sqoop that the labs teach, so a failed export can leave some rows
    /// in the table. Real Sqoop does not have this flag.
    #[arg(long, help_heading = HOW)]
    pub faithful: bool,

    /// Sets the number of rows in each INSERT statement. The default is 100.
    #[arg(long = "sqoop.export.records.per.statement", value_name = "N")]
    #[arg(value_parser = rows, hide = true)]
    pub rows_per_statement: Option<usize>,
    /// Gives the text that means NULL in every column of the files.
    #[arg(long = "postgresql.null.string", value_name = "TEXT", hide = true)]
    pub null_marker: Option<String>,
    #[command(flatten)]
    pub text: Text,
}

const WHAT: &str = "What to export";
const HOW: &str = "How to load it";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum UpdateMode {
    Updateonly,
    Allowinsert,
}

fn rows(typed: &str) -> Result<usize, &'static str> {
    typed
        .parse()
        .ok()
        .filter(|rows| *rows > 0)
        .ok_or("it takes a whole number from 1")
}
