//! Where an import lands, and what becomes of what is there.

use anyhow::{Result, bail, ensure};

use super::hive::HiveTarget;
use crate::db::Address;
use crate::base::disk;
use crate::home::Workbench;
use crate::home::Place;
use crate::home::Side;
use crate::sqoop::args::Args;

pub struct Target {
    pub place: Place,
    pub hive: Option<HiveTarget>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Landing {
    Replace,
    Add,
    Merge,
}

impl Target {
    pub fn choose(workbench: &Workbench, args: &Args) -> Result<Self> {
        if args.has("hive-import") {
            let hive = HiveTarget::new(workbench, args)?;
            return Ok(Self { place: hive.folder()?, hive: Some(hive) });
        }
        if let Some(flag) =
            ["hive-table", "hive-database", "hive-overwrite", "hive-partition-key", "create-hive-table"]
                .iter()
                .find(|flag| args.has(flag))
        {
            workbench.log.warn(format_args!("--{flag} has no effect without --hive-import"));
        }
        let place = match (args.get("target-dir"), args.get("table")) {
            (Some(folder), _) => workbench.home.place(folder, Side::Hdfs)?,
            (None, None) => bail!(
                "Must specify destination with --target-dir: a query has no table to name the folder after"
            ),
            (None, Some(table)) => {
                ensure!(
                    !table.contains(['/', '\\']) && !["", ".", ".."].contains(&table),
                    "the table's name cannot be a folder's. Name one with --target-dir"
                );
                workbench.home.place(args.get("warehouse-dir").unwrap_or("."), Side::Hdfs)?.join(table)
            }
        };
        Ok(Self { place, hive: None })
    }

    /// Call with the target locked.
    pub fn landing(&self, workbench: &Workbench, args: &Args, address: &Address) -> Result<Landing> {
        let place = &self.place;
        let landing = match args.get("incremental") {
            _ if !place.path.exists() => return Ok(Landing::Replace),
            _ if !place.path.is_dir() => {
                bail!("{place} is a file, and an import writes a folder. Choose another --target-dir")
            }
            _ if args.has("merge-key") => Landing::Merge,
            Some("lastmodified") if !args.has("append") => {
                bail!(
                    "--merge-key or --append is required when using --incremental lastmodified and {place} exists"
                )
            }
            _ if self.hive.is_some()
                && args.has("delete-target-dir")
                && !args.has("hive-overwrite")
                && !disk::data_files(&place.path)?.is_empty() =>
            {
                bail!(
                    "the Hive table has rows, and --delete-target-dir does not empty it. Add --hive-overwrite to replace them, or leave that flag out to add to them"
                )
            }
            _ if self.hive.is_some() => {
                if args.has("hive-overwrite") {
                    Landing::Replace
                } else {
                    Landing::Add
                }
            }
            Some(_) => Landing::Add,
            None if args.has("append") => Landing::Add,
            None if args.has("delete-target-dir") => Landing::Replace,
            None => bail!(
                "Output directory {place} already exists. Add --delete-target-dir to replace it or --append to add to it"
            ),
        };
        if landing != Landing::Add {
            workbench.home.check_removable(place)?;
            let holds_source = matches!(address, Address::Sqlite(file) if file.starts_with(&place.path));
            ensure!(
                !holds_source,
                "{place} holds the database that is being imported, so it is not replaced. Choose another --target-dir"
            );
        }
        Ok(landing)
    }

    /// One more than the highest part number there is.
    pub fn next_part(&self) -> Result<usize> {
        let number = |path: std::path::PathBuf| {
            disk::name(&path).strip_prefix("part-")?.get(2..)?.split('.').next()?.parse::<usize>().ok()
        };
        Ok(disk::list(&self.place.path)?
            .into_iter()
            .filter_map(number)
            .max()
            .map_or(0, |highest| highest + 1))
    }
}
