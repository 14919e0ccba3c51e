//! The course as data: the `labs/` folder that is built into the binary, or an instructor's edited
//! copy of it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;

use super::disk;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/labs");

#[derive(Clone, Default)]
pub enum Course {
    #[default]
    BuiltIn,
    /// The folder that `INGESTLAB_LABS` names.
    Edited(PathBuf),
}

impl Course {
    /// `path` is relative to `labs/`.
    pub fn bytes(&self, path: &str) -> Result<Cow<'static, [u8]>> {
        match self {
            Self::BuiltIn => {
                let file = BUILT_IN
                    .get_file(path)
                    .with_context(|| format!("labs/{path} is missing"))?;
                Ok(file.contents().into())
            }
            Self::Edited(folder) => {
                let file = folder.join(path);
                let bytes = std::fs::read(&file).with_context(|| {
                    format!("cannot read {} (INGESTLAB_LABS is set)", file.display())
                })?;
                Ok(bytes.into())
            }
        }
    }

    pub fn text(&self, path: &str) -> Result<String> {
        let text = match self {
            Self::BuiltIn => String::from_utf8(self.bytes(path)?.into_owned())?,
            Self::Edited(folder) => disk::read_text(&folder.join(path))
                .context("INGESTLAB_LABS must name a whole copy of labs/")?,
        };
        Ok(text.replace("\r\n", "\n"))
    }

    pub fn toml<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        toml::from_str(&self.text(path)?).with_context(|| format!("labs/{path}"))
    }

    /// Every file of the built-in course, with its path.
    pub fn built_in_files() -> impl Iterator<Item = (&'static Path, &'static [u8])> {
        let folders = std::iter::once(&BUILT_IN).chain(BUILT_IN.dirs());
        folders
            .flat_map(Dir::files)
            .map(|file| (file.path(), file.contents()))
    }
}
