//! The columns and delimiters of a file that holds no schema, such as Sqoop's text. The metastore
//! remembers them.
//!
//! Sqoop keeps this in a generated Java class. We keep it in the metastore, under a fingerprint of
//! each file's content, so that it follows the file through `-mv`, `-cp` and `-get` and never
//! describes a file that has since been replaced.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::text::Dialect;
use crate::base::disk;
use crate::home::{Change, Metastore, Shelf};
use crate::value::Column;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub dialect: Dialect,
}

impl Layout {
    /// Notes that `files`, which are about to appear in `folder`, have this layout.
    pub fn record(&self, files: &[PathBuf], folder: &Path) -> Result<Vec<Change>> {
        files
            .iter()
            .map(|file| Change::set(Shelf::Layouts, &key(file, folder)?, self))
            .collect()
    }

    /// Two tables can give the same bytes, so an entry made for the file's own folder comes first.
    pub fn find(metastore: &Metastore, file: &Path) -> Result<Option<Self>> {
        if let Some(layout) = metastore.get(Shelf::Layouts, &key(file, disk::parent(file))?)? {
            return Ok(Some(layout));
        }
        let moved = if disk::size(file)? == 0 {
            Vec::new()
        } else {
            metastore.list(Shelf::Layouts, &fingerprint(file)?)?
        };
        // Of several, the one whose folder has gone is the one that was moved.
        let is_still_there = |key: &str| {
            key.split_once(':')
                .is_some_and(|(_, folder)| Path::new(folder).exists())
        };
        Ok(moved
            .into_iter()
            .min_by_key(|(key, _)| is_still_there(key))
            .map(|(_, layout)| layout))
    }
}

fn fingerprint(file: &Path) -> Result<String> {
    Ok(format!(
        "{:08x}-{}:",
        crc32fast::hash(&disk::head(file, 4096)?),
        disk::size(file)?
    ))
}

fn key(file: &Path, folder: &Path) -> Result<String> {
    Ok(fingerprint(file)? + &folder.to_string_lossy())
}
