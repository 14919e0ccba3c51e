//! A Hive table: a folder of files, and a record in the metastore of how to read them.
//!
//! There is no Hive to run `DROP TABLE` in, so a table lasts as long as its folder does.

use std::fmt::{self, Display};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::words;
use crate::db::{Dialect as _, MysqlDialect};
use crate::format::text::Dialect;
use crate::format::{Format, Layout};
use crate::home::{Change, Home, Metastore, Shelf, Side};
use crate::value::Kind;

const DEFAULT_DATABASE: &str = "default";

#[derive(Clone, Serialize, Deserialize)]
pub struct TableName {
    pub database: String,
    pub table: String,
}

impl TableName {
    /// `typed` is `table` or `database.table`.
    pub fn parse(database: Option<&str>, typed: &str) -> Result<Self> {
        let (database, table) = typed
            .split_once('.')
            .unwrap_or((database.unwrap_or(DEFAULT_DATABASE), typed));
        for name in [database, table] {
            let is_valid = !name.is_empty()
                && !name.contains(|c: char| c.is_ascii() && !c.is_alphanumeric() && c != '_');
            require!(
                is_valid,
                Invalid,
                "a Hive name has only letters, digits and _, unlike {}. Choose one with \
                 --hive-table",
                words::excerpt(name)
            );
        }
        Ok(Self {
            database: database.to_lowercase(),
            table: table.to_lowercase(),
        })
    }

    pub fn is_in_default(&self) -> bool {
        self.database == DEFAULT_DATABASE
    }

    pub fn default_location(&self) -> String {
        let folder = if self.is_in_default() {
            String::new()
        } else {
            format!("{}.db/", self.database)
        };
        format!("/user/hive/warehouse/{folder}{}", self.table)
    }
}

impl Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Table {
    pub name: TableName,
    pub location: String,
    pub is_external: bool,
    pub format: Format,
    pub layout: Layout,
    /// Hive's type for each column.
    pub types: Vec<String>,
    pub partition_key: Option<String>,
}

pub fn hive_dialect() -> Dialect {
    Dialect {
        field: 1,
        null_string: "\\N".into(),
        null_other: "\\N".into(),
        ..Dialect::default()
    }
}

pub fn hive_type(kind: Kind) -> String {
    match kind {
        Kind::Int => "INT".into(),
        Kind::Number | Kind::Text | Kind::Json | Kind::Time => "STRING".into(),
        _ => kind.sql_name(),
    }
}

impl Table {
    pub fn all(home: &Home) -> Result<Vec<Self>> {
        let tables = Metastore::if_present(home)?
            .map(|metastore| metastore.list::<Self>(Shelf::Tables, ""))
            .transpose()?
            .unwrap_or_default();
        Ok(tables
            .into_iter()
            .map(|(_, table)| table)
            .filter(|table| home.existing(&table.location, Side::Hdfs).is_ok())
            .collect())
    }

    pub fn find(home: &Home, name: &TableName) -> Result<Option<Self>> {
        Ok(Self::all(home)?
            .into_iter()
            .find(|table| table.name.to_string() == name.to_string()))
    }

    pub fn record(&self) -> Result<Change> {
        Change::set(Shelf::Tables, &self.name.to_string(), self)
    }

    pub fn is_shaped_like(&self, other: &Self) -> bool {
        let shape = |table: &Self| {
            (
                table.layout.clone(),
                table.format,
                table.partition_key.clone(),
                table.location.clone(),
            )
        };
        shape(self) == shape(other)
    }

    pub fn create_statement(&self) -> String {
        // Hive quotes as MySQL does.
        let hive = MysqlDialect;
        let dialect = &self.layout.dialect;
        let columns = self
            .layout
            .columns
            .iter()
            .zip(&self.types)
            .map(|(column, kind)| format!("  {} {kind}", hive.quote(&column.name)));
        let external = if self.is_external { "EXTERNAL " } else { "" };
        let name = hive.table(Some(&self.name.database), &self.name.table);
        let mut lines = vec![format!(
            "CREATE {external}TABLE IF NOT EXISTS {name} (\n{})",
            words::join(columns, ",\n")
        )];
        lines.extend(
            self.partition_key
                .iter()
                .map(|key| format!("PARTITIONED BY ({} STRING)", hive.quote(key))),
        );
        if self.format == Format::Text {
            let escape = dialect
                .escape
                .map(|escape| format!(" ESCAPED BY '\\{escape:03o}'"))
                .unwrap_or_default();
            lines.push(format!(
                "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\{:03o}'{escape} LINES TERMINATED \
                 BY '\\{:03o}'",
                dialect.field, dialect.line
            ));
            lines.extend(
                (dialect.null_string != "\\N")
                    .then(|| format!("NULL DEFINED AS {}", hive.string(&dialect.null_string))),
            );
        }
        lines.push(format!(
            "STORED AS {}",
            if self.format == Format::Text {
                "TEXTFILE"
            } else {
                "PARQUET"
            }
        ));
        lines.push(format!("LOCATION {};", hive.string(&self.location)));
        lines.join("\n")
    }
}
