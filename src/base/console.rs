//! The trait through which a command shows progress and reads typed input. `cli` implements it for
//! a terminal.

use std::io::{self, BufRead};

use indicatif::ProgressDrawTarget;

/// Unless it says otherwise, a console shows nothing and has nothing typed at it.
pub trait Console: Send + Sync {
    /// Shows a line of progress, a note or a warning.
    fn log(&self, _line: &str) {}

    /// Shows a line of results from a thread, which cannot borrow the command's own output.
    fn print(&self, _line: &str) -> io::Result<()> {
        Ok(())
    }

    /// What is typed or piped in.
    fn input(&self) -> Box<dyn BufRead> {
        Box::new(io::empty())
    }

    /// The next line of input without its line ending, or `None` at the end of the input.
    fn read_line(&self) -> io::Result<Option<String>> {
        self.input().lines().next().transpose()
    }

    /// Reads a line without showing it, where that is possible.
    fn read_password(&self) -> io::Result<Option<String>> {
        self.read_line()
    }

    fn progress_target(&self) -> ProgressDrawTarget {
        ProgressDrawTarget::hidden()
    }
}

/// The console of a lab, whose commands are measured and not watched.
pub struct Unattended;

impl Console for Unattended {}
