//! `--hive-import` and `create-hive-table`: a folder in the warehouse, and a table in the
//! metastore.
//!
//! Sqoop writes `null` where Hive expects `\N`, and declares decimals as DOUBLE and dates as
//! STRING. We write `\N` and keep the types.

use std::io::Write;

use anyhow::Result;
use regex::Regex;

use crate::base::{disk, words};
use crate::format::{Format, Layout, partition_folder};
use crate::home::{Place, Side, Staging, Workbench};
use crate::sql::warehouse::{Table, TableName, hive_dialect, hive_type};
use crate::sqoop::options::{CreateHiveTable, Hive};
use crate::value::{self, Column};

pub struct HiveTarget {
    name: TableName,
    /// The table's folder, above any partitions.
    pub root: Place,
    partition_key: Option<String>,
    options: Hive,
}

impl HiveTarget {
    /// `source_table` is `None` for a query.
    pub fn new(workbench: &Workbench, options: &Hive, source_table: Option<&str>) -> Result<Self> {
        let Some(typed) = options.table.as_deref().or(source_table) else {
            refuse!(
                Usage,
                "a query has no table to take its name from. Add --hive-table"
            )
        };
        let name = TableName::parse(options.database.as_deref(), typed)?;
        let folder = options
            .external_folder
            .clone()
            .unwrap_or_else(|| name.default_location());
        require!(
            options.partition_key.is_some() || options.partition_value.is_none(),
            Usage,
            "--hive-partition-value needs --hive-partition-key"
        );
        Ok(Self {
            name,
            root: workbench.home.place(&folder, Side::Hdfs)?,
            partition_key: options.partition_key.as_deref().map(str::to_lowercase),
            options: options.clone(),
        })
    }

    /// Where this import's files go.
    pub fn folder(&self) -> Result<Place> {
        let Some(key) = &self.partition_key else {
            return Ok(self.root.clone());
        };
        let value = self.options.partition_value.as_deref();
        require!(
            value.is_some(),
            Usage,
            "--hive-partition-key needs --hive-partition-value"
        );
        Ok(self.root.join(&partition_folder(key, value)?))
    }

    /// The table that files of this layout and format belong to, checked against the one that is
    /// there.
    pub fn define(&self, workbench: &Workbench, layout: Layout, format: Format) -> Result<Table> {
        require!(
            matches!(format, Format::Text | Format::Parquet),
            Unsupported,
            "Hive import is not compatible with importing into {format} format. Use text or \
             --as-parquetfile"
        );
        require!(
            layout.dialect.enclose.is_none(),
            Invalid,
            "Hive does not understand enclosed fields. Use --escaped-by '\\\\' or --as-parquetfile"
        );
        if let Some(key) = &self.partition_key {
            require!(
                value::position(&layout.columns, key).is_none(),
                Invalid,
                "the partition key {key} is also an imported column. Leave it out with --columns"
            );
        }
        let table = Table {
            name: self.name.clone(),
            location: self.root.url(),
            is_external: self.options.external_folder.is_some(),
            format,
            types: self.types(&layout.columns)?,
            layout,
            partition_key: self.partition_key.clone(),
        };
        if let Some(existing) = Table::find(&workbench.home, &self.name)? {
            self.check_against(&existing, &table)?;
        }
        Ok(table)
    }

    fn types(&self, columns: &[Column]) -> Result<Vec<String>> {
        let mut types: Vec<_> = columns
            .iter()
            .map(|column| hive_type(column.kind))
            .collect();
        // A comma inside a type, as in DECIMAL(10,2), does not start the next mapping.
        let mappings = self
            .options
            .column_types
            .as_deref()
            .unwrap_or_default()
            .replace("%2C", ",");
        for pair in Regex::new(r"([^,=]+)=([A-Za-z ]+(?:\([0-9, ]*\))?)")?.captures_iter(&mappings)
        {
            let (_, [column, hive_type]) = pair.extract();
            types[value::find(columns, column, "--map-column-hive")?] =
                hive_type.trim().to_uppercase();
        }
        Ok(types)
    }

    fn check_against(&self, existing: &Table, table: &Table) -> Result<()> {
        let name = &self.name;
        require!(
            !self.options.must_be_new,
            Protected,
            "the table {name} already exists, and --create-hive-table asks for a new one. Leave \
             that flag out"
        );
        let replaces_all = self.options.overwrites
            && table.partition_key.is_none()
            && existing.partition_key.is_none();
        require!(
            replaces_all || existing.is_shaped_like(table),
            Protected,
            "the table {name} has other columns, partitions, delimiters or format than this \
             import. Choose another --hive-table, or drop it with: ingestlab hdfs dfs -rm -r {}",
            words::shell_word(&existing.location)
        );
        Ok(())
    }
}

pub fn create_hive_table(
    workbench: &Workbench,
    mut options: CreateHiveTable,
    out: &mut dyn Write,
) -> Result<()> {
    // This tool moves no rows, so there is nothing for --hive-overwrite to make room for.
    options.hive.overwrites = false;
    let columns = options
        .login
        .address(workbench)?
        .connect()?
        .columns(options.login.schema(), &options.table)?;
    let target = HiveTarget::new(workbench, &options.hive, Some(&options.table))?;
    let staging = Staging::begin(&workbench.home, &target.root)?;
    let dialect = options.text.for_writing(hive_dialect(), &workbench.log)?;
    let table = target.define(workbench, Layout { columns, dialect }, Format::Text)?;
    disk::create_folder(&staging.output())?;
    staging.append(vec![table.record()?])?;
    Ok(writeln!(out, "{}", table.create_statement())?)
}
