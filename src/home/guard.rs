//! Checks that a command is not about to overwrite or remove the workbench's state or a user's own
//! files.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::folder::Home;
use super::place::Place;
use crate::base::disk;

/// The names that imports, merges, conversions and default sinks give their files.
static OUR_FILE: LazyLock<Regex> = LazyLock::new(|| {
    let format = r"\.(avro|parquet|orc|seq|csv|tsv|jsonl)";
    let codec = r"\.(gz|bz2|snappy|deflate|zst)";
    let part = format!("part-[mr]-[0-9]{{5,}}({format})?({codec})?");
    Regex::new(&format!(
        r"^(_SUCCESS|{part}|large_obj_.*\.lob|FlumeData\.[0-9]{{13}}.*)$"
    ))
    .expect("a fixed pattern")
});

impl Home {
    /// Refuses a place that is part of the home's own state.
    pub fn check_writable(&self, place: &Place) -> Result<()> {
        let is_state = place.path.starts_with(self.root()) && !place.path.starts_with(self.hdfs());
        // A home may be a folder that the user also keeps other files in.
        let top = place
            .path
            .strip_prefix(self.root())
            .ok()
            .and_then(|rest| rest.iter().next())
            .map(|top| top.to_string_lossy());
        let is_ours = top.is_none_or(|top| {
            ["locks", "pending", "flume", "viva"].contains(&&*top)
                || top.starts_with("metastore.db")
                || top.starts_with("sample.db")
        });
        require!(
            !(is_state && is_ours),
            Protected,
            "{place} is part of the workbench's own state. Choose another path"
        );
        Ok(())
    }

    /// Refuses to remove or replace the home's state, a local database, or a local folder of other
    /// files.
    pub fn check_removable(&self, place: &Place) -> Result<()> {
        self.check_writable(place)?;
        require!(
            !self.hdfs().starts_with(&place.path),
            Protected,
            "{place} holds the whole of HDFS, so it is not removed. Name a folder inside it"
        );
        require!(
            !place.is_link,
            Protected,
            "{place} is a link, so it is not removed or replaced. Name what it leads to"
        );
        if place.path.starts_with(self.hdfs()) || !place.path.exists() {
            return Ok(());
        }
        if place.path.is_file() {
            let is_database = disk::head(&place.path, 16)? == b"SQLite format 3\0";
            require!(
                !is_database,
                Protected,
                "{place} is a database, so it is not removed or replaced. Choose another path"
            );
            return Ok(());
        }
        require!(
            place.path.is_dir(),
            Protected,
            "{place} is neither a file nor a folder. Choose another path"
        );
        let is_foreign = |path: &Path| {
            path.is_symlink() || !(path.is_dir() || OUR_FILE.is_match(&disk::name(path)))
        };
        if let Some(foreign) = disk::walk(&place.path, |_| true)?
            .into_iter()
            .find(|path| is_foreign(path))
        {
            refuse!(
                Protected,
                "{place} is a local folder that holds {}, which ingestlab did not write, so it \
                 is not removed. Choose another folder, or remove it yourself",
                disk::name(&foreign)
            );
        }
        Ok(())
    }
}
