//! ORC: Hive's columnar format.
//!
//! ```text
//! file     "ORC", stripes, file footer, postscript, one byte of postscript length
//! stripe   index, data, stripe footer
//! ```
//!
//! `orc-rust` reads every type, but writes no decimal, time of day or nested column, so those are
//! refused.

mod claims;
mod lengths;
mod read;
mod write;

pub use read::OrcFile;
pub use write::OrcWriter;
