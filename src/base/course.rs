//! The course as data: the `labs/` folder, built into the binary.
//!
//! `INGESTLAB_LABS=DIR` replaces it, which is how an instructor changes the data or the prose.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/labs");

fn replacement(path: &str) -> Option<PathBuf> {
    std::env::var_os("INGESTLAB_LABS")
        .filter(|folder| !folder.is_empty())
        .map(|folder| PathBuf::from(folder).join(path))
}

pub fn bytes(path: &str) -> Result<Cow<'static, [u8]>> {
    match replacement(path) {
        Some(file) => Ok(std::fs::read(&file)
            .with_context(|| format!("cannot read {} (INGESTLAB_LABS is set)", file.display()))?
            .into()),
        None => {
            Ok(EMBEDDED.get_file(path).with_context(|| format!("labs/{path} is missing"))?.contents().into())
        }
    }
}

pub fn text(path: &str) -> Result<String> {
    let text = match replacement(path) {
        Some(file) => {
            crate::base::disk::read_text(&file).context("INGESTLAB_LABS must name a whole copy of labs/")?
        }
        None => String::from_utf8(bytes(path)?.into_owned())?,
    };
    Ok(text.replace("\r\n", "\n"))
}

pub fn toml<T: DeserializeOwned>(path: &str) -> Result<T> {
    toml::from_str(&text(path)?).with_context(|| format!("labs/{path}"))
}

/// Every file of the built-in course, with its path.
pub fn embedded_files() -> impl Iterator<Item = (&'static std::path::Path, &'static [u8])> {
    let folders = std::iter::once(&EMBEDDED).chain(EMBEDDED.dirs());
    folders.flat_map(Dir::files).map(|file| (file.path(), file.contents()))
}
