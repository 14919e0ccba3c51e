//! The part files that mappers write, and the LobFiles beside them.

use std::path::PathBuf;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch};

use crate::base::{disk, parallel};
use crate::format::lob::{LobWriter, Reference};
use crate::format::{self, Format, Layout, WriteOptions, Writer};
use crate::home::{Change, Place};
use crate::value::{Builder, Cell, Column, Kind, View, replace_columns, schema_of};

const DEFAULT_LOB_LIMIT: u64 = 16 << 20;

/// Who writes a part file. MapReduce puts that in the file's name.
#[derive(Clone, Copy)]
pub enum Task {
    Mapper(usize),
    /// A merge has one reducer.
    Reducer,
}

impl Task {
    fn letter_and_number(self) -> (char, usize) {
        match self {
            Self::Mapper(number) => ('m', number),
            Self::Reducer => ('r', 0),
        }
    }
}

/// Where part files go, and in what form.
#[derive(Clone)]
pub struct Output {
    pub folder: PathBuf,
    pub columns: Vec<Column>,
    pub options: WriteOptions,
    /// A BLOB or CLOB that is longer goes to a LobFile.
    pub lob_limit: Option<u64>,
}

impl Output {
    pub fn new(folder: PathBuf, columns: Vec<Column>, options: WriteOptions) -> Result<Self> {
        disk::create_folder(&folder)?;
        Ok(Self {
            folder,
            columns,
            options,
            lob_limit: None,
        })
    }

    pub fn path(&self, task: Task) -> PathBuf {
        let (letter, number) = task.letter_and_number();
        self.folder.join(format!(
            "part-{letter}-{number:05}{}",
            self.options.suffix()
        ))
    }

    pub fn part(&self, task: Task) -> Result<Part<'_>> {
        // Mappers write side by side, but a merge's one reducer has the cores to itself.
        let spare_threads = match task {
            Task::Mapper(_) => 0,
            Task::Reducer => parallel::stream_threads() - 1,
        };
        let options = WriteOptions {
            spare_threads,
            ..self.options.clone()
        };
        let writer = format::create(&self.path(task), &schema_of(&self.columns), &options)?;
        Ok(Part {
            output: self,
            writer,
            task,
            lobs: [None, None],
        })
    }

    pub fn mark_success(&self) -> Result<()> {
        Ok(std::fs::write(self.folder.join("_SUCCESS"), "")?)
    }

    pub fn layout(&self) -> Layout {
        Layout {
            columns: self.columns.clone(),
            dialect: self.options.text.dialect.clone(),
        }
    }

    /// For files that hold no schema, what the metastore must remember once they are at `target`.
    pub fn record_layout(&self, target: &Place) -> Result<Vec<Change>> {
        let has_schema = matches!(self.options.format, Format::Avro | Format::Parquet);
        if has_schema {
            Ok(Vec::new())
        } else {
            self.layout()
                .record(&disk::data_files(&self.folder)?, &target.path)
        }
    }
}

pub struct Part<'a> {
    output: &'a Output,
    writer: Box<dyn Writer>,
    task: Task,
    /// One for BLOBs and one for CLOBs.
    lobs: [Option<LobWriter>; 2],
}

impl Part<'_> {
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = &self.output.columns;
        let batch = replace_columns(batch, batch.schema(), |index, array| {
            if columns[index].is_large_object() {
                self.externalise(columns[index].kind, array)
            } else {
                Ok(array.clone())
            }
        })?;
        self.writer.write(&batch)
    }

    /// Moves each large value to a LobFile, and leaves a reference in its place.
    fn externalise(&mut self, kind: Kind, array: &ArrayRef) -> Result<ArrayRef> {
        let view = View::new(kind, array);
        let mut builder = Builder::new(kind);
        let slot = usize::from(kind == Kind::Text);
        let limit = self.output.lob_limit.unwrap_or(DEFAULT_LOB_LIMIT);
        let (letter, number) = self.task.letter_and_number();
        for cell in (0..array.len()).map(|row| view.get(row)) {
            let (bytes, length) = match cell {
                Cell::Text(text) => (text.as_bytes(), text.encode_utf16().count() as u64),
                Cell::Bytes(bytes) => (bytes, bytes.len() as u64),
                _ => (&[][..], 0),
            };
            // A small value that looks like a reference would be taken for one, so it goes outside
            // too.
            if length <= limit && Reference::parse(bytes).is_none() {
                builder.push(cell)?;
                continue;
            }
            let file = format!("_lob/large_obj_task_local0_0001_{letter}_{number:06}{slot}.lob");
            let lob = match &mut self.lobs[slot] {
                Some(lob) => lob,
                none => none.insert(LobWriter::create(
                    &self.output.folder.join(&file),
                    kind == Kind::Text,
                    self.output.options.marker,
                )?),
            };
            let offset = lob.append(bytes, length)?;
            builder.push_bytes(
                Reference {
                    offset,
                    file,
                    length,
                }
                .to_string()
                .as_bytes(),
            )?;
        }
        builder.finish()
    }

    pub fn finish(self) -> Result<()> {
        self.lobs
            .into_iter()
            .flatten()
            .try_for_each(LobWriter::finish)?;
        self.writer.finish()
    }
}
