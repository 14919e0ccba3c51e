//! The workbench's folder: its HDFS tree, its stores, and the rules for changing them safely.
//!
//! ```text
//! hdfs/          what `hdfs dfs -ls /` shows      metastore.db   jobs, tables, layouts
//! sample.db      jdbc:sqlite::sample:             pending/       publications under way
//! flume/AGENT/   default positions and channels   viva/          progress
//! locks/
//! ```
//!
//! Unlike HDFS, the tree is ordinary files: there are no blocks, replicas or owners.

mod folder;
mod guard;
mod metastore;
mod place;
mod publish;
mod workbench;

pub use folder::Home;
pub use metastore::{Change, Metastore, Shelf};
pub use place::{Place, Side};
pub use publish::Staging;
pub use workbench::Workbench;
