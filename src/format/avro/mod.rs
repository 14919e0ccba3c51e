//! Avro object container files: a header that holds the schema, then blocks of rows.
//!
//! ```text
//! header   "Obj" 01, a map of string to bytes (avro.schema, avro.codec), a 16-byte sync marker
//! block    long rows, long bytes, the rows (compressed as one), the sync marker
//! ```
//!
//! A long is a zigzag varint. Rows carry no names or tags: only the schema gives them meaning.
//!
//! `arrow-avro` encodes and decodes the rows, and resolves schemas. The container is ours, because that crate
//! takes a file that is cut short for a whole one and cannot be given a sync marker. `apache-avro` gives the
//! codecs and checks schemas; its reader is not used, as it ignores aliases and narrows numbers.

pub mod container;
mod read;
mod resolve;
mod schema;
mod write;

pub use read::AvroFile;
pub use resolve::obstacles;
pub use schema::{AvroForm, avro_name, full_name, sqoop_type_name};
pub use write::{AvroWriter, encode_rows};
