//! TAILDIR's position file, which records how far each followed file has been read.
//!
//! The position file is Flume's: `[{"inode":N,"pos":BYTES,"file":"PATH"}]`. Flume's reader fails on
//! any other key, so ours go in a file beside it, `NAME.heads`: `{"format": 1, "since": TIME,
//! "heads": {INODE: HEX}}`. A head is the first bytes that were read of a file, which tell it from
//! another that has taken its inode.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::disk::{self, Lock};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Position {
    pub inode: u64,
    pub pos: u64,
    pub file: PathBuf,
    #[serde(skip)]
    pub head: Vec<u8>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Heads {
    format: u32,
    since: SystemTime,
    heads: BTreeMap<u64, String>,
}

pub struct PositionFile {
    path: PathBuf,
    saved: Heads,
    _lock: Lock,
}

impl PositionFile {
    /// Also gives the saved positions, or `None` on a first start.
    pub fn open(path: PathBuf) -> Result<(Self, Option<Vec<Position>>)> {
        let lock = Lock::attempt(&disk::suffixed(&path, ".lock"))?;
        let lock = lock.with_context(|| {
            format!(
                "another agent is using {}. Stop it, or give this source its own positionFile",
                path.display()
            )
        })?;
        let damaged = |path: &PathBuf| {
            format!(
                "{} is damaged, so it is not known what was read. To read every file from its \
                 start again, delete it",
                path.display()
            )
        };
        let read = |path: &PathBuf| path.exists().then(|| disk::read_text(path)).transpose();
        let mut positions: Option<Vec<Position>> = read(&path)?
            .map(|json| serde_json::from_str(&json))
            .transpose()
            .with_context(|| damaged(&path))?;
        let beside = disk::suffixed(&path, ".heads");
        let saved = read(&beside)?
            .filter(|_| positions.is_some())
            .map(|json| serde_json::from_str::<Heads>(&json))
            .transpose()
            .with_context(|| damaged(&beside))?;
        let is_new = saved.is_none();
        let saved = saved.unwrap_or(Heads {
            format: FORMAT_VERSION,
            since: SystemTime::now(),
            heads: BTreeMap::new(),
        });
        require!(
            saved.format <= FORMAT_VERSION,
            Unsupported,
            "{} is from a newer ingestlab. Upgrade ingestlab",
            beside.display()
        );
        if is_new {
            disk::replace(&beside, &serde_json::to_vec(&saved)?)?;
        }
        for position in positions.iter_mut().flatten() {
            position.head = saved
                .heads
                .get(&position.inode)
                .and_then(|head| hex::decode(head).ok())
                .unwrap_or_default();
        }
        Ok((
            Self {
                path,
                saved,
                _lock: lock,
            },
            positions,
        ))
    }

    /// When these files were first followed.
    pub fn since(&self) -> SystemTime {
        self.saved.since
    }

    /// Positions go first. Beside a stale head, a new position only makes the file be read from its
    /// start again.
    pub fn save<'a>(&mut self, positions: impl Iterator<Item = &'a Position>) -> Result<()> {
        let positions: Vec<_> = positions.collect();
        disk::replace(&self.path, &serde_json::to_vec(&positions)?)?;
        let heads = positions
            .iter()
            .map(|position| (position.inode, hex::encode(&position.head)))
            .collect();
        if heads != self.saved.heads {
            self.saved.heads = heads;
            disk::replace(
                &disk::suffixed(&self.path, ".heads"),
                &serde_json::to_vec(&self.saved)?,
            )?;
        }
        Ok(())
    }
}
