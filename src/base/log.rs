//! Progress, notes and warnings. They go to standard error, or nowhere while a lab is measuring.

use std::fmt::Display;
use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone, Copy, Default)]
pub struct Log {
    pub quiet: bool,
}

impl Log {
    pub fn info(&self, message: impl Display) {
        if !self.quiet {
            // A closed standard error must not stop the work that it reports on.
            let _ = writeln!(std::io::stderr(), "{}", crate::base::secret::redact(&message.to_string()));
        }
    }

    pub fn note(&self, message: impl Display) {
        self.info(format_args!("note: {message}"));
    }

    pub fn warn(&self, message: impl Display) {
        self.info(format_args!("warning: {message}"));
    }

    /// A bar of `steps` steps.
    pub fn progress(&self, steps: u64) -> ProgressBar {
        self.drawn(ProgressBar::new(steps), "{wide_bar} {pos}/{len} {msg} {elapsed}")
    }

    /// A running count, for work of unknown length.
    pub fn counter(&self, unit: &'static str) -> ProgressBar {
        self.drawn(ProgressBar::no_length().with_message(unit), "{spinner} {human_pos} {msg} {elapsed}")
    }

    /// Progress is drawn only on a terminal, and leaves nothing behind.
    fn drawn(&self, bar: ProgressBar, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).expect("a fixed template");
        if self.quiet {
            ProgressBar::hidden()
        } else {
            bar.with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
        }
    }
}
