//! The header and the blocks of an Avro file, without looking inside the rows.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::base::clock::Marker;
use crate::base::limits;
use crate::format::codec::Codec;
use crate::format::hadoop::{read_array, read_bytes, read_zigzag};
use crate::format::meter::{Meter, Metered};

pub fn write_long(value: i64, out: &mut Vec<u8>) {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

fn read_sized(input: &mut impl Read, what: &str) -> Result<Vec<u8>> {
    let length = read_zigzag(input)?;
    read_bytes(input, length, what)
}

#[derive(Clone)]
pub struct Header {
    pub schema: String,
    pub codec: apache_avro::Codec,
    pub marker: Marker,
    /// Java names the codec only if one was set: Sqoop sets none, and Flume sets `null`.
    pub names_null_codec: bool,
}

impl Header {
    pub fn new(schema: &str, codec: Codec, marker: Marker) -> Self {
        let codec = match codec {
            Codec::None => apache_avro::Codec::Null,
            Codec::Gzip | Codec::Deflate => apache_avro::Codec::Deflate(Default::default()),
            Codec::Bzip2 => apache_avro::Codec::Bzip2(Default::default()),
            Codec::Snappy => apache_avro::Codec::Snappy,
            Codec::Zstd => apache_avro::Codec::Zstandard(Default::default()),
        };
        Self {
            schema: schema.to_string(),
            codec,
            marker,
            names_null_codec: false,
        }
    }

    pub fn codec_name(&self) -> &'static str {
        self.codec.into()
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let entries = [
            ("avro.schema", self.schema.as_str()),
            ("avro.codec", self.codec_name()),
        ];
        let entries = &entries[..if self.codec == apache_avro::Codec::Null && !self.names_null_codec
        {
            1
        } else {
            2
        }];
        out.extend_from_slice(b"Obj\x01");
        write_long(entries.len() as i64, out);
        for (key, value) in entries {
            write_bytes(key.as_bytes(), out);
            write_bytes(value.as_bytes(), out);
        }
        write_long(0, out);
        out.extend_from_slice(&self.marker);
    }

    pub fn compress(&self, rows: &mut Vec<u8>) -> Result<()> {
        if let apache_avro::Codec::Deflate(_) = self.codec {
            // Java's level. The library's own deflate tries far harder, and takes five times as
            // long.
            let mut encoder =
                flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(rows)?;
            *rows = encoder.finish()?;
        } else {
            self.codec.compress(rows)?;
        }
        Ok(())
    }

    /// Appends a block of rows that have been through [`Self::compress`].
    pub fn write_block(&self, count: usize, compressed: &[u8], out: &mut Vec<u8>) {
        write_long(count as i64, out);
        write_bytes(compressed, out);
        out.extend_from_slice(&self.marker);
    }
}

pub struct Block {
    pub rows: usize,
    /// Still compressed.
    pub bytes: Vec<u8>,
}

pub struct Blocks {
    pub header: Header,
    pub input: Metered,
}

impl Blocks {
    pub fn open(path: &Path, meter: &Meter) -> Result<Self> {
        let mut input = Metered::open(path, meter)?;
        read_array::<4>(&mut input)?;
        let mut schema = None;
        let mut codec = apache_avro::Codec::Null;
        loop {
            let entries = read_zigzag(&mut input)?;
            if entries == 0 {
                break;
            }
            // A negative count is followed by the size in bytes, which we do not need.
            if entries < 0 {
                read_zigzag(&mut input)?;
            }
            for _ in 0..entries.unsigned_abs() {
                let key = read_sized(&mut input, "a header key")?;
                let value = read_sized(&mut input, "a header value")?;
                let value = String::from_utf8_lossy(&value);
                match &key[..] {
                    b"avro.schema" => schema = Some(value.into_owned()),
                    b"avro.codec" => {
                        codec = value.parse().map_err(|_| {
                            refusal!(Unsupported, "the codec {value} is not supported")
                        })?
                    }
                    _ => {}
                }
            }
        }
        let header = Header {
            schema: schema.context("its header holds no schema")?,
            codec,
            marker: read_array(&mut input)?,
            names_null_codec: false,
        };
        Ok(Self { header, input })
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        if self.input.is_at_end()? {
            return Ok(None);
        }
        let start = self.input.position;
        let mut read = || {
            let rows = read_zigzag(&mut self.input)?;
            require!(
                (0..=limits::BLOCK_BYTES as i64).contains(&rows),
                Damaged,
                "it claims {rows} rows: the file is damaged"
            );
            let bytes = read_sized(&mut self.input, "it")?;
            require!(
                read_array(&mut self.input)? == self.header.marker,
                Damaged,
                "it does not end with the sync marker: the file is damaged"
            );
            Ok(Some(Block {
                rows: rows as usize,
                bytes,
            }))
        };
        read().with_context(|| format!("the block at byte {start}"))
    }
}
