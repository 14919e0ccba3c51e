//! `--hive-import` and `create-hive-table`: a folder in the warehouse, and a table in the metastore.
//!
//! Sqoop writes `null` where Hive expects `\N`, and declares decimals as DOUBLE and dates as STRING. We write
//! `\N` and keep the types.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::part::Output;
use crate::value;
use crate::format::Format;
use crate::format::partition_folder;
use crate::home::Workbench;
use crate::home::Place;
use crate::home::Side;
use crate::home::Staging;
use crate::base::policy::Policy;
use crate::sqoop::args::Args;
use crate::sqoop::connect;
use crate::sql::warehouse::Table;
use crate::sql::warehouse::TableName;
use crate::sql::warehouse::hive_type;

pub struct HiveTarget {
    name: TableName,
    root: Place,
    partition: Option<(String, Option<String>)>,
}

impl HiveTarget {
    pub fn new(workbench: &Workbench, args: &Args) -> Result<Self> {
        let typed = args
            .get("hive-table")
            .or(args.get("table"))
            .context("a query has no table to take its name from. Add --hive-table")?;
        let name = TableName::parse(args.get("hive-database"), typed)?;
        let root = workbench
            .home
            .place(args.get("external-table-dir").unwrap_or(&name.default_location()), Side::Hdfs)?;
        if args.has("target-dir") || args.has("warehouse-dir") {
            workbench.log.note(format_args!(
                "a Hive import needs no folder to pass through: the files go straight to {root}"
            ));
        }
        ensure!(
            args.has("hive-partition-key") || !args.has("hive-partition-value"),
            "--hive-partition-value needs --hive-partition-key"
        );
        let partition = args
            .get("hive-partition-key")
            .map(|key| (key.to_lowercase(), args.get("hive-partition-value").map(String::from)));
        Ok(Self { name, root, partition })
    }

    pub fn folder(&self) -> Result<Place> {
        let Some((key, value)) = &self.partition else { return Ok(self.root.clone()) };
        Ok(self.root.join(&partition_folder(
            key,
            Some(value.as_deref().context("--hive-partition-key needs --hive-partition-value")?),
        )?))
    }

    /// The table that these files belong to, checked against the one that is there.
    pub fn define(&self, workbench: &Workbench, args: &Args, output: &Output) -> Result<Table> {
        let (layout, format, name) = (output.layout(), output.options.format, &self.name);
        ensure!(
            matches!(format, Format::Text | Format::Parquet),
            "Hive import is not compatible with importing into {format} format. Use text or --as-parquetfile"
        );
        ensure!(
            layout.dialect.enclose.is_none(),
            "Hive does not understand enclosed fields. Use --escaped-by '\\\\' or --as-parquetfile"
        );
        let partition_key = self.partition.as_ref().map(|(key, _)| key.clone());
        if let Some(key) =
            partition_key.as_ref().filter(|key| value::position(&layout.columns, key).is_some())
        {
            bail!("the partition key {key} is also an imported column. Leave it out with --columns");
        }
        let mut types: Vec<_> = layout.columns.iter().map(|column| hive_type(column.kind)).collect();
        // A comma inside a type, as in DECIMAL(10,2), does not start the next mapping.
        let mappings = args.get("map-column-hive").unwrap_or_default().replace("%2C", ",");
        for pair in regex::Regex::new(r"([^,=]+)=([A-Za-z ]+(?:\([0-9, ]*\))?)")?.captures_iter(&mappings) {
            types[value::find(&layout.columns, &pair[1], "--map-column-hive")?] =
                pair[2].trim().to_uppercase();
        }
        let table = Table {
            name: name.clone(),
            location: self.root.url(),
            is_external: args.has("external-table-dir"),
            format,
            layout,
            types,
            partition_key,
        };
        let Some(existing) = Table::find(&workbench.home, name)? else { return Ok(table) };
        ensure!(
            !args.has("create-hive-table"),
            "the table {name} already exists, and --create-hive-table asks for a new one. Leave that flag out"
        );
        let replaces_all =
            args.has("hive-overwrite") && table.partition_key.is_none() && existing.partition_key.is_none();
        ensure!(
            replaces_all || existing.is_shaped_like(&table),
            "the table {name} has other columns, partitions, delimiters or format than this import. Choose another --hive-table, or drop it with: ingestlab hdfs dfs -rm -r {}",
            crate::base::words::shell_word(&existing.location)
        );
        Ok(table)
    }
}

pub fn create_hive_table(workbench: &Workbench, args: &Args, out: &mut dyn Write) -> Result<()> {
    let (address, mut args) = (connect::address(workbench, args)?, args.clone());
    let columns =
        address.engine().columns(&mut *address.connect()?, args.schema(), args.required("table")?)?;
    args.flags.insert("hive-import".into(), String::new());
    let target = HiveTarget::new(workbench, &args)?;
    let staging = Staging::begin(&workbench.home, &target.root)?;
    // This tool moves no rows, so there is nothing for --hive-overwrite to make room for.
    args.flags.remove("hive-overwrite");
    let table = target.define(
        workbench,
        &args,
        &Output::new(workbench, &args, columns, Policy::Safe, staging.output())?,
    )?;
    staging.add(vec![table.record()?])?;
    Ok(writeln!(out, "{}", table.create_statement())?)
}
