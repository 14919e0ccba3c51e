//! The workbench's folder: its HDFS tree, its stores, and the rules for changing them safely.
//!
//! ```text
//! hdfs/          what `hdfs dfs -ls /` shows      metastore.db   jobs, tables, layouts
//! sample.db      jdbc:sqlite::sample:             pending/       publications under way
//! flume/AGENT/   default positions and channels   viva/          progress
//! locks/
//! ```
//!
//! Unlike HDFS, the tree is ordinary files: there are no blocks, replicas or owners.

mod guard;
mod metastore;
mod place;
mod publish;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use metastore::{Change, Metastore, Shelf};
pub use place::{Place, Side};
pub use publish::Staging;

use crate::base::clock::Clock;
use crate::base::disk::Lock;
use crate::base::log::Log;

/// What every command runs in.
#[derive(Clone)]
pub struct Workbench {
    pub home: Home,
    pub clock: Clock,
    pub log: Log,
}

#[derive(Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// Finds the home, and completes or clears whatever a killed command left in it.
    pub fn open() -> Result<Self> {
        let chosen = std::env::var_os("INGESTLAB_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(dirs::data_dir()?.join("ingestlab")));
        let root =
            root.context("this user has no data folder. Set INGESTLAB_HOME to a folder that you can write")?;
        Self::at(&root)
    }

    pub fn at(root: &Path) -> Result<Self> {
        let home = Self { root: place::real(&std::path::absolute(root)?) };
        publish::recover(&home)?;
        Ok(home)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Waits until no other process is working on the thing named `key`.
    pub fn lock(&self, key: &str) -> Result<Lock> {
        let lock = Lock::wait(&self.lock_path(&short_name(key))).with_context(|| self.unwritable())?;
        // Whoever held it may have died between deciding to publish and finishing.
        publish::recover(self)?;
        Ok(lock)
    }

    pub fn metastore(&self) -> Result<Metastore> {
        Metastore::open(self)
    }

    fn hdfs(&self) -> PathBuf {
        self.root.join("hdfs")
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.root.join("locks").join(name)
    }

    fn unwritable(&self) -> String {
        format!(
            "cannot write to the home, {}. Make room there, or set INGESTLAB_HOME to a folder that you can write",
            self.root.display()
        )
    }
}

/// A file name for any key, the same in every release. Two keys that collide merely take turns.
fn short_name(key: &str) -> String {
    format!("{:08x}-{}", crc32fast::hash(key.as_bytes()), key.len())
}
