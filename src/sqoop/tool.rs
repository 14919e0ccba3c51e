//! Sqoop's tools: the word that follows `sqoop`.

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::base::words;

/// Each comment below is the tool's line in `sqoop help`.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    /// Copies a table or the result of a query into files.
    Import,
    /// Copies every table of a database into files.
    ImportAllTables,
    /// Loads files into a table that already exists.
    Export,
    /// Saves a command, which then remembers its last value.
    Job,
    /// Replaces older rows with newer rows that have the same key.
    Merge,
    /// Runs one SQL statement.
    Eval,
    /// Prints the names of the tables in a database.
    ListTables,
    /// Prints the names of the databases on a server.
    ListDatabases,
    /// Makes an empty Hive table with a database table's columns.
    CreateHiveTable,
    /// Shows this list, or explains the flags of one tool.
    Help,
    /// Shows the version.
    Version,
}

impl Tool {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub fn named(name: &str) -> Result<Self> {
        require!(
            !["codegen", "metastore", "import-mainframe"].contains(&name),
            Unsupported,
            "sqoop {name} is not supported: ingestlab generates no Java and runs no server. \
             Imports, merges and saved jobs need neither"
        );
        Self::from_str(name, false).map_err(|_| {
            let hint = words::did_you_mean(name, Self::all().map(Self::name));
            refusal!(
                Usage,
                "No such sqoop tool: {name}.{hint} See 'ingestlab sqoop help'"
            )
        })
    }

    pub fn name(self) -> String {
        self.row().get_name().to_string()
    }

    pub fn about(self) -> String {
        self.row()
            .get_help()
            .map(ToString::to_string)
            .unwrap_or_default()
    }

    fn row(self) -> clap::builder::PossibleValue {
        self.to_possible_value().expect("no tool is skipped")
    }
}
