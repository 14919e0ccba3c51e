//! A channel: a bounded queue with transactions. The file channel also survives its process.
//!
//! A put adds a whole batch or nothing. A take lends a batch to one sink, and the events keep their
//! room until that sink commits; if it rolls back they are at the head again. Flume lets several
//! sinks hold a transaction at once, where ours take turns.
//!
//! `queue` has the capacity and the transactions, which every channel shares. `memory` and `file`
//! are the two kinds of [`Storage`] under it.

pub mod file;
mod log;
pub mod memory;
mod queue;
mod storage;

pub use queue::{Channel, Level};
pub use storage::Storage;
