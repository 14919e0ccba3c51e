//! The flags of `sqoop import` and `sqoop import-all-tables`.

use anyhow::Result;
use clap::{ArgAction, ArgGroup};

use super::hive::Hive;
use super::login::Login;
use super::text::Text;
use super::values::{item, java_boolean, mappers, whole_number};
use crate::format::{Codec, Format};
use crate::sqoop::split::Method;

#[derive(clap::Args)]
pub struct Import {
    #[command(flatten)]
    pub login: Login,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub folder: Folder,
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub increment: Increment,
    #[command(flatten)]
    pub hive: Hive,
    #[command(flatten)]
    pub text: Text,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Which rows to import")]
pub struct Rows {
    /// Names the table to import.
    #[arg(long, value_name = "NAME", required_unless_present = "query")]
    pub table: Option<String>,
    /// Imports the result of a SELECT statement in place of a table. Its WHERE clause must contain
    /// $CONDITIONS, so put the statement in single quotes.
    #[arg(long, short = 'e', value_name = "SQL")]
    #[arg(conflicts_with_all = ["table", "columns", "validate"])]
    pub query: Option<String>,
    /// Imports only these columns of the table, in this order.
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = item)]
    pub columns: Option<Vec<String>>,
    /// Imports only the rows for which this condition is true, such as "qty > 10".
    #[arg(long = "where", value_name = "SQL", conflicts_with = "validate")]
    pub filter: Option<String>,
    /// Names the column whose range of values is divided among the mappers. The default is the
    /// primary key.
    #[arg(long, value_name = "COLUMN")]
    pub split_by: Option<String>,
    /// Makes more splits, until none covers more than this many integers or seconds.
    #[arg(long, value_name = "N", value_parser = whole_number)]
    pub split_limit: Option<u64>,
    /// Gives a query for the lowest and the highest value to import. Rows outside these two values
    /// are left out.
    #[arg(long, value_name = "SQL")]
    pub boundary_query: Option<String>,
    /// Chooses where the range is cut. With sqoop, the default, the ranges are equally wide. With
    /// equal-width, they follow the unit's formula. With quantile, they hold equal numbers of rows.
    /// Real Sqoop does not have this flag.
    #[arg(
        long,
        value_name = "METHOD",
        ignore_case = true,
        hide_possible_values = true
    )]
    pub split_method: Option<Method>,
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Where to write")]
pub struct Folder {
    /// Names the HDFS folder to write. The default is /user/student/TABLE. HDFS is Hadoop's file
    /// system, and ingestlab keeps it in a folder on this computer.
    #[arg(long, value_name = "DIR", conflicts_with = "warehouse_dir")]
    pub target_dir: Option<String>,
    /// Adds new files to the folder if it already exists.
    #[arg(long, conflicts_with_all = ["delete_target_dir", "merge_key"])]
    pub append: bool,
}

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Where to write", group = ArgGroup::new("format"))]
pub struct Files {
    /// Names a parent folder. Each table goes into a folder of its own name inside it.
    #[arg(long, value_name = "DIR")]
    pub warehouse_dir: Option<String>,
    /// Replaces the folder if it already exists. The old files stay until the import has succeeded.
    #[arg(long)]
    pub delete_target_dir: bool,

    /// Sets the number of mappers. A mapper is a worker that copies one range of rows into one
    /// file.
    #[arg(long, short = 'm', value_name = "N", default_value = "4")]
    #[arg(value_parser = mappers, help_heading = HOW)]
    pub num_mappers: usize,
    /// Uses one mapper for a table that has no primary key. Without this flag, such a table needs
    /// --split-by or -m 1.
    #[arg(long, help_heading = HOW)]
    pub autoreset_to_one_mapper: bool,
    /// Uses PostgreSQL's own COPY command, which writes one CSV file. Other databases are imported
    /// in the usual way.
    #[arg(long, help_heading = HOW)]
    pub direct: bool,
    /// Reads the files back, and compares their row count and their sums with the table's.
    #[arg(long, help_heading = HOW)]
    pub validate: bool,
    /// Repeats the faults of real Sqoop that the labs teach, so it can lose or change data. Real
    /// Sqoop does not have this flag.
    #[arg(long, help_heading = HOW)]
    pub faithful: bool,
    /// Prints the range and the row count of every mapper. Without this flag, only the first 16 are
    /// printed.
    #[arg(long, help_heading = HOW)]
    pub verbose: bool,

    /// Writes text files, with one row on each line. This is the default.
    #[arg(long, group = "format", help_heading = FORM)]
    as_textfile: bool,
    /// Writes Avro files, which store whole rows in binary and carry their own schema.
    #[arg(long, group = "format", help_heading = FORM)]
    as_avrodatafile: bool,
    /// Writes Parquet files, which store each column's values together.
    #[arg(long, group = "format", help_heading = FORM)]
    as_parquetfile: bool,
    /// Writes SequenceFiles, which are Hadoop's own binary files of keys and values.
    #[arg(long, group = "format", help_heading = FORM)]
    as_sequencefile: bool,
    /// Compresses the files. The method, which is called a codec, is gzip for text files and
    /// SequenceFiles, and deflate for Avro. Parquet uses snappy, with this flag or without.
    #[arg(long, short = 'z', help_heading = FORM)]
    compress: bool,
    /// Compresses the files with this codec. Give a short name, such as snappy, or a Hadoop class
    /// name.
    #[arg(long, value_name = "NAME", help_heading = FORM)]
    compression_codec: Option<Codec>,
    /// Moves each BLOB or CLOB value that is longer than this into a separate file under _lob. The
    /// default is 16 MiB.
    #[arg(long, value_name = "BYTES", value_parser = whole_number, help_heading = FORM)]
    pub inline_lob_limit: Option<u64>,
    /// Writes a column as another Java type, such as qty=String. Put commas between several pairs.
    #[arg(long, value_name = "COLUMN=TYPE", value_delimiter = ',')]
    #[arg(value_parser = item, help_heading = FORM)]
    pub map_column_java: Vec<String>,

    /// With true, lets the mappers divide a text column among them. Text usually divides unevenly.
    #[arg(
        long = "org.apache.sqoop.splitter.allow_text_splitter",
        value_name = "true",
        hide = true
    )]
    #[arg(action = ArgAction::Set, default_value = "false", value_parser = java_boolean)]
    pub allows_text_split: bool,
    /// With true, writes a DECIMAL column as an Avro decimal. Otherwise it is written as a string.
    #[arg(
        long = "sqoop.avro.logical_types.decimal.enable",
        value_name = "true",
        hide = true
    )]
    #[arg(action = ArgAction::Set, default_value = "false", value_parser = java_boolean)]
    pub has_logical_decimals: bool,
}

const HOW: &str = "How to copy";
const FORM: &str = "The format of the files";

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Importing only what is new")]
pub struct Increment {
    /// With append, imports the rows whose check column is above the last value. With lastmodified,
    /// imports the rows that have changed since the last value, which is a time.
    #[arg(long = "incremental", value_name = "MODE", hide_possible_values = true)]
    #[arg(conflicts_with_all = ["delete_target_dir", "hive_overwrite", "validate"])]
    pub mode: Option<IncrementalMode>,
    /// Names the column that shows which rows are new, such as an id or the time of the last
    /// change.
    #[arg(long, value_name = "COLUMN")]
    pub check_column: Option<String>,
    /// Gives the value that the previous import reached. Each incremental import prints the next
    /// one.
    #[arg(long, value_name = "VALUE")]
    pub last_value: Option<String>,
    /// Names the column that identifies a row, so that a changed row replaces its older copy in the
    /// folder.
    #[arg(long, value_name = "COLUMN")]
    pub merge_key: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum IncrementalMode {
    Append,
    Lastmodified,
}

#[derive(clap::Args)]
pub struct ImportAllTables {
    #[command(flatten)]
    pub login: Login,
    /// Leaves out these tables.
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = item)]
    #[arg(help_heading = "Which tables to import")]
    pub exclude_tables: Vec<String>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    pub hive: Hive,
    #[command(flatten)]
    text: Text,
}

impl Import {
    /// Refuses a flag that means nothing without `--incremental`. clap's own check would not say
    /// which flag it was.
    pub fn check(&self) -> Result<()> {
        let Increment {
            mode,
            check_column,
            last_value,
            merge_key,
        } = &self.increment;
        for (flag, value) in [
            ("check-column", check_column),
            ("last-value", last_value),
            ("merge-key", merge_key),
        ] {
            require!(
                value.is_none() || mode.is_some(),
                Usage,
                "--{flag} needs --incremental append or --incremental lastmodified"
            );
        }
        Ok(())
    }
}

impl Files {
    pub fn format(&self) -> Format {
        let choices = [
            (self.as_textfile, Format::Text),
            (self.as_avrodatafile, Format::Avro),
            (self.as_parquetfile, Format::Parquet),
            (self.as_sequencefile, Format::SequenceFile),
        ];
        choices
            .into_iter()
            .find(|(is_chosen, _)| *is_chosen)
            .map_or(Format::Text, |(_, format)| format)
    }

    /// `None` leaves the choice to the format.
    pub fn codec(&self) -> Option<Codec> {
        let wants_gzip = self.compress && self.format() != Format::Parquet;
        self.compression_codec.or(wants_gzip.then_some(Codec::Gzip))
    }
}

impl ImportAllTables {
    pub fn for_table(&self, table: &str) -> Import {
        Import {
            login: self.login.clone(),
            rows: Rows {
                table: Some(table.to_string()),
                ..Rows::default()
            },
            folder: Folder::default(),
            files: self.files.clone(),
            increment: Increment::default(),
            hive: self.hive.clone(),
            text: self.text.clone(),
        }
    }
}
