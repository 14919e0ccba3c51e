//! What each Sqoop tool was asked to do, as typed values.
//!
//! Each field of these structs is one flag, and the comment above the field is that flag's help. To
//! add a flag, add a field. A field that is marked `hide` is a `-D` property or a connector
//! argument, which help lists apart.

mod export;
mod hive;
mod import;
mod login;
mod other_tools;
mod text;
pub mod unused;
mod values;

pub use export::{Export, UpdateMode};
pub use hive::Hive;
pub use import::{Import, ImportAllTables, IncrementalMode, Rows};
pub use login::Login;
pub use other_tools::{CreateHiveTable, Eval, Job, JobAction, Merge};
pub use text::Text;
