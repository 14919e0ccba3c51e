//! Sources, where events enter an agent. Each type has a file, and `feed` carries a batch from any
//! of them into its channels.

mod contract;
pub mod exec;
mod feed;
mod inbox;
mod lines;
pub mod netcat;
mod positions;
pub mod seq;
pub mod spooldir;
pub mod taildir;

pub use contract::{POLL_INTERVAL, Source};
pub use feed::{Feed, SourceCounts, Step};
