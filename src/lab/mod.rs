//! The labs. Each is one file here: its options, and a function that runs real commands on a
//! [`Bench`] and notes what they did. Its words are in `labs/NN-name/lab.md`, and `catalog.rs`
//! gives it its number.

// What the labs share.
mod bench;
mod catalog;
mod commands;
mod data;
mod lesson;
mod measure;
mod rows;
mod server;

// The labs themselves.
mod agent;
pub mod avro;
mod backpressure;
mod compression;
mod durability;
mod export;
mod fan_trap;
mod import;
mod incremental;
mod large_objects;
mod late_data;
mod parquet;
mod pipeline;
mod seed;
mod sequencefile;
mod small_files;
pub mod splits;

pub use bench::Bench;
pub use catalog::{LABS, Lab, run_all};
