//! The start and the end of the process: it reads the environment, runs one verb, and turns the
//! outcome into a message and an exit code.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow};
use clap::Parser;

use super::terminal::{Results, Terminal};
use super::verbs::{self, Cli};
use crate::base::course::Course;
use crate::base::log::Log;
use crate::base::parallel::lock;
use crate::base::refusal::Refusal;
use crate::home::Workbench;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = Results::default();
    let outcome = reporting_bugs(|| {
        let has_passed = verbs::run(&open_workbench()?, cli, &mut out)?;
        out.flush()?;
        Ok(has_passed)
    });
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(_) if out.is_closed => ExitCode::SUCCESS,
        Err(error) => {
            let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
            causes.dedup_by(|cause, outer| outer.contains(&*cause));
            Log::to(Arc::new(Terminal)).info(format_args!("error: {}", causes.join(": ")));
            ExitCode::from(if Refusal::of(&error) == Some(Refusal::Usage) {
                2
            } else {
                1
            })
        }
    }
}

fn open_workbench() -> Result<Workbench> {
    let folder_in = |variable| {
        std::env::var_os(variable)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let home = folder_in("INGESTLAB_HOME")
        .or_else(|| Some(dirs::data_dir()?.join("ingestlab")))
        .context(
            "this user has no data folder. Set INGESTLAB_HOME to a folder that you can write",
        )?;
    let program = std::env::current_exe().context("cannot find the ingestlab program itself")?;
    let mut workbench = Workbench::open(&home, &program)?.with_console(Arc::new(Terminal));
    workbench.course = folder_in("INGESTLAB_LABS").map_or(Course::BuiltIn, Course::Edited);
    Ok(workbench)
}

/// Turns a panic into an error that says whose fault it is. Rust's own report is held back, because
/// a library's decoder may panic on a damaged file, and that panic is caught and explained long
/// before it gets here.
fn reporting_bugs<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let latest_panic = Arc::new(Mutex::new(String::new()));
    let noted = latest_panic.clone();
    panic::set_hook(Box::new(move |panic| {
        *lock(&noted) = panic.to_string().replace('\n', " ")
    }));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(anyhow!(
            "ingestlab has a bug, and had to stop. You did nothing wrong. Please report the \
             command that you typed, with these details: version {} {}",
            env!("CARGO_PKG_VERSION"),
            lock(&latest_panic)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::parallel;

    #[test]
    fn a_panic_on_a_helper_thread_is_reported_as_our_bug_with_its_place() {
        let outcome = reporting_bugs(|| {
            let numbers = (0..100).map(Ok);
            let checked = parallel::map_stream(numbers, |number| {
                assert!(number != 50, "fifty is too many");
                Ok(number)
            });
            checked.collect::<Result<Vec<_>>>()
        });
        drop(panic::take_hook());
        let message = outcome.unwrap_err().to_string();
        for part in ["ingestlab has a bug", "program.rs", "fifty is too many"] {
            assert!(message.contains(part), "{message}");
        }
    }
}
