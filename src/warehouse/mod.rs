//! What can be done with files once they have landed: Hive-style tables, SQL over them, and rewriting.

pub mod convert;
mod pack;
mod partition;
pub mod sql;
mod table;

pub use table::{Table, TableName, hive_dialect, hive_type};
