//! ingestlab is a lab workbench for data ingestion: Sqoop, Flume, Avro, Parquet and SequenceFile, with no Hadoop.
//!
//! From `cli` on, the modules are listed from the top layer down. Each may use only those after it, and `base`.
//! docs/architecture.md is the guide to them.

// It is the lowest layer, but a macro must be declared above the modules that use it.
#[macro_use]
pub mod base;

pub mod cli;

pub mod viva;

pub mod lab;

pub mod report;

pub mod sqoop;

pub mod flume;

pub mod sql;

pub mod convert;

pub mod hdfs;

pub mod db;

pub mod format;

pub mod value;

pub mod home;


