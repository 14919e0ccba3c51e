//! ingestlab is a lab workbench for data ingestion: Sqoop, Flume, Avro, Parquet and SequenceFile,
//! with no Hadoop.
//!
//! The modules are layers, with `cli` at the top and `base` at the bottom. docs/architecture.md is
//! the guide to them.

// It comes first because a macro must be declared above the modules that use it.
#[macro_use]
pub mod base;

pub mod cli;
pub mod convert;
pub mod db;
pub mod flume;
pub mod format;
pub mod hdfs;
pub mod home;
pub mod lab;
pub mod report;
pub mod sql;
pub mod sqoop;
pub mod value;
pub mod viva;
