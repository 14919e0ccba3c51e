//! The command line: arguments in, exit code out.
//!
//! `program` is where the process starts and ends. `verbs` lists the verbs, and each verb has a
//! file of its own name. `terminal` is the only code that touches standard input, output and error.

mod cat;
mod course;
mod figures;
mod flume_ng;
mod hdfs;
mod inspect;
mod lab;
mod options;
mod program;
mod report;
mod row_table;
mod shell;
mod sql;
mod sqoop;
mod terminal;
mod verbs;
mod viva;

pub use program::main;
