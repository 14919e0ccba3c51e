//! Counts what a read really takes from the disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

#[derive(Default)]
pub struct Count(AtomicU64);

impl Count {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Counts {
    pub data_bytes: Count,
    pub footer_bytes: Count,
    pub files_read: Count,
    pub files_skipped: Count,
    pub groups_read: Count,
    pub groups_skipped: Count,
}

impl Counts {
    pub fn total_bytes(&self) -> u64 {
        self.data_bytes.get() + self.footer_bytes.get()
    }
}

pub type Meter = Arc<Counts>;

/// A buffered file that counts the bytes its reader consumes, not those that the buffer fetches
/// ahead.
pub struct Metered {
    file: BufReader<File>,
    meter: Meter,
    start: u64,
    pub position: u64,
}

impl Metered {
    pub fn open(path: &Path, meter: &Meter) -> io::Result<Self> {
        Self::open_at(path, 0, meter)
    }

    pub fn open_at(path: &Path, start: u64, meter: &Meter) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        Ok(Self {
            file: BufReader::new(file),
            meter: meter.clone(),
            start,
            position: start,
        })
    }

    pub fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.file.fill_buf()?.is_empty())
    }
}

impl Read for Metered {
    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        self.meter.data_bytes.add(self.position - self.start);
    }
}

/// Random access for the Parquet and ORC readers, counted in the same way.
#[derive(Clone)]
pub struct Chunks {
    pub path: Arc<Path>,
    pub length: u64,
    pub meter: Meter,
}

impl Chunks {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            path: path.into(),
            length: crate::base::disk::size(path)?,
            meter: Meter::default(),
        })
    }

    pub fn counting_into(&self, meter: &Meter) -> Self {
        Self {
            meter: meter.clone(),
            ..self.clone()
        }
    }

    pub fn reader_at(&self, start: u64) -> io::Result<Metered> {
        Metered::open_at(&self.path, start, &self.meter)
    }

    pub fn bytes_at(&self, start: u64, length: u64) -> io::Result<Bytes> {
        let read = |input: &mut Metered| {
            super::hadoop::read_bytes(input, length as i64, "a part of the file")
        };
        Ok(read(&mut self.reader_at(start)?)
            .map_err(io::Error::other)?
            .into())
    }
}
