//! Progress, notes and warnings. They go to a console with any password left out, or nowhere.

use std::fmt::Display;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::console::Console;
use super::secret;

/// The default log is silent.
#[derive(Clone, Default)]
pub struct Log(Option<Arc<dyn Console>>);

impl Log {
    pub fn to(console: Arc<dyn Console>) -> Self {
        Self(Some(console))
    }

    pub fn is_silent(&self) -> bool {
        self.0.is_none()
    }

    pub fn info(&self, message: impl Display) {
        if let Some(console) = &self.0 {
            console.log(&secret::redact(&message.to_string()));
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
        self.bar(Some(steps), "{wide_bar} {pos}/{len} {msg} {elapsed}")
    }

    /// A running count, for work of unknown length.
    pub fn counter(&self, unit: &'static str) -> ProgressBar {
        self.bar(None, "{spinner} {human_pos} {msg} {elapsed}")
            .with_message(unit)
    }

    /// A bar leaves nothing on the screen when it ends.
    fn bar(&self, steps: Option<u64>, template: &str) -> ProgressBar {
        let Some(console) = &self.0 else {
            return ProgressBar::hidden();
        };
        ProgressBar::with_draw_target(steps, console.progress_target())
            .with_style(ProgressStyle::with_template(template).expect("a fixed template"))
            .with_finish(ProgressFinish::AndClear)
    }
}
