//! The trait that each format's writer implements, and the options that a writer takes.

use anyhow::Result;
use arrow::array::RecordBatch;

use super::avro::AvroForm;
use super::codec::Codec;
use super::kind::Format;
use super::parquet::ParquetOptions;
use super::sequencefile::SequenceOptions;
use super::text::TextOptions;
use crate::base::clock::Marker;

#[derive(Clone, Default)]
pub struct WriteOptions {
    pub format: Format,
    /// `None` is the format's default: Snappy for Parquet, zlib for ORC, and no compression for the
    /// rest.
    pub codec: Option<Codec>,
    pub marker: Marker,
    /// How many more threads may encode and compress. The bytes written are the same for any
    /// number.
    pub spare_threads: usize,
    pub text: TextOptions,
    pub avro: AvroForm,
    pub parquet: ParquetOptions,
    pub sequence: SequenceOptions,
}

impl WriteOptions {
    /// What Hadoop puts after `part-m-00000`.
    pub fn suffix(&self) -> &'static str {
        match self.format {
            Format::Text | Format::Jsonl => self.codec.unwrap_or_default().suffix(),
            Format::Avro => ".avro",
            Format::Parquet => ".parquet",
            Format::Orc => ".orc",
            Format::SequenceFile | Format::LobFile => "",
        }
    }
}

pub trait Writer: Send {
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}
