//! Where the home is, and where its parts lie in it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::disk;

#[derive(Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    pub(super) fn at(root: &Path) -> Result<Self> {
        Ok(Self {
            root: disk::real_path(&std::path::absolute(root)?),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn hdfs(&self) -> PathBuf {
        self.root.join("hdfs")
    }

    pub(super) fn lock_path(&self, name: &str) -> PathBuf {
        self.root.join("locks").join(name)
    }

    /// What to say when a file in the home cannot be written.
    pub(super) fn unwritable(&self) -> String {
        format!(
            "cannot write to the home, {}. Make room there, or set INGESTLAB_HOME to a folder \
             that you can write",
            self.root.display()
        )
    }
}
