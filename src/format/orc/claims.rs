//! Checks the sizes and the counts that an ORC file claims, before the library sets memory aside
//! for them.
//!
//! ```text
//! compressed part   a list of chunks
//! chunk             3 bytes, little-endian (the length << 1 | is stored plain), and the bytes
//! ```

use std::io::Read;

use anyhow::{Context, Result};
use bytes::Bytes;
use orc_rust::compression::{Compression, Decompressor};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind as StreamKind;
use orc_rust::proto::r#type::Kind as TypeKind;
use orc_rust::proto::{ColumnEncoding, CompressionKind, Footer, PostScript, StripeFooter, Type};
use orc_rust::schema::RootDataType;
use orc_rust::stripe::StripeMetadata;
use prost::Message;

use super::lengths;
use crate::base::limits;
use crate::format::codec::{Codec, DEFLATE_RATIO};
use crate::format::guard::decoding;
use crate::format::meter::Chunks;

/// Zstandard cannot pack more than this many bytes into one.
const ZSTD_RATIO: usize = 1 << 15;
/// A chunk's length has 23 bits.
const LARGEST_CHUNK: u64 = 1 << 23;

pub struct Claims {
    chunks: Chunks,
    codec: CompressionKind,
    /// The same codec, as the library's decompressor takes it.
    compression: Option<Compression>,
    types: Vec<Type>,
}

impl Claims {
    /// Checks the end of the file: its postscript, its footer and its statistics.
    pub fn of_file(chunks: Chunks) -> Result<Self> {
        let mut end = chunks.length;
        let mut take_last = |length: u64| {
            end = end
                .checked_sub(length)
                .with_context(|| format!("it claims {length} bytes, more than the file has"))?;
            anyhow::Ok(chunks.bytes_at(end, length)?)
        };
        let postscript_length = take_last(1)?[0];
        let postscript = PostScript::decode(take_last(postscript_length.into())?)?;
        let block_size = postscript.compression_block_size();
        require!(
            block_size <= LARGEST_CHUNK,
            Damaged,
            "it claims blocks of {block_size} bytes"
        );
        let footer = take_last(postscript.footer_length())?;
        let statistics = take_last(postscript.metadata_length())?;

        let mut claims = Self {
            codec: postscript.compression(),
            compression: compression_of(&postscript)?,
            chunks,
            types: Vec::new(),
        };
        claims.unpacked(statistics)?;
        let footer = Footer::decode(&claims.unpacked(footer)?[..])?;
        check_tree(&footer.types)?;
        for stripe in &footer.stripes {
            let parts = [
                stripe.offset(),
                stripe.index_length(),
                stripe.data_length(),
                stripe.footer_length(),
            ];
            let end = parts.into_iter().fold(0, u64::saturating_add);
            require!(
                end <= claims.chunks.length,
                Damaged,
                "a stripe ends after the end of the file"
            );
        }
        claims.types = footer.types;
        Ok(claims)
    }

    /// Checks the streams of the columns that will be read.
    pub fn check_stripe(&self, stripe: &StripeMetadata, columns: &RootDataType) -> Result<()> {
        let footer = self
            .chunks
            .bytes_at(stripe.footer_offset(), stripe.footer_length())?;
        let footer = StripeFooter::decode(&self.unpacked(footer)?[..])?;
        for encoding in &footer.columns {
            limits::declared(8 * i64::from(encoding.dictionary_size()), "a dictionary")?;
        }
        let mut offset = stripe.offset();
        for stream in &footer.streams {
            let column = stream.column() as usize;
            let read = || self.chunks.bytes_at(offset, stream.length());
            if columns.contains_column_index(column) && stream.kind() == StreamKind::Length {
                let encoding = footer
                    .columns
                    .get(column)
                    .context("a column has no encoding")?;
                self.check_lengths(column, encoding, &self.unpacked(read()?)?)?;
            } else if columns.contains_column_index(column) && self.codec != CompressionKind::None {
                self.check_chunks(&read()?)?;
            }
            offset = offset.saturating_add(stream.length());
        }
        Ok(())
    }

    /// The library adds up the lengths of a batch's strings or lists, and sets that much memory
    /// aside.
    fn check_lengths(&self, column: usize, encoding: &ColumnEncoding, stream: &[u8]) -> Result<()> {
        let is_list = self
            .types
            .get(column)
            .is_some_and(|it| matches!(it.kind(), TypeKind::List | TypeKind::Map));
        let item_bytes = if is_list { 8 } else { 1 };
        let is_dictionary = matches!(
            encoding.kind(),
            Encoding::Dictionary | Encoding::DictionaryV2
        );
        let is_top_level = self
            .types
            .first()
            .is_some_and(|root| root.subtypes.contains(&(column as u32)));
        // A dictionary is decoded whole, and the items of a list may be.
        let at_a_time = if is_top_level && !is_dictionary {
            limits::BATCH_ROWS
        } else {
            usize::MAX
        };
        let is_version_2 = matches!(encoding.kind(), Encoding::DirectV2 | Encoding::DictionaryV2);
        let mut count = 0;
        let mut bytes = 0u64;
        lengths::each_run(stream, is_version_2, |run| {
            if count >= at_a_time {
                count = 0;
                bytes = 0;
            }
            count += run.len();
            bytes = run.iter().fold(bytes, |bytes, length| {
                bytes.saturating_add(length.saturating_mul(item_bytes))
            });
            limits::declared_batch(bytes.try_into().unwrap_or(i64::MAX))
        })
    }

    /// Checks that no chunk of a compressed part unpacks to more than the limit.
    fn check_chunks(&self, mut part: &[u8]) -> Result<()> {
        while let [low, middle, high, rest @ ..] = part {
            let header = u32::from_le_bytes([*low, *middle, *high, 0]);
            let Some((chunk, after)) = rest.split_at_checked(header as usize >> 1) else {
                refuse!(Damaged, "a compressed block is cut short")
            };
            let may_outgrow = |ratio: usize| chunk.len() * ratio > limits::DECODED_BYTES;
            match self.codec {
                _ if header & 1 == 1 => {}
                CompressionKind::Snappy => {
                    _ = limits::declared(snap::raw::decompress_len(chunk)? as i64, "a block")?
                }
                CompressionKind::Zlib if may_outgrow(DEFLATE_RATIO) => {
                    Codec::check_unpacked_size(flate2::read::DeflateDecoder::new(chunk))?
                }
                CompressionKind::Zstd if may_outgrow(ZSTD_RATIO) => {
                    Codec::check_unpacked_size(zstd::Decoder::new(chunk)?)?
                }
                _ => {}
            }
            part = after;
        }
        Ok(())
    }

    /// A part that is held whole.
    fn unpacked(&self, part: Bytes) -> Result<Vec<u8>> {
        if self.codec != CompressionKind::None {
            self.check_chunks(&part)?;
        }
        let mut plain = Vec::new();
        let mut input = Decompressor::new(part, self.compression, Vec::new())
            .take(limits::BLOCK_BYTES as u64 + 1);
        decoding(|| input.read_to_end(&mut plain))?;
        limits::declared(plain.len() as i64, "a compressed part")?;
        Ok(plain)
    }
}

/// The library names a codec only when it reads a file, so it is given the smallest file that has
/// this one.
fn compression_of(postscript: &PostScript) -> Result<Option<Compression>> {
    let root = Type {
        kind: Some(TypeKind::Struct.into()),
        ..Type::default()
    };
    let mut file = Footer {
        types: vec![root],
        ..Footer::default()
    }
    .encode_to_vec();
    if postscript.compression() != CompressionKind::None {
        let stored_plain = [(file.len() << 1 | 1) as u8, 0, 0];
        file.splice(..0, stored_plain);
    }
    let postscript = PostScript {
        footer_length: Some(file.len() as u64),
        metadata_length: Some(0),
        ..postscript.clone()
    };
    postscript.encode(&mut file)?;
    file.push(postscript.encoded_len() as u8);
    Ok(
        decoding(|| orc_rust::reader::metadata::read_metadata(&mut Bytes::from(file)))?
            .compression(),
    )
}

/// The library recurses through the types, so they must form a tree that is not too deep.
fn check_tree(types: &[Type]) -> Result<()> {
    let mut depths = vec![0; types.len()];
    for (parent, children) in types.iter().map(|it| &it.subtypes).enumerate() {
        for child in children.iter().map(|child| *child as usize) {
            require!(
                child > parent && depths.get(child) == Some(&0),
                Damaged,
                "its columns do not form a tree"
            );
            depths[child] = depths[parent] + 1;
            limits::check_nesting(depths[parent])?;
        }
    }
    Ok(())
}
