//! The flags that make an import a Hive table.

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Hive")]
pub struct Hive {
    /// Writes the files into Hive's warehouse folder and records them as a table, which you can
    /// then query with SQL.
    #[arg(id = "hive_import", long = "hive-import")]
    pub is_wanted: bool,
    /// Names the Hive table. The default is the name of the database table.
    #[arg(id = "hive_table", long = "hive-table", value_name = "NAME")]
    pub table: Option<String>,
    /// Names the Hive database that holds the table. Without this flag, it is the database called
    /// default.
    #[arg(long = "hive-database", value_name = "NAME")]
    pub database: Option<String>,
    /// Replaces the rows that the Hive table already has. Without this flag, the new rows are added
    /// to them.
    #[arg(id = "hive_overwrite", long = "hive-overwrite")]
    pub overwrites: bool,
    /// Stops with an error if the Hive table already exists.
    #[arg(long = "create-hive-table")]
    pub must_be_new: bool,
    /// Keeps the table's files in this folder, outside the warehouse.
    #[arg(long = "external-table-dir", value_name = "DIR")]
    pub external_folder: Option<String>,
    /// Names the partition column. A partition is a subfolder whose rows all have the same value in
    /// that column.
    #[arg(long = "hive-partition-key", value_name = "NAME")]
    pub partition_key: Option<String>,
    /// Gives the value of the partition column for all the rows of this import.
    #[arg(long = "hive-partition-value", value_name = "VALUE")]
    pub partition_value: Option<String>,
    /// Declares a column with another Hive type, such as qty=INT. Put commas between several pairs.
    #[arg(long = "map-column-hive", value_name = "COLUMN=TYPE")]
    pub column_types: Option<String>,
    /// Removes \n, \r and \001 from text values, because Hive would read them as the end of a row
    /// or a field.
    #[arg(
        long = "hive-drop-import-delims",
        conflicts_with = "delimiter_replacement"
    )]
    drops_delimiters: bool,
    /// Replaces \n, \r and \001 in text values with this text.
    #[arg(long = "hive-delims-replacement", value_name = "TEXT")]
    delimiter_replacement: Option<String>,
}

impl Hive {
    /// What takes the place of Hive's delimiters inside a value, if anything does.
    pub fn delimiter_replacement(&self) -> Option<&str> {
        self.delimiter_replacement
            .as_deref()
            .or(self.drops_delimiters.then_some(""))
    }

    /// A flag that was typed, but means nothing without `--hive-import`.
    pub fn idle_flag(&self) -> Option<&'static str> {
        let flags = [
            ("hive-table", self.table.is_some()),
            ("hive-database", self.database.is_some()),
            ("hive-overwrite", self.overwrites),
            ("hive-partition-key", self.partition_key.is_some()),
            ("create-hive-table", self.must_be_new),
        ];
        flags
            .into_iter()
            .find(|(_, is_typed)| *is_typed && !self.is_wanted)
            .map(|(flag, _)| flag)
    }
}
