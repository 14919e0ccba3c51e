//! ingestlab is a lab workbench for data ingestion: Sqoop, Flume, Avro, Parquet and SequenceFile, with no Hadoop.
//!
//! The modules are listed from the top layer down, and each may use only those that come after it.
//! docs/architecture.md is the guide to them.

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

pub mod base;
