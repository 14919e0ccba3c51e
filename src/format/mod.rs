//! File formats. Each is a [`Source`] of Arrow batches and a [`Writer`] of them, written once for
//! import, export, `convert`, `sql` and the labs.
//!
//! To read, open a [`Dataset`], which is a file or a folder of files. To write, call [`create`].
//! `open.rs` leads both to the code for each format.

// What the formats share.
mod anatomy;
mod codec;
mod dataset;
mod filter;
mod guard;
pub mod hadoop;
mod kind;
mod layout;
mod meter;
mod open;
mod partition;
mod source;
mod writer;

// The formats themselves.
pub mod avro;
mod jsonl;
pub mod lob;
mod orc;
pub mod parquet;
pub mod sequencefile;
pub mod text;

pub use anatomy::{Anatomy, Region};
pub use codec::Codec;
pub use dataset::Dataset;
pub use filter::{Bound, Filter, Operator};
pub use kind::Format;
pub use layout::Layout;
pub use meter::Meter;
pub use open::{create, write_file};
pub use partition::partition_folder;
pub use source::{Batches, ReadOptions, Scan, Source};
pub use writer::{WriteOptions, Writer};
