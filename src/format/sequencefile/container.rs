//! The header, records and blocks of a SequenceFile, without looking inside keys and values.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::base::clock::Marker;
use crate::format::codec::Codec;
use crate::format::hadoop::*;
use crate::format::meter::{Meter, Metered};

/// Hadoop 3's `SYNC_INTERVAL`, and its default `io.seqfile.compress.blocksize`.
const SYNC_INTERVAL: u64 = 100 << 10;
const BLOCK_BYTES: usize = 1_000_000;
const SYNC_ESCAPE: i32 = -1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Compression {
    /// Each value by itself
    Record,
    /// Many keys together, and many values together
    #[default]
    Block,
}

#[derive(Clone)]
pub struct Header {
    pub key_class: String,
    pub value_class: String,
    pub codec: Codec,
    pub compression: Compression,
    pub metadata: BTreeMap<String, String>,
    pub marker: Marker,
}

impl Header {
    pub fn has_blocks(&self) -> bool {
        self.codec != Codec::None && self.compression == Compression::Block
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"SEQ\x06");
        write_text(self.key_class.as_bytes(), out);
        write_text(self.value_class.as_bytes(), out);
        out.extend([self.codec != Codec::None, self.has_blocks()].map(u8::from));
        if self.codec != Codec::None {
            write_text(self.codec.hadoop_class().as_bytes(), out);
        }
        out.extend_from_slice(&(self.metadata.len() as i32).to_be_bytes());
        for (key, value) in &self.metadata {
            write_text(key.as_bytes(), out);
            write_text(value.as_bytes(), out);
        }
        out.extend_from_slice(&self.marker);
    }

    fn read(input: &mut impl Read) -> Result<Self> {
        let [.., version] = read_array::<4>(input)?;
        require!(
            version == 6,
            Unsupported,
            "it is SequenceFile version {version}, and only version 6 is read"
        );
        let key_class = read_text(input)?;
        let value_class = read_text(input)?;
        let [is_compressed, has_blocks] = read_array(input)?;
        let codec = if is_compressed == 0 {
            Codec::None
        } else {
            read_text(input)?.parse()?
        };
        let metadata = (0..read_i32(input)?)
            .map(|_| Ok((read_text(input)?, read_text(input)?)))
            .collect::<Result<_>>()?;
        let compression = if has_blocks == 0 {
            Compression::Record
        } else {
            Compression::Block
        };
        Ok(Self {
            key_class,
            value_class,
            codec,
            compression,
            metadata,
            marker: read_array(input)?,
        })
    }
}

/// Encodes pairs into `out`, which its owner empties into the file through [`PairWriter::drain`].
pub struct PairWriter {
    header: Header,
    out: Vec<u8>,
    drained: u64,
    last_sync: u64,
    /// Key lengths, keys, value lengths and values of the block under way.
    block: [Vec<u8>; 4],
    block_records: i64,
}

impl PairWriter {
    pub fn new(header: Header) -> Self {
        let mut out = Vec::new();
        header.write(&mut out);
        Self {
            header,
            out,
            drained: 0,
            last_sync: 0,
            block: Default::default(),
            block_records: 0,
        }
    }

    pub fn append(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        if self.header.has_blocks() {
            for (index, bytes) in [(0, key), (2, value)] {
                write_vint(bytes.len() as i64, &mut self.block[index]);
                self.block[index + 1].extend_from_slice(bytes);
            }
            self.block_records += 1;
            return if self.block[1].len() + self.block[3].len() >= BLOCK_BYTES {
                self.end_block()
            } else {
                Ok(())
            };
        }
        if self.position() >= self.last_sync + SYNC_INTERVAL {
            self.write_sync();
        }
        let packed = (self.header.codec != Codec::None)
            .then(|| self.header.codec.compress(value))
            .transpose()?;
        let value = packed.as_deref().unwrap_or(value);
        self.out
            .extend_from_slice(&((key.len() + value.len()) as i32).to_be_bytes());
        write_sized(key, &mut self.out);
        self.out.extend_from_slice(value);
        Ok(())
    }

    /// Hadoop's `sync()`, which Flume calls at every flush: ends the block, or writes a sync
    /// marker.
    pub fn sync(&mut self) -> Result<()> {
        if !self.header.has_blocks() {
            self.write_sync();
        }
        self.end_block()
    }

    pub fn end_block(&mut self) -> Result<()> {
        if self.block_records > 0 {
            self.write_sync();
            write_vint(std::mem::take(&mut self.block_records), &mut self.out);
            for plain in std::mem::take(&mut self.block) {
                write_text(&self.header.codec.compress(&plain)?, &mut self.out);
            }
        }
        Ok(())
    }

    pub fn drain(&mut self, to: &mut impl std::io::Write) -> std::io::Result<()> {
        to.write_all(&self.out)?;
        self.drained = self.position();
        self.out.clear();
        Ok(())
    }

    fn position(&self) -> u64 {
        self.drained + self.out.len() as u64
    }

    fn write_sync(&mut self) {
        if self.last_sync != self.position() {
            self.out.extend_from_slice(&SYNC_ESCAPE.to_be_bytes());
            self.out.extend_from_slice(&self.header.marker);
            self.last_sync = self.position();
        }
    }
}

pub struct PairReader {
    pub header: Header,
    input: Metered,
    /// Where the latest sync marker began.
    pub last_sync: Option<u64>,
    /// Laid out as a block is. A lone record uses only the keys and the values.
    buffers: [Vec<u8>; 4],
    taken: [usize; 4],
    block_records: i64,
}

impl PairReader {
    pub fn open(path: &Path, meter: &Meter) -> Result<Self> {
        let mut input = Metered::open(path, meter)?;
        let header = Header::read(&mut input).context("its header is damaged")?;
        Ok(Self {
            header,
            input,
            last_sync: None,
            buffers: Default::default(),
            taken: [0; 4],
            block_records: 0,
        })
    }

    /// Starts at the first sync marker from `offset` on, as a mapper does for its split.
    pub fn open_after(path: &Path, offset: u64) -> Result<Self> {
        let mut reader = Self::open(path, &Meter::default())?;
        let mut input = Metered::open_at(path, offset.max(reader.position()), &Meter::default())?;
        let wanted = [&SYNC_ESCAPE.to_be_bytes()[..], &reader.header.marker].concat();
        let mut window = vec![0; wanted.len()];
        while window != wanted && !input.is_at_end()? {
            window.remove(0);
            window.extend(read_array::<1>(&mut input)?);
        }
        let start = input.position
            - if window == wanted {
                wanted.len() as u64
            } else {
                0
            };
        reader.input = Metered::open_at(path, start, &Meter::default())?;
        Ok(reader)
    }

    pub fn position(&self) -> u64 {
        self.input.position
    }

    pub fn next_pair(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        let start = self.position();
        let spans = self
            .advance()
            .with_context(|| format!("the record at byte {start}"))?;
        Ok(spans.map(|(key, value)| (&self.buffers[1][key], &self.buffers[3][value])))
    }

    fn advance(&mut self) -> Result<Option<(Range<usize>, Range<usize>)>> {
        while self.block_records <= 0 {
            if self.input.is_at_end()? {
                return Ok(None);
            }
            let start = self.position();
            let length = read_i32(&mut self.input)?;
            if length != SYNC_ESCAPE {
                require!(
                    !self.header.has_blocks(),
                    Damaged,
                    "a block does not start with the sync marker: the file is damaged"
                );
                return self.read_record(length).map(Some);
            }
            require!(
                read_array(&mut self.input)? == self.header.marker,
                Damaged,
                "the sync marker is wrong: the file is damaged"
            );
            self.last_sync = Some(start);
            if self.header.has_blocks() {
                self.block_records = read_vint(&mut self.input)?;
                self.taken = [0; 4];
                for buffer in &mut self.buffers {
                    let length = read_vint(&mut self.input)?;
                    *buffer = self.header.codec.decompress(&read_bytes(
                        &mut self.input,
                        length,
                        "a block",
                    )?)?;
                }
            }
        }
        self.block_records -= 1;
        let spans = (self.take_from_block(0)?, self.take_from_block(2)?);
        require!(
            self.block_records > 0 || self.taken[3] == self.buffers[3].len(),
            Damaged,
            "a block holds more than it counts: the file is damaged"
        );
        Ok(Some(spans))
    }

    fn read_record(&mut self, length: i32) -> Result<(Range<usize>, Range<usize>)> {
        let key_length = i64::from(read_i32(&mut self.input)?);
        for (index, length, what) in [
            (1, key_length, "its key"),
            (3, i64::from(length) - key_length, "its value"),
        ] {
            self.buffers[index].clear();
            read_into(&mut self.input, length, what, &mut self.buffers[index])?;
        }
        if self.header.codec != Codec::None {
            self.buffers[3] = self.header.codec.decompress(&self.buffers[3])?;
        }
        Ok((0..self.buffers[1].len(), 0..self.buffers[3].len()))
    }

    fn take_from_block(&mut self, lengths: usize) -> Result<Range<usize>> {
        let mut rest = &self.buffers[lengths][self.taken[lengths]..];
        let length = read_vint(&mut rest)?;
        self.taken[lengths] = self.buffers[lengths].len() - rest.len();
        let start = self.taken[lengths + 1];
        self.taken[lengths + 1] += take(&mut &self.buffers[lengths + 1][start..], length)?.len();
        Ok(start..self.taken[lengths + 1])
    }
}
