//! LobFile: where Sqoop puts values too large for a row. The bytes are copied in, and the row keeps
//! `externalLob(lf,PATH,OFFSET,LENGTH)`.
//!
//! ```text
//! header    "LOB", vint 0, MARK, vint count, (Text key, i32 length, value) in key order
//! record    MARK, vint id, vint claimed length, data
//!           (a reference's offset points at this MARK)
//! segment   MARK, vint -1, vint bytes, a vint for each record: its whole length
//! table     MARK, vint -3, vint count, for each segment:
//!           offset, first id, first and last record's offset
//! end       MARK, vint -2, vint offset of the table
//! ```
//!
//! MARK is 16 random bytes. A CLOB's claimed length counts characters, so true lengths come from
//! the index.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, AsArray, BinaryArray};
use arrow::datatypes::{DataType, SchemaRef};

use super::anatomy::Anatomy;
use super::hadoop::*;
use super::meter::{Chunks, Meter, Metered};
use super::source::{Batches, Scan, Source, until_error};
use crate::base::clock::Marker;
use crate::base::{disk, words};
use crate::value::{BatchBuilder, Cell, Column, Kind, replace_columns, schema_of};

const ENTRIES_PER_SEGMENT: usize = 4096;
const SEGMENT: i64 = -1;
const END: i64 = -2;
const TABLE: i64 = -3;

/// What a row holds in place of a large value.
pub struct Reference {
    pub file: String,
    pub offset: u64,
    pub length: u64,
}

impl Reference {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let inner =
            std::str::from_utf8(text.strip_prefix(b"externalLob(lf,")?.strip_suffix(b")")?).ok()?;
        let [length, offset, file] = inner.rsplitn(3, ',').collect::<Vec<_>>()[..] else {
            return None;
        };
        // A reference comes from a data file, so it may name only a file in that folder's own
        // `_lob`.
        let is_local = file
            .strip_prefix("_lob/")
            .is_some_and(|name| name.ends_with(".lob") && !name.contains(['/', '\\']));
        is_local.then_some(Self {
            file: file.to_string(),
            offset: offset.parse().ok()?,
            length: length.parse().ok()?,
        })
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "externalLob(lf,{},{},{})",
            self.file, self.offset, self.length
        )
    }
}

/// Puts each large object back in place of its reference. `folder` is the one that holds the rows.
pub fn with_values(batches: Batches, folder: &Path, meter: &Meter) -> Batches {
    if !folder.join("_lob").is_dir() {
        return batches;
    }
    let folder = folder.to_path_buf();
    let meter = meter.clone();
    let mut opened = None::<LobFile>;
    let mut fetch = move |reference: Reference| {
        let path = folder.join(&reference.file);
        let file = opened
            .take()
            .filter(|file| file.path == path)
            .map_or_else(|| LobFile::open(&path), Ok);
        file.and_then(|file| opened.insert(file).value(reference.offset, &meter))
            .with_context(|| reference.file)
    };
    let reference = |array: &ArrayRef, row: usize| match array.data_type() {
        _ if array.is_null(row) => None,
        DataType::Utf8 => Reference::parse(array.as_string::<i32>().value(row).as_bytes()),
        DataType::Binary => Reference::parse(array.as_binary::<i32>().value(row)),
        _ => None,
    };
    // A row with a reference travels alone, so that one large value is in memory at a time.
    let pieces = batches.flat_map(move |batch| {
        let Ok(batch) = batch else { return vec![batch] };
        let marked: Vec<bool> = (0..batch.num_rows())
            .map(|row| {
                batch
                    .columns()
                    .iter()
                    .any(|array| reference(array, row).is_some())
            })
            .collect();
        let runs = marked.chunk_by(|before, after| !before && !after);
        runs.scan(0, |start, run| {
            Some(Ok(batch.slice(
                std::mem::replace(start, *start + run.len()),
                run.len(),
            )))
        })
        .collect()
    });
    Box::new(pieces.map(move |piece| {
        let piece = piece?;
        replace_columns(&piece, piece.schema(), |_, array| {
            match reference(array, 0) {
                Some(reference) => Ok(arrow::compute::cast(
                    &BinaryArray::from_vec(vec![&fetch(reference)?]),
                    array.data_type(),
                )?),
                None => Ok(array.clone()),
            }
        })
    }))
}

pub struct LobWriter {
    file: BufWriter<File>,
    marker: Marker,
    /// Where each record starts, and then where the next would.
    offsets: Vec<u64>,
}

impl LobWriter {
    pub fn create(path: &Path, is_text: bool, marker: Marker) -> Result<Self> {
        let mut header = [b"LOB\0", &marker[..], &[2]].concat();
        let mut per_segment = Vec::new();
        write_vint(ENTRIES_PER_SEGMENT as i64, &mut per_segment);
        for (key, value) in [
            ("EntriesPerSegment", &per_segment[..]),
            ("EntryEncoding", if is_text { b"CLOB" } else { b"BLOB" }),
        ] {
            write_text(key.as_bytes(), &mut header);
            write_sized(value, &mut header);
        }
        disk::create_folder(disk::parent(path))?;
        let mut file = BufWriter::new(File::create(path)?);
        file.write_all(&header)?;
        Ok(Self {
            file,
            marker,
            offsets: vec![header.len() as u64],
        })
    }

    fn marked(&self, numbers: &[i64]) -> Vec<u8> {
        let mut bytes = self.marker.to_vec();
        for number in numbers.iter() {
            write_vint(*number, &mut bytes);
        }
        bytes
    }

    /// Gives the record's offset.
    pub fn append(&mut self, data: &[u8], claimed_length: u64) -> Result<u64> {
        let id = self.offsets.len() - 1;
        let head = self.marked(&[id as i64, claimed_length as i64]);
        let offset = self.offsets[id];
        self.file.write_all(&head)?;
        self.file.write_all(data)?;
        self.offsets.push(offset + (head.len() + data.len()) as u64);
        Ok(offset)
    }

    pub fn finish(mut self) -> Result<()> {
        let records = self.offsets.len() - 1;
        let mut index = Vec::new();
        let mut table = vec![TABLE, records.div_ceil(ENTRIES_PER_SEGMENT) as i64];
        let position = |index: &Vec<u8>| (self.offsets[records] + index.len() as u64) as i64;
        for first in (0..records).step_by(ENTRIES_PER_SEGMENT) {
            let offsets = &self.offsets[first..=records.min(first + ENTRIES_PER_SEGMENT)];
            let mut lengths = Vec::new();
            for pair in offsets.windows(2) {
                write_vint((pair[1] - pair[0]) as i64, &mut lengths);
            }
            table.extend([
                position(&index),
                first as i64,
                offsets[0] as i64,
                offsets[offsets.len() - 2] as i64,
            ]);
            index.extend(self.marked(&[SEGMENT]));
            write_text(&lengths, &mut index);
        }
        let end = self.marked(&[END, position(&index)]);
        self.file
            .write_all(&[index, self.marked(&table), end].concat())?;
        Ok(self.file.flush()?)
    }
}

#[derive(Clone)]
pub struct LobFile {
    path: PathBuf,
    marker: Marker,
    is_text: bool,
    header_end: u64,
    records: Vec<Range<u64>>,
}

impl LobFile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut input = Metered::open(path, &Meter::default())?;
        require!(
            read_array(&mut input)? == *b"LOB\0",
            Damaged,
            "it is not a LobFile"
        );
        let mut file = Self {
            path: path.to_path_buf(),
            marker: read_array(&mut input)?,
            is_text: false,
            header_end: 0,
            records: Vec::new(),
        };
        for _ in 0..read_vint(&mut input)? {
            let key = read_text(&mut input)?;
            let length = read_i32(&mut input)?;
            let value = read_bytes(&mut input, length.into(), "a header value")?;
            require!(
                key != "CompressionCodec",
                Unsupported,
                "compressed LobFiles are not supported"
            );
            file.is_text |= key == "EntryEncoding" && value == b"CLOB";
        }
        file.header_end = input.position;
        file.records = file
            .read_index()
            .context("its index is missing or damaged (was the file cut short?)")?;
        Ok(file)
    }

    /// A reader just past the marker at `offset`, and the number that follows the marker.
    fn marked_at(&self, offset: u64, meter: &Meter) -> Result<(Metered, i64)> {
        let mut input = Metered::open_at(&self.path, offset, meter)?;
        require!(
            read_array(&mut input)? == self.marker,
            Damaged,
            "there is no record at byte {offset}"
        );
        let number = read_vint(&mut input)?;
        Ok((input, number))
    }

    fn read_index(&self) -> Result<Vec<Range<u64>>> {
        let chunks = Chunks::open(&self.path)?;
        let meter = Meter::default();
        let tail_start = chunks.length.saturating_sub(16 + 1 + 9);
        let end = memchr::memmem::rfind(
            &chunks.bytes_at(tail_start, chunks.length - tail_start)?,
            &self.marker,
        )
        .context("no end mark")?;
        let (mut input, END) = self.marked_at(tail_start + end as u64, &meter)? else {
            refuse!(Damaged, "no end mark")
        };
        let (mut table, TABLE) = self.marked_at(read_vint(&mut input)? as u64, &meter)? else {
            refuse!(Damaged, "no index table")
        };
        let mut records = Vec::new();
        let mut next = self.header_end;
        for _ in 0..read_vint(&mut table)? {
            let [offset, _, first, _] = [(); 4].map(|()| read_vint(&mut table));
            let (mut segment, SEGMENT) = self.marked_at(offset? as u64, &meter)? else {
                refuse!(Damaged, "no index segment")
            };
            require!(
                first? as u64 == next,
                Damaged,
                "the segments are out of order"
            );
            let length = read_vint(&mut segment)?;
            let lengths = read_bytes(&mut segment, length, "an index segment")?;
            let mut rest = &lengths[..];
            while !rest.is_empty() {
                let end = next.saturating_add(read_vint(&mut rest)? as u64);
                require!(
                    end > next + 16 && end < chunks.length,
                    Damaged,
                    "a record runs past the end"
                );
                records.push(std::mem::replace(&mut next, end)..end);
            }
        }
        Ok(records)
    }

    /// The data of the record that starts at `offset`.
    pub fn value(&self, offset: u64, meter: &Meter) -> Result<Vec<u8>> {
        let index = self
            .records
            .binary_search_by_key(&offset, |record| record.start)
            .ok()
            .with_context(|| format!("there is no record at byte {offset}"))?;
        let (mut input, _) = self.marked_at(offset, meter)?;
        read_vint(&mut input)?;
        let length = self.records[index].end as i64 - input.position as i64;
        read_bytes(&mut input, length, "a record")
    }

    fn columns(&self) -> [Column; 3] {
        [
            Column::new("id", Kind::Long),
            Column::new("offset", Kind::Long),
            Column::new(
                "value",
                if self.is_text {
                    Kind::Text
                } else {
                    Kind::Bytes
                },
            ),
        ]
    }
}

impl Source for LobFile {
    fn schema(&self) -> SchemaRef {
        schema_of(&self.columns())
    }

    fn read(&self, scan: &Scan) -> Result<Batches> {
        let file = self.clone();
        let meter = scan.meter.clone();
        let mut records = self.records.clone().into_iter().enumerate();
        Ok(Box::new(until_error(move || {
            let mut batch = BatchBuilder::new(&file.columns());
            for (id, record) in records.by_ref() {
                if batch.push_row([
                    Cell::Int(id as i64),
                    Cell::Int(record.start as i64),
                    Cell::Bytes(&file.value(record.start, &meter)?),
                ])? {
                    break;
                }
            }
            (!batch.is_empty()).then(|| batch.finish()).transpose()
        })))
    }

    fn anatomy(&self) -> Result<Anatomy> {
        let mut anatomy = Anatomy {
            rows: self.records.len() as u64,
            codec: "none".into(),
            ..Anatomy::default()
        };
        anatomy.add(
            0,
            "header",
            0..self.header_end,
            if self.is_text {
                "CLOB entries"
            } else {
                "BLOB entries"
            },
        );
        for (id, record) in self.records.iter().enumerate() {
            anatomy.add(
                0,
                format!("record {id}"),
                record.clone(),
                "mark, id, length and data",
            );
        }
        let index = self.records.last().map_or(self.header_end, |last| last.end);
        anatomy.add(
            0,
            "index",
            index..disk::size(&self.path)?,
            format!(
                "the lengths of {}",
                words::count(self.records.len(), "record")
            ),
        );
        Ok(anatomy)
    }
}
