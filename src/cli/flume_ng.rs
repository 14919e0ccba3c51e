//! `flume-ng`: runs or checks an agent, and lets Ctrl-C stop it.

use std::io::Write;

use anyhow::Result;

use crate::base::stop::Stop;
use crate::flume::{self, Launch};
use crate::home::Workbench;

pub fn run(workbench: &Workbench, words: &[String], out: &mut dyn Write) -> Result<()> {
    let launch = Launch::from_words(words).unwrap_or_else(|usage| usage.exit());
    if launch.runs_in_real_time() {
        // Before the agent starts, so that no signal finds it with files open and no handler.
        stop_on_signal(workbench.stop.clone())?;
    }
    flume::run(workbench, &launch, out)?.check()
}

fn stop_on_signal(stop: Stop) -> Result<()> {
    Ok(ctrlc::set_handler(move || {
        if stop.is_requested() {
            // A second Ctrl-C means now. The next start recovers as it does from a kill.
            std::process::exit(1);
        }
        stop.request();
    })?)
}
