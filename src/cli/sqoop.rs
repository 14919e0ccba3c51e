//! `sqoop`: hands the rest of the command line to our Sqoop.

use std::io::Write;

use anyhow::Result;

use crate::base::refusal::Refusal;
use crate::home::Workbench;
use crate::sqoop;

pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<()> {
    match sqoop::run(workbench, words, out) {
        Ok(_) => Ok(()),
        // Real Sqoop exits with 1 for wrong usage too, and scripts rely on that.
        Err(error) if Refusal::of(&error) == Some(Refusal::Usage) => refuse!(Invalid, "{error:#}"),
        Err(error) => Err(error),
    }
}
