//! `hdfs dfs` and `hadoop fs`: hands the rest of the command line to the file commands.

use std::io::Write;

use anyhow::Result;

use crate::hdfs;
use crate::home::Workbench;

/// Gives the answer of a `-test`, and `true` for any other command.
pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<bool> {
    match words.first().map(String::as_str) {
        Some("dfs" | "fs") => hdfs::run(workbench, &words[1..], out),
        Some("--help" | "-h") => hdfs::run(workbench, words, out),
        _ => refuse!(
            Usage,
            "only the file commands are here, as in: ingestlab hdfs dfs -ls /"
        ),
    }
}
