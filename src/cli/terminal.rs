//! Standard input, output and error.

use std::io::{self, BufRead, IsTerminal, Write};

use indicatif::ProgressDrawTarget;

use crate::base::console::Console;

/// Results go to standard output, and everything else to standard error.
pub struct Terminal;

impl Console for Terminal {
    fn log(&self, line: &str) {
        // A closed standard error must not stop the work that it reports on.
        let _ = writeln!(io::stderr(), "{line}");
    }

    fn print(&self, line: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{line}")
    }

    fn input(&self) -> Box<dyn BufRead> {
        Box::new(io::stdin().lock())
    }

    fn read_password(&self) -> io::Result<Option<String>> {
        if io::stdin().is_terminal() {
            rpassword::prompt_password("Enter password: ").map(Some)
        } else {
            self.read_line()
        }
    }

    fn progress_target(&self) -> ProgressDrawTarget {
        ProgressDrawTarget::stderr()
    }
}

/// For a question that must not be mixed with the results.
pub fn beside_results() -> impl Write {
    io::stderr()
}

/// Text is laid out for 80 columns, or for a terminal that is narrower.
pub fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout())
        .map_or(80, |(width, _)| usize::from(width.0).clamp(40, 80))
}

/// Standard output, remembering whether its reader has gone, as `head` goes after ten lines.
#[derive(Default)]
pub struct Results {
    pub is_closed: bool,
}

impl Results {
    fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.is_closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.watch(io::stdout().write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.watch(io::stdout().flush())
    }
}
