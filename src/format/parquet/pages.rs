//! Hands the library the pages of a column, after checking the sizes and the counts that they
//! claim.
//!
//! The library sets memory aside for each such number before it knows whether the bytes are there.
//! A file of a few hundred bytes could claim gigabytes.

use std::io::{BufReader, Read, Seek};
use std::sync::Arc;

use anyhow::{Context, Result};
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::thrift;
use crate::base::limits;
use crate::format::codec::{Codec, DEFLATE_RATIO};
use crate::format::hadoop::{read_array, read_varint};
use crate::format::meter::{Chunks, Metered};

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Chunks {
    type T = Metered;

    fn get_read(&self, start: u64) -> ParquetResult<Metered> {
        Ok(self.reader_at(start)?)
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<bytes::Bytes> {
        Ok(self.bytes_at(start, length as u64)?)
    }
}

/// The numbers in a page's header that decide how much memory it takes.
#[derive(Default)]
struct PageHeader {
    unpacked_bytes: i64,
    stored_bytes: i64,
    values: i64,
    /// In a page of version 2, these come first and are not compressed.
    level_bytes: i64,
}

impl PageHeader {
    /// The paths are the field numbers of parquet.thrift.
    fn read(input: &mut impl Read) -> Result<Self> {
        let mut header = Self {
            unpacked_bytes: -1,
            ..Self::default()
        };
        thrift::walk(input, &mut |path, number| {
            match path {
                [2] => header.unpacked_bytes = number,
                [3] => header.stored_bytes = number,
                [5 | 8, 1] => header.values = number,
                [8, 5 | 6] => header.level_bytes = header.level_bytes.saturating_add(number),
                _ => {}
            }
            Ok(())
        })?;
        Ok(header)
    }
}

/// Reads the header of each page of a chunk, and steps over the page itself.
fn check_headers(chunks: &Chunks, chunk: &ColumnChunkMetaData) -> Result<()> {
    let (start, length) = chunk.byte_range();
    let end = start.saturating_add(length);
    let mut file = BufReader::with_capacity(512, std::fs::File::open(&chunks.path)?);
    let mut at = start;
    let mut values = 0i64;
    while at < end {
        file.seek(std::io::SeekFrom::Start(at))?;
        let header = PageHeader::read(&mut file)?;
        limits::declared(header.unpacked_bytes, "a page")?;
        let stored = limits::declared(header.stored_bytes, "a page")?;
        at = file.stream_position()? + stored as u64;
        values = values.saturating_add(header.values.max(0));
        // The library unpacks gzip to its end, whatever size the header gives.
        if matches!(chunk.compression(), Compression::GZIP(_))
            && stored * DEFLATE_RATIO > limits::DECODED_BYTES
        {
            file.seek_relative(header.level_bytes)?;
            Codec::check_unpacked_size(flate2::read::MultiGzDecoder::new(
                (&mut file).take(stored as u64),
            ))?;
        }
    }
    require!(
        values <= chunk.num_values(),
        Damaged,
        "its pages claim more values than its footer does"
    );
    Ok(())
}

/// Checks the counts that are inside a page, and so can be seen only once it is unpacked.
fn check_page(page: &Page, column: &ColumnDescPtr) -> Result<()> {
    let mut body = &page.buffer()[..];
    let level_bytes = match page {
        Page::DictionaryPage { num_values, .. } => {
            // The smallest value is one bit.
            require!(
                *num_values as usize / 8 <= body.len(),
                Damaged,
                "a dictionary claims {num_values} values"
            );
            return Ok(());
        }
        _ if ![
            Encoding::DELTA_LENGTH_BYTE_ARRAY,
            Encoding::DELTA_BYTE_ARRAY,
        ]
        .contains(&page.encoding()) =>
        {
            return Ok(());
        }
        Page::DataPageV2 {
            def_levels_byte_len,
            rep_levels_byte_len,
            ..
        } => *def_levels_byte_len as usize + *rep_levels_byte_len as usize,
        Page::DataPage { .. } => {
            for _ in [column.max_rep_level(), column.max_def_level()]
                .into_iter()
                .filter(|level| *level > 0)
            {
                let length = u32::from_le_bytes(read_array(&mut body)?);
                body = body.get(length as usize..).unwrap_or_default();
            }
            0
        }
    };
    // These encodings start with a block size, a count of miniblocks, and a count of 4-byte
    // lengths.
    body = body.get(level_bytes..).unwrap_or_default();
    if let [Ok(_), Ok(_), Ok(lengths)] = [(); 3].map(|()| read_varint(&mut body)) {
        limits::declared(lengths.saturating_mul(4) as i64, "a page")?;
    }
    Ok(())
}

fn to_library(error: anyhow::Error) -> ParquetError {
    ParquetError::General(format!("{error:#}"))
}

/// The pages of one column in one row group.
pub struct Pages {
    reader: SerializedPageReader<Chunks>,
    column: ColumnDescPtr,
}

impl Pages {
    pub fn open(chunks: &Chunks, group: &RowGroupMetaData, leaf: usize) -> Result<Self> {
        let chunk = group
            .columns()
            .get(leaf)
            .context("a row group lacks a column")?;
        check_headers(chunks, chunk)?;
        let reader = SerializedPageReader::new(
            Arc::new(chunks.clone()),
            chunk,
            group.num_rows() as usize,
            None,
        )?;
        Ok(Self {
            reader,
            column: chunk.column_descr_ptr(),
        })
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let page = self.reader.get_next_page()?;
        if let Some(page) = &page {
            check_page(page, &self.column).map_err(to_library)?;
        }
        Ok(page)
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.reader.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> ParquetResult<bool> {
        self.reader.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// The row groups that a scan reads, in the form that the library takes them.
#[derive(Clone)]
pub struct ChosenGroups {
    pub chunks: Chunks,
    pub metadata: Arc<ParquetMetaData>,
    pub numbers: Arc<[usize]>,
}

impl RowGroups for ChosenGroups {
    fn num_rows(&self) -> usize {
        self.row_groups()
            .map(|group| group.num_rows() as usize)
            .sum()
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        Ok(Box::new(ColumnChunks {
            groups: self.clone(),
            leaf,
            opened: 0,
        }))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(
            self.numbers
                .iter()
                .map(|number| self.metadata.row_group(*number)),
        )
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// One column's chunks. Each is checked when the library reaches it, so that a short read checks
/// little.
struct ColumnChunks {
    groups: ChosenGroups,
    leaf: usize,
    opened: usize,
}

impl Iterator for ColumnChunks {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        let group = self
            .groups
            .metadata
            .row_group(*self.groups.numbers.get(self.opened)?);
        self.opened += 1;
        Some(match Pages::open(&self.groups.chunks, group, self.leaf) {
            Ok(pages) => Ok(Box::new(pages)),
            Err(error) => Err(to_library(error)),
        })
    }
}

impl PageIterator for ColumnChunks {}
