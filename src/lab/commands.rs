//! The real commands, as a lab runs them.
//!
//! A command is given as text, and handed to the code that the command line calls. So what a lab
//! prints is exactly what it ran. What comes back is the command's typed result, never its printed
//! text.

use anyhow::{Result, bail};
use clap::Parser;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::bench::Bench;
use super::rows;
use crate::base::words::shell_word;
use crate::convert;
use crate::flume;
use crate::format::Meter;
use crate::hdfs;
use crate::home::Workbench;
use crate::sql;
use crate::sqoop::{self, Exported, Imported, Outcome};

/// Names in a query, each with the file or folder on the bench that it stands for.
pub type Tables<'a> = &'a [(&'a str, &'a str)];

/// The rows of a query, and what was read to find them.
pub struct Answer<T> {
    pub rows: Vec<T>,
    pub read: Meter,
}

fn parse<T: Parser>(words: Vec<String>) -> Result<T> {
    Ok(T::try_parse_from([String::new()].into_iter().chain(words))?)
}

impl Bench {
    pub fn sqoop(&mut self, line: &str) -> Result<Outcome> {
        self.command("sqoop", line, |workbench, words| {
            sqoop::run(workbench, &words, &mut std::io::sink())
        })
    }

    pub fn import(&mut self, flags: &str) -> Result<Imported> {
        imported(self.sqoop(&format!("import {flags}"))?)
    }

    /// Runs a saved import.
    pub fn exec_job(&mut self, name: &str) -> Result<Imported> {
        imported(self.sqoop(&format!("job --exec {name}"))?)
    }

    pub fn export(&mut self, flags: &str) -> Result<Exported> {
        match self.sqoop(&format!("export {flags}"))? {
            Outcome::Exported(exported) => Ok(exported),
            _ => bail!("the command exported nothing"),
        }
    }

    pub fn list_tables(&mut self, connect: &str) -> Result<Vec<String>> {
        match self.sqoop(&format!("list-tables {connect}"))? {
            Outcome::Names(names) => Ok(names),
            _ => bail!("the command listed nothing"),
        }
    }

    /// Changes a database with `sqoop eval`.
    pub fn execute(&mut self, connect: &str, statements: &str) -> Result<()> {
        self.eval::<IgnoredAny>(connect, statements).map(drop)
    }

    /// Queries a database with `sqoop eval`. `rows.rs` says what `T` can be.
    pub fn eval<T: DeserializeOwned>(&mut self, connect: &str, query: &str) -> Result<Vec<T>> {
        match self.sqoop(&format!("eval {connect} --query {}", shell_word(query)))? {
            Outcome::Rows(found) => rows::typed(found),
            _ => refuse!(OverLimit, "the query gives more rows than a lab can show"),
        }
    }

    pub fn eval_one<T: DeserializeOwned>(&mut self, connect: &str, query: &str) -> Result<T> {
        rows::only(self.eval(connect, query)?)
    }

    /// Queries files on the bench with `sql`.
    pub fn sql<T: DeserializeOwned>(&mut self, query: &str, tables: Tables) -> Result<Vec<T>> {
        Ok(self.sql_with("", query, tables)?.rows)
    }

    pub fn sql_one<T: DeserializeOwned>(&mut self, query: &str, tables: Tables) -> Result<T> {
        rows::only(self.sql(query, tables)?)
    }

    /// Runs a query only to see how much it reads.
    pub fn sql_reads(&mut self, flags: &str, query: &str, tables: Tables) -> Result<Meter> {
        Ok(self.sql_with::<IgnoredAny>(flags, query, tables)?.read)
    }

    pub fn sql_with<T: DeserializeOwned>(
        &mut self,
        flags: &str,
        query: &str,
        tables: Tables,
    ) -> Result<Answer<T>> {
        let tables: String = tables
            .iter()
            .map(|(name, file)| format!(" --table {name}={}/{file}", self.dir))
            .collect();
        let line = format!("{}{tables} {flags}", shell_word(query));
        let mut found = Vec::new();
        let read = self.command("sql", &line, |workbench, words| {
            sql::run(workbench, &parse(words)?, &mut found)
        })?;
        Ok(Answer {
            rows: rows::typed(found)?,
            read,
        })
    }

    /// Gives what the command printed, which for `-cat` is the file.
    pub fn hdfs(&mut self, line: &str) -> Result<String> {
        let mut out = Vec::new();
        self.command("hdfs dfs", line, |workbench, words| {
            hdfs::run(workbench, &words, &mut out)
        })?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }

    /// Removes a folder of the bench in a command that is shown, so that the commands after it can
    /// be pasted.
    pub fn start_afresh(&mut self, folder: &str) -> Result<()> {
        let line = format!("-rm -r -f {}/{folder}", self.dir);
        self.show().hdfs(&line).map(drop)
    }

    /// Runs the agent that `conf`, a file on the bench, describes. It must deliver every event.
    pub fn agent(&mut self, conf: &str, flags: &str) -> Result<flume::Summary> {
        let summary = self.unchecked_agent(conf, flags)?;
        summary.check()?;
        Ok(summary)
    }

    /// The same, for an agent that is meant to leave events behind.
    pub fn unchecked_agent(&mut self, conf: &str, flags: &str) -> Result<flume::Summary> {
        let line = format!(
            "agent -n lab{} -f {}/{conf} {flags}",
            self.number(),
            self.dir
        );
        let run = |workbench: &Workbench, words: Vec<String>| {
            flume::run(
                workbench,
                &flume::Launch::from_words(&words)?,
                &mut std::io::sink(),
            )
        };
        self.command("flume-ng", &line, run)
    }

    /// Gives the number of rows, or of files if it packs them.
    pub fn convert(&mut self, line: &str) -> Result<u64> {
        self.command("convert", line, |workbench, words| {
            convert::run(workbench, &parse(words)?)
        })
    }
}

fn imported(outcome: Outcome) -> Result<Imported> {
    match outcome {
        Outcome::Imported(imported) => Ok(imported),
        _ => bail!("the command imported nothing"),
    }
}
