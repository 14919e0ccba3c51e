//! Saved jobs, warehouse tables and the layouts of schemaless files, in one SQLite file.
//!
//! Format 1 (`PRAGMA user_version`) is one table, `entries(shelf, key, value)`, whose values are
//! JSON. The module that owns a shelf defines its values. Sqoop and Hive each run a database server
//! for this.

use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::Home;
use crate::base::disk;

const FORMAT_VERSION: i64 = 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Shelf {
    Jobs,
    Tables,
    Layouts,
}

impl Shelf {
    fn name(self) -> &'static str {
        match self {
            Self::Jobs => "jobs",
            Self::Tables => "tables",
            Self::Layouts => "layouts",
        }
    }
}

/// Sets an entry, or with no value removes it.
#[derive(Serialize, Deserialize)]
pub struct Change {
    shelf: Shelf,
    key: String,
    value: Option<String>,
}

impl Change {
    pub fn set(shelf: Shelf, key: &str, value: &impl Serialize) -> Result<Self> {
        Ok(Self {
            shelf,
            key: key.to_string(),
            value: Some(serde_json::to_string(value)?),
        })
    }

    pub fn remove(shelf: Shelf, key: &str) -> Self {
        Self {
            shelf,
            key: key.to_string(),
            value: None,
        }
    }
}

pub struct Metastore(Connection);

impl Metastore {
    pub fn open(home: &Home) -> Result<Self> {
        let path = home.root().join("metastore.db");
        let open = || {
            disk::create_folder(home.root())?;
            let connection = Connection::open(&path)?;
            connection.busy_timeout(Duration::from_secs(120))?;
            let version: i64 =
                connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            require!(
                version <= FORMAT_VERSION,
                Unsupported,
                "it has format {version}, from a newer ingestlab. Upgrade ingestlab"
            );
            if version == 0 {
                connection.execute_batch(&format!(
                    "BEGIN IMMEDIATE;
                     CREATE TABLE IF NOT EXISTS entries
                         (shelf TEXT, key TEXT, value TEXT, PRIMARY KEY (shelf, key));
                     PRAGMA user_version = {FORMAT_VERSION};
                     COMMIT"
                ))?;
            }
            Ok(Self(connection))
        };
        open().with_context(|| format!("cannot open the metastore, {}", path.display()))
    }

    /// The metastore if there is one yet, so that reading a file never has to write to the home.
    pub fn if_present(home: &Home) -> Result<Option<Self>> {
        home.root()
            .join("metastore.db")
            .exists()
            .then(|| Self::open(home))
            .transpose()
    }

    pub fn get<T: DeserializeOwned>(&self, shelf: Shelf, key: &str) -> Result<Option<T>> {
        let query = "SELECT value FROM entries WHERE shelf = ? AND key = ?";
        let value: Option<String> = self
            .0
            .query_row(query, [shelf.name(), key], |row| row.get(0))
            .optional()?;
        Ok(value
            .map(|value| serde_json::from_str(&value))
            .transpose()?)
    }

    /// The entries whose keys start with `prefix`, by key.
    pub fn list<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        prefix: &str,
    ) -> Result<Vec<(String, T)>> {
        let mut query = self.0.prepare_cached(
            "SELECT key, value FROM entries WHERE shelf = ?1 AND key >= ?2 AND key < ?2 || \
             char(0x10ffff) ORDER BY key",
        )?;
        let rows = query.query_map([shelf.name(), prefix], |row| {
            Ok((row.get(0)?, row.get::<_, String>(1)?))
        })?;
        rows.map(|row| {
            row.map_err(Into::into)
                .and_then(|(key, value)| Ok((key, serde_json::from_str(&value)?)))
        })
        .collect()
    }

    pub fn apply(&mut self, changes: &[Change]) -> Result<()> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Change { shelf, key, value } in changes {
            match value {
                Some(value) => transaction.execute(
                    "REPLACE INTO entries VALUES (?, ?, ?)",
                    [shelf.name(), key, value],
                ),
                None => transaction.execute(
                    "DELETE FROM entries WHERE shelf = ? AND key = ?",
                    [shelf.name(), key],
                ),
            }?;
        }
        transaction
            .commit()
            .context("cannot write to the metastore")
    }
}
