//! Plain file operations that every layer needs, with errors that name the file.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{limits, platform};

/// Reads a config, schema or notes file as text.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let mut text = String::new();
        let file = File::open(path)?.take(limits::SMALL_FILE_BYTES as u64 + 1);
        encoding_rs_io::DecodeReaderBytes::new(file)
            .read_to_string(&mut text)
            .context("save it as UTF-8 text")?;
        require!(
            text.len() <= limits::SMALL_FILE_BYTES,
            OverLimit,
            "it is larger than the limit of {} bytes",
            limits::SMALL_FILE_BYTES
        );
        Ok(text.trim_start_matches('\u{feff}').to_string())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create the folder {}", path.display()))
}

pub fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// `path` with more after its name.
pub fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    path.with_file_name(name(path) + suffix)
}

/// Replaces a small file whole. The caller holds a lock that keeps other writers away, so the draft
/// can have a fixed name, and one left by a killed run is reused.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let draft = suffixed(path, ".draft");
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_data()?;
        fs::rename(&draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed = path.symlink_metadata().and_then(|it| {
        if it.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
    });
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).context(format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// The entries of a folder, sorted by name.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| {
        entries
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()
    });
    let mut paths = entries.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

/// `root` and everything below it, sorted, leaving out what `keep` rejects. Links to folders are
/// not entered.
pub fn walk(root: &Path, keep: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    entries
        .filter_entry(|entry| entry.depth() == 0 || keep(entry.path()))
        .map(|entry| Ok(entry?.into_path()))
        .collect()
}

pub fn files(root: &Path, keep: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    Ok(walk(root, keep)?
        .into_iter()
        .filter(|path| path.is_file())
        .collect())
}

/// The files that Hadoop would read: it passes over names that start with `_` or a dot.
pub fn data_files(root: &Path) -> Result<Vec<PathBuf>> {
    files(root, |path| !name(path).starts_with(['_', '.']))
}

pub fn size(path: &Path) -> Result<u64> {
    Ok(path
        .metadata()
        .with_context(|| format!("cannot read {}", path.display()))?
        .len())
}

pub fn total_size(files: &[PathBuf]) -> Result<u64> {
    files.iter().map(|file| size(file)).sum()
}

/// The first bytes of a file.
pub fn head(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    let read = File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

pub fn sync_tree(root: &Path) -> Result<()> {
    for path in walk(root, |_| true)? {
        let synced = if path.is_dir() {
            platform::sync_folder(&path)
        } else {
            File::options()
                .append(true)
                .open(&path)
                .and_then(|file| file.sync_all())
        };
        synced.with_context(|| format!("cannot write {} to disk", path.display()))?;
    }
    Ok(())
}

/// A lock that the system frees when its process ends, however it ends.
pub struct Lock(#[expect(dead_code, reason = "held, never read")] File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock()
            .with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(Self(file))
    }

    /// `None` if somebody holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).context(format!("cannot lock {}", path.display()))
            }
        }
    }

    fn open(path: &Path) -> Result<File> {
        create_folder(parent(path))?;
        File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(path)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// An absolute path with links and `..` resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(above), Some(name)) => real_path(above).join(name),
        (_, Some(above), None) => parent(&real_path(above)).to_path_buf(),
        _ => path.to_path_buf(),
    }
}
