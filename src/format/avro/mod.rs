//! Avro object container files: a header that holds the schema, then blocks of rows.
//!
//! ```text
//! header   "Obj" 01, a map of string to bytes (avro.schema, avro.codec), a 16-byte sync marker
//! block    long rows, long bytes, the rows (compressed as one), the sync marker
//! ```
//!
//! A long is a zigzag varint. Rows carry no names or tags: only the schema gives them meaning.
//!
//! Two libraries share the work.
//! - `apache-avro`, Avro's own library, writes and reads one record at a time (`records`), as lab
//!   11 does. It also checks every schema, and gives the codecs.
//! - `arrow-avro` encodes and decodes whole batches (`write`, `read`), for the commands that move
//!   many rows. The container around them is ours, because that crate takes a file that is cut
//!   short for a whole one, and cannot be given a sync marker.

pub mod container;
mod read;
pub mod records;
mod resolve;
mod schema;
mod write;

pub use read::AvroFile;
pub use resolve::{Obstacle, obstacles};
pub use schema::{AvroForm, avro_name, full_name, sqoop_type_name};
pub use write::AvroWriter;
