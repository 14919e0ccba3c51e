//! `hdfs dfs` and `hadoop fs`: the file commands that follow every import, on the home's HDFS tree.
//!
//! Unlike Hadoop's, they keep no trash, never remove a local folder that holds the user's own
//! files, and make a copy appear whole or not at all.

mod call;
mod change;
pub mod cluster;
mod show;

use std::io::Write;

use anyhow::Result;

use crate::home::{Place, Side, Workbench};
use call::{Call, usage};

/// Runs everything after `hdfs dfs`. `false` is the answer of a `-test`.
pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<bool> {
    let Some((name, rest)) = words.split_first() else {
        refuse!(Usage, "{}", usage())
    };
    if ["-help", "-usage", "--help", "-h"].contains(&name.as_str()) {
        writeln!(out, "{}", usage())?;
        return Ok(true);
    }
    let call = Call::parse(workbench, name, rest)?;
    match call.name {
        "-test" => return test(&call),
        "-ls" | "-lsr" => show::list(&call, out)?,
        "-cat" | "-text" | "-head" | "-tail" => show::print(&call, out)?,
        "-du" | "-dus" | "-count" => show::sizes(&call, out)?,
        "-mkdir" | "-touchz" | "-touch" => change::make(&call)?,
        "-rm" | "-rmr" | "-rmdir" => change::remove(&call, out)?,
        "-getmerge" | "-appendToFile" => change::concatenate(&call)?,
        "-chmod" => change::set_mode(&call)?,
        _ => change::transfer(&call)?,
    }
    Ok(true)
}

fn test(call: &Call) -> Result<bool> {
    let is_wrong_kind = |place: &Place| {
        call.has('d') && place.path.is_file() || call.has('f') && place.path.is_dir()
    };
    Ok(!call
        .matches(call.operands[0], Side::Hdfs)?
        .iter()
        .all(is_wrong_kind))
}
