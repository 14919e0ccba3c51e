//! Compression codecs, framed as Hadoop frames them.
//!
//! All but Snappy use their ordinary stream format, and several streams may follow one another.
//! Hadoop's Snappy is its own: blocks of `u32 plain length`, then chunks of `u32 packed length, raw
//! Snappy` until that length is reached. Integers are big-endian.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;

use anyhow::Result;

use crate::base::{disk, limits};

/// Deflate, which gzip and zlib use, cannot pack more than this many bytes into one.
pub const DEFLATE_RATIO: usize = 1032;
/// Hadoop's reader refuses a chunk that outgrows its 256 KiB buffer, even by Snappy's worst case.
const SNAPPY_BLOCK_BYTES: usize = 218_422;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    #[default]
    None,
    Gzip,
    Deflate,
    Bzip2,
    Snappy,
    Zstd,
}

impl FromStr for Codec {
    type Err = anyhow::Error;

    /// A short name, or a Hadoop class name.
    fn from_str(name: &str) -> Result<Self> {
        let short = name.rsplit('.').next().unwrap_or(name).to_lowercase();
        Ok(match short.trim_end_matches("codec") {
            "none" | "null" | "uncompressed" => Self::None,
            "gzip" | "gz" => Self::Gzip,
            "deflate" | "default" | "zlib" => Self::Deflate,
            "bzip2" | "bz2" => Self::Bzip2,
            "snappy" => Self::Snappy,
            "zstd" | "zstandard" => Self::Zstd,
            _ => {
                refuse!(
                    Unsupported,
                    "the codec {name} is not supported. Choose none, snappy, gzip, deflate, \
                     bzip2 or zstd"
                )
            }
        })
    }
}

impl Codec {
    pub const COMPRESSING: [Self; 5] = [
        Self::Gzip,
        Self::Deflate,
        Self::Bzip2,
        Self::Snappy,
        Self::Zstd,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => ".gz",
            Self::Deflate => ".deflate",
            Self::Bzip2 => ".bz2",
            Self::Snappy => ".snappy",
            Self::Zstd => ".zst",
        }
    }

    pub fn hadoop_class(self) -> String {
        let name = match self {
            Self::None => "Default",
            Self::Deflate => "Deflate",
            Self::Gzip => "Gzip",
            Self::Bzip2 => "BZip2",
            Self::Snappy => "Snappy",
            Self::Zstd => "ZStandard",
        };
        format!("org.apache.hadoop.io.compress.{name}Codec")
    }

    /// The codec of a whole file. Two of them have no signature, and are known by the file's name.
    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(match disk::head(path, 5)?[..] {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17] => Self::Bzip2,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            _ => [Self::Snappy, Self::Deflate]
                .into_iter()
                .find(|codec| disk::name(path).ends_with(codec.suffix()))
                .unwrap_or_default(),
        })
    }

    pub fn compress(self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut encoder = self.encoder(Vec::new())?;
        encoder.write_all(bytes)?;
        Ok(encoder.finish()?)
    }

    pub fn decompress(self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut plain = Vec::new();
        self.decoder(bytes)?
            .take(limits::BLOCK_BYTES as u64 + 1)
            .read_to_end(&mut plain)?;
        limits::declared(plain.len() as i64, "a compressed block")?;
        Ok(plain)
    }

    /// Refuses compressed bytes that would unpack to more than a library may hold. It unpacks them
    /// to find out, so it is for the few blocks that are large enough to be able to. Damage is left
    /// for the library to report.
    pub fn check_unpacked_size(unpacked: impl Read) -> Result<()> {
        let size = io::copy(
            &mut unpacked.take(limits::BLOCK_BYTES as u64 + 1),
            &mut io::sink(),
        );
        limits::declared(size.unwrap_or(0) as i64, "a compressed block").map(drop)
    }

    pub fn encoder<W: Write>(self, out: W) -> Result<Encoder<W>> {
        Ok(match self {
            Self::None => Encoder::None(out),
            Self::Gzip => Encoder::Gzip(flate2::write::GzEncoder::new(
                out,
                flate2::Compression::default(),
            )),
            Self::Deflate => Encoder::Deflate(flate2::write::ZlibEncoder::new(
                out,
                flate2::Compression::default(),
            )),
            Self::Bzip2 => Encoder::Bzip2(bzip2::write::BzEncoder::new(
                out,
                bzip2::Compression::best(),
            )),
            Self::Snappy => Encoder::Snappy(out),
            Self::Zstd => Encoder::Zstd(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?),
        })
    }

    pub fn decoder<'a>(self, input: impl Read + Send + 'a) -> Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::None => Box::new(input),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(input)),
            Self::Deflate => Box::new(ZlibStreams(Some(flate2::bufread::ZlibDecoder::new(
                BufReader::new(input),
            )))),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(input)),
            Self::Snappy => Box::new(SnappyBlocks {
                input: BufReader::new(input),
                plain: io::Cursor::default(),
                owed: 0,
            }),
            Self::Zstd => Box::new(zstd::Decoder::new(input)?),
        })
    }
}

pub enum Encoder<W: Write> {
    None(W),
    Gzip(flate2::write::GzEncoder<W>),
    Deflate(flate2::write::ZlibEncoder<W>),
    Bzip2(bzip2::write::BzEncoder<W>),
    Snappy(W),
    Zstd(zstd::Encoder<'static, W>),
}

impl<W: Write> Encoder<W> {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::None(out) => out.write_all(bytes),
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Deflate(encoder) => encoder.write_all(bytes),
            Self::Bzip2(encoder) => encoder.write_all(bytes),
            Self::Zstd(encoder) => encoder.write_all(bytes),
            Self::Snappy(out) => bytes.chunks(SNAPPY_BLOCK_BYTES).try_for_each(|plain| {
                let packed = snap::raw::Encoder::new().compress_vec(plain)?;
                out.write_all(
                    [plain.len(), packed.len()]
                        .map(|length| (length as u32).to_be_bytes())
                        .as_flattened(),
                )?;
                out.write_all(&packed)
            }),
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Self::None(out) | Self::Snappy(out) => Ok(out),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Deflate(encoder) => encoder.finish(),
            Self::Bzip2(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
        }
    }
}

struct ZlibStreams<R>(Option<flate2::bufread::ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let length = stream.read(buffer)?;
            if length > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(length);
            }
            self.0 = self
                .0
                .take()
                .map(|ended| flate2::bufread::ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

struct SnappyBlocks<R> {
    input: R,
    plain: io::Cursor<Vec<u8>>,
    /// Plain bytes of this block that later chunks have yet to give.
    owed: usize,
}

impl<R: BufRead> SnappyBlocks<R> {
    fn refill(&mut self) -> Result<bool> {
        while self.owed == 0 {
            if self.input.fill_buf()?.is_empty() {
                return Ok(false);
            }
            self.owed = limits::declared(
                super::hadoop::read_i32(&mut self.input)?.into(),
                "a Snappy block",
            )?;
        }
        let length = super::hadoop::read_i32(&mut self.input)?;
        let packed = super::hadoop::read_bytes(&mut self.input, length.into(), "a Snappy chunk")?;
        let Some(owed) = self.owed.checked_sub(snap::raw::decompress_len(&packed)?) else {
            refuse!(Damaged, "a Snappy chunk is longer than its block")
        };
        self.owed = owed;
        self.plain = io::Cursor::new(snap::raw::Decoder::new().decompress_vec(&packed)?);
        Ok(true)
    }
}

impl<R: BufRead> Read for SnappyBlocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.plain.fill_buf()?.is_empty() && self.refill().map_err(io::Error::other)? {}
        self.plain.read(buffer)
    }
}
