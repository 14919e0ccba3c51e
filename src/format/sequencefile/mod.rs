//! SequenceFile: Hadoop's flat file of key and value pairs.
//!
//! ```text
//! header   "SEQ" 06, Text key class, Text value class, is compressed, is block compressed,
//!          [Text codec class], i32 count of Text pairs of metadata, a 16-byte sync marker
//! record   i32 length, i32 key length, key, value (compressed alone, in record mode)
//! sync     i32 -1, the sync marker: a reader dropped in mid-file looks for this
//! block    sync, vint records, then four of (vint length, compressed bytes):
//!          key lengths, keys, value lengths, values
//! ```
//!
//! The file names the Java classes of its pairs and says nothing more about them. We decode the
//! common Writables, and Sqoop's generated records when the metastore has their columns; any other
//! class is shown as bytes.

mod container;
mod options;
mod rows;
mod writable;

pub use container::{Compression, Header, PairReader, PairWriter};
pub use options::SequenceOptions;
pub use rows::{RowWriter, SequenceRows};
pub use writable::Writable;
