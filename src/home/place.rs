//! Turns a path as the user typed it into a file on disk.
//!
//! `hdfs:///a` lies in the home's HDFS tree and cannot leave it. `file:///a` is local. A path with
//! no scheme lies on the side that the command expects: HDFS for Sqoop and `hdfs dfs`, and local
//! for the rest.

use std::fmt::{self, Display};
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::folder::Home;
use crate::base::disk;

const WORKING_FOLDER: [&str; 2] = ["user", "student"];

/// Where a path with no scheme lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Hdfs,
    Local,
}

#[derive(Clone)]
pub struct Place {
    pub path: PathBuf,
    pub side: Side,
    /// The absolute HDFS path, or the local path as typed.
    pub shown: String,
    /// The user named a link, and `path` is what it leads to.
    pub is_link: bool,
}

impl Place {
    /// Output that is not published yet.
    pub fn staged(path: &Path) -> Self {
        Self {
            path: path.to_path_buf(),
            side: Side::Local,
            shown: "the new files".into(),
            is_link: false,
        }
    }

    /// The place of a file found at or below this one.
    pub fn below(&self, path: &Path) -> Self {
        let mut shown = self.shown.clone();
        for part in path.strip_prefix(&self.path).unwrap_or(Path::new("")) {
            shown = format!("{}/{}", shown.trim_end_matches('/'), part.to_string_lossy());
        }
        Self {
            path: path.to_path_buf(),
            side: self.side,
            shown,
            is_link: path.is_symlink(),
        }
    }

    pub fn join(&self, name: &str) -> Self {
        self.below(&self.path.join(name))
    }

    /// A spelling that means this place to every command, from any folder.
    pub fn url(&self) -> String {
        match self.side {
            Side::Hdfs => format!("hdfs://{}", self.shown),
            Side::Local => format!("file://{}", self.path.display()),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl Home {
    pub fn place(&self, typed: &str, bare: Side) -> Result<Place> {
        require!(
            !typed.is_empty(),
            Invalid,
            "a path is empty. Is a shell variable unset?"
        );
        if let Some(rest) = typed.strip_prefix("hdfs:") {
            let path = rest.strip_prefix("//").map_or(rest, |host_on| {
                host_on.find('/').map_or("/", |slash| &host_on[slash..])
            });
            return self.in_hdfs(path);
        }
        let local = match typed.strip_prefix("file:") {
            Some(rest) => without_drive_slash(
                rest.strip_prefix("//localhost")
                    .or(rest.strip_prefix("//"))
                    .unwrap_or(rest),
            ),
            None if typed
                .split_once("://")
                .is_some_and(|(scheme, _)| !scheme.contains('/')) =>
            {
                refuse!(
                    Unsupported,
                    "{typed}: only hdfs:// and file:// paths are supported"
                )
            }
            None if bare == Side::Hdfs => return self.in_hdfs(typed),
            None => typed,
        };
        Ok(Place {
            path: disk::real_path(&std::path::absolute(local)?),
            side: Side::Local,
            shown: typed.to_string(),
            is_link: Path::new(local.trim_end_matches('/')).is_symlink(),
        })
    }

    /// Like [`Home::place`], for something that must be there.
    pub fn existing(&self, typed: &str, bare: Side) -> Result<Place> {
        let place = self.place(typed, bare)?;
        if place.path.exists() {
            return Ok(place);
        }
        let other = self.place(
            typed,
            if bare == Side::Hdfs {
                Side::Local
            } else {
                Side::Hdfs
            },
        );
        let hint = match other.ok().filter(|other| other.path.exists()) {
            Some(other) if other.side == Side::Hdfs => {
                format!(" here, but HDFS has it. Write {}", other.url())
            }
            Some(other) => format!(" in HDFS, but this machine has it. Write {}", other.url()),
            None => String::new(),
        };
        refuse!(Missing, "{typed}: No such file or directory{hint}")
    }

    /// Reads a small text file, named as the user typed it.
    pub fn read_text(&self, typed: &str, bare: Side) -> Result<String> {
        disk::read_text(&self.existing(typed, bare)?.path)
    }

    /// The text of the local file that an option names, if it was given.
    pub fn read_if_named(&self, typed: &Option<String>) -> Result<Option<String>> {
        typed
            .as_ref()
            .map(|typed| self.read_text(typed, Side::Local))
            .transpose()
    }

    fn in_hdfs(&self, typed: &str) -> Result<Place> {
        let mut parts = if typed.starts_with('/') {
            Vec::new()
        } else {
            WORKING_FOLDER.to_vec()
        };
        for part in typed.split('/') {
            match Path::new(part).components().collect::<Vec<_>>()[..] {
                [] | [Component::CurDir] => {}
                [Component::ParentDir] => {
                    require!(
                        parts.pop().is_some(),
                        Invalid,
                        "{typed} leaves HDFS. For a local path write file:///..."
                    )
                }
                [Component::Normal(_)] => parts.push(part),
                _ => refuse!(
                    Invalid,
                    "{typed} is not an HDFS path. For a local path write file:///..."
                ),
            }
        }
        // These two exist from the start, as on a cluster. In a read-only home, the caller finds
        // them missing.
        if parts.is_empty() || WORKING_FOLDER.starts_with(&parts) {
            let _ = disk::create_folder(&self.hdfs().join(WORKING_FOLDER.join("/")));
        }
        let path = parts.iter().fold(self.hdfs(), |path, part| path.join(part));
        require!(
            disk::real_path(&path).starts_with(disk::real_path(&self.hdfs())),
            Invalid,
            "{typed} leaves HDFS through a link. For a local path write file:///..."
        );
        Ok(Place {
            path,
            side: Side::Hdfs,
            shown: format!("/{}", parts.join("/")),
            is_link: false,
        })
    }
}

/// `file:///C:/logs` names `C:/logs`.
fn without_drive_slash(path: &str) -> &str {
    if cfg!(windows) && path.as_bytes().get(2) == Some(&b':') {
        &path[1..]
    } else {
        path
    }
}
