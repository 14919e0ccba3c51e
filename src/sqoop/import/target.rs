//! Where an import lands, and what becomes of the files that are there.

use anyhow::Result;

use super::hive::HiveTarget;
use crate::base::disk;
use crate::db::Address;
use crate::home::{Place, Side, Workbench};
use crate::sqoop::options::{Import, IncrementalMode};

pub struct Target {
    pub place: Place,
    pub hive: Option<HiveTarget>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Landing {
    /// The new folder is the whole target. Any folder that was there is removed.
    Replace,
    /// The new files join the ones that are there.
    Add,
    /// The new rows are merged with the old ones by key, and the result replaces the folder.
    Merge,
}

impl Target {
    pub fn choose(workbench: &Workbench, options: &Import) -> Result<Self> {
        let table = options.rows.table.as_deref();
        let target_dir = options.folder.target_dir.as_deref();
        let warehouse_dir = options.files.warehouse_dir.as_deref();
        if options.hive.is_wanted {
            let hive = HiveTarget::new(workbench, &options.hive, table)?;
            if target_dir.or(warehouse_dir).is_some() {
                workbench.log.note(format_args!(
                    "a Hive import needs no folder to pass through: the files go straight to {}",
                    hive.root
                ));
            }
            return Ok(Self {
                place: hive.folder()?,
                hive: Some(hive),
            });
        }
        if let Some(flag) = options.hive.idle_flag() {
            workbench
                .log
                .warn(format_args!("--{flag} has no effect without --hive-import"));
        }
        let place = match (target_dir, table) {
            (Some(folder), _) => workbench.home.place(folder, Side::Hdfs)?,
            (None, Some(table)) => {
                require!(
                    !table.contains(['/', '\\']) && !["", ".", ".."].contains(&table),
                    Invalid,
                    "the table's name cannot be a folder's. Name one with --target-dir"
                );
                workbench
                    .home
                    .place(warehouse_dir.unwrap_or("."), Side::Hdfs)?
                    .join(table)
            }
            (None, None) => refuse!(
                Usage,
                "Must specify destination with --target-dir: a query has no table to name the \
                 folder after"
            ),
        };
        Ok(Self { place, hive: None })
    }

    /// Call with the target locked.
    pub fn landing(
        &self,
        workbench: &Workbench,
        options: &Import,
        address: &dyn Address,
    ) -> Result<Landing> {
        let place = &self.place;
        if !place.path.exists() {
            return Ok(Landing::Replace);
        }
        require!(
            place.path.is_dir(),
            Protected,
            "{place} is a file, and an import writes a folder. Choose another --target-dir"
        );
        let landing = self.landing_in_existing_folder(options)?;
        if landing != Landing::Add {
            workbench.home.check_removable(place)?;
            require!(
                !address
                    .file()
                    .is_some_and(|file| file.starts_with(&place.path)),
                Protected,
                "{place} holds the database that is being imported, so it is not replaced. \
                 Choose another --target-dir"
            );
        }
        Ok(landing)
    }

    fn landing_in_existing_folder(&self, options: &Import) -> Result<Landing> {
        let place = &self.place;
        let mode = options.increment.mode;
        if options.increment.merge_key.is_some() {
            return Ok(Landing::Merge);
        }
        require!(
            mode != Some(IncrementalMode::Lastmodified) || options.folder.append,
            Protected,
            "--merge-key or --append is required when using --incremental lastmodified and \
             {place} exists"
        );
        if self.hive.is_some() {
            if options.hive.overwrites {
                return Ok(Landing::Replace);
            }
            require!(
                !options.files.delete_target_dir || disk::data_files(&place.path)?.is_empty(),
                Protected,
                "the Hive table has rows, and --delete-target-dir does not empty it. Add \
                 --hive-overwrite to replace them, or leave that flag out to add to them"
            );
            return Ok(Landing::Add);
        }
        if mode.is_some() || options.folder.append {
            return Ok(Landing::Add);
        }
        require!(
            options.files.delete_target_dir,
            Protected,
            "Output directory {place} already exists. Add --delete-target-dir to replace it or \
             --append to add to it"
        );
        Ok(Landing::Replace)
    }

    /// One more than the highest part number there is.
    pub fn next_part(&self) -> Result<usize> {
        let number = |path: std::path::PathBuf| {
            disk::name(&path)
                .strip_prefix("part-")?
                .get(2..)?
                .split('.')
                .next()?
                .parse::<usize>()
                .ok()
        };
        Ok(disk::list(&self.place.path)?
            .into_iter()
            .filter_map(number)
            .max()
            .map_or(0, |highest| highest + 1))
    }
}
