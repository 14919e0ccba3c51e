//! Sinks, where events leave an agent. Each type has a file: `hdfs`, `file_roll`, `logger` and
//! `null`.
//!
//! `drain` carries a batch from a channel to any of them, and `group` chooses among several. The
//! two types that write files share `rolling`, which opens and closes the files, and the helpers
//! that it uses.

mod contract;
mod drain;
mod encoding;
pub mod file_roll;
mod group;
pub mod hdfs;
mod journal;
pub mod logger;
pub mod null;
mod path;
mod roll;
mod rolling;
mod settings;

pub use contract::{FileCounts, Sink};
pub use drain::Drain;
pub use group::{Group, GroupStep, Turns};
pub use roll::{Amount, Roll};
