//! Sorts more records than fit in memory, as MapReduce does: sorted runs spill to a scratch file,
//! and are merged.
//!
//! ```text
//! record   Text key, Text value (each a vint length, then its bytes)
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use crate::format::hadoop::{read_vint, take_text, write_text};

pub const RUN_BYTES: usize = 32 << 20;
const BUFFER_BYTES: usize = 64 << 10;

pub struct Sorter {
    scratch: File,
    /// Where each run is in the scratch file.
    runs: Vec<Range<u64>>,
    run_bytes: usize,
    held: Vec<u8>,
    /// Each held record, after the first bytes of its key, which settle most comparisons.
    records: Vec<(u64, Range<u32>)>,
}

impl Sorter {
    pub fn new(scratch: &Path, run_bytes: usize) -> Result<Self> {
        let scratch = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(scratch)?;
        Ok(Self {
            scratch,
            runs: Vec::new(),
            run_bytes,
            held: Vec::new(),
            records: Vec::new(),
        })
    }

    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        let start = u32::try_from(self.held.len())?;
        write_text(key, &mut self.held);
        write_text(value, &mut self.held);
        let prefix = u64::from_be_bytes(std::array::from_fn(|index| {
            key.get(index).copied().unwrap_or(0)
        }));
        self.records
            .push((prefix, start..self.held.len().try_into()?));
        if self.held.len() + size_of_val(&self.records[..]) >= self.run_bytes {
            self.spill()
        } else {
            Ok(())
        }
    }

    fn spill(&mut self) -> Result<()> {
        let bytes = |record: &Range<u32>| &self.held[record.start as usize..record.end as usize];
        let key = |record: &Range<u32>| take_text(&mut bytes(record)).unwrap_or_default();
        self.records
            .sort_by(|a, b| a.0.cmp(&b.0).then_with(|| key(&a.1).cmp(key(&b.1))));
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, &self.scratch);
        self.records
            .drain(..)
            .try_for_each(|(_, record)| out.write_all(bytes(&record)))?;
        out.flush()?;
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.held.len() as u64);
        self.held.clear();
        Ok(())
    }

    /// Visits each key and value in the order of the keys' bytes. Equal keys keep the order in
    /// which they came.
    pub fn finish(mut self, mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        self.spill()?;
        drop((self.held, self.records));
        let open = |left| {
            BufReader::with_capacity(
                BUFFER_BYTES,
                Run {
                    file: &self.scratch,
                    left,
                },
            )
        };
        let mut runs: Vec<_> = self.runs.into_iter().map(open).collect();
        let mut next_keys = BinaryHeap::new();
        let mut value = Vec::new();
        for (number, run) in runs.iter_mut().enumerate() {
            let mut key = Vec::new();
            if read_part(run, &mut key)? {
                next_keys.push(Reverse((key, number)));
            }
        }
        while let Some(mut least) = next_keys.peek_mut() {
            let (key, number) = &mut least.0;
            read_part(&mut runs[*number], &mut value)?;
            visit(key, &value)?;
            if !read_part(&mut runs[*number], key)? {
                PeekMut::pop(least);
            }
        }
        Ok(())
    }
}

/// Reads a key or a value, and says whether there was one.
fn read_part(run: &mut BufReader<Run>, part: &mut Vec<u8>) -> Result<bool> {
    if run.fill_buf()?.is_empty() {
        return Ok(false);
    }
    let length = read_vint(run)?;
    part.resize(length.try_into()?, 0);
    run.read_exact(part)?;
    Ok(true)
}

/// All runs share one open file, however many they are.
struct Run<'a> {
    file: &'a File,
    left: Range<u64>,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.left.start))?;
        let length = self
            .file
            .take(self.left.end - self.left.start)
            .read(buffer)?;
        self.left.start += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_out_as_a_stable_sort_in_memory_gives_them() {
        let folder = tempfile::tempdir().unwrap();
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut sorter =
                Sorter::new(&folder.path().join("runs"), random.usize(1..20_000)).unwrap();
            let mut records = Vec::new();
            let mut sorted = Vec::new();
            for number in 0..random.u32(..2_000) {
                let key: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..2)).collect();
                let value = number.to_be_bytes().repeat(random.usize(..50));
                sorter.push(&key, &value).unwrap();
                records.push((key, value));
            }
            let keep = |key: &[u8], value: &[u8]| {
                sorted.push((key.to_vec(), value.to_vec()));
                Ok(())
            };
            sorter.finish(keep).unwrap();
            records.sort_by(|a, b| a.0.cmp(&b.0));
            assert!(sorted == records, "seed {seed}");
        }
    }
}
