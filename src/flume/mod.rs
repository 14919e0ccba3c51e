//! Flume: an agent that moves events from sources, through channels, to sinks, from Flume 1.11's
//! own config.
//!
//! ```text
//! source -> interceptors -> selector -> channel -> sink group -> sink
//! ```
//!
//! A source puts a batch in its channels and only then notes how far it has read. A sink takes a
//! batch, syncs it to disk, and only then lets the channel forget it. So delivery is at least once:
//! a crash between two steps repeats a batch, and loses only what a memory channel held.
//!
//! `launch` reads the command line, `config` reads the file, and `wiring` builds the agent from the
//! types that `registry` lists.
//!
//! Every component is a step function. `threads` runs them on the real clock; `ticks` steps the
//! same ones on a fixed clock, which is how the labs are repeatable. docs/flume.md lists every
//! difference from Flume.

mod agent;
mod channel;
mod conditions;
mod config;
mod drill;
mod event;
mod interceptor;
mod java;
mod launch;
mod registry;
mod selector;
mod sink;
mod source;
mod summary;
mod threads;
mod ticks;
mod wiring;

pub use launch::{Launch, run};
pub use sink::{Amount, Roll};
pub use summary::Summary;
