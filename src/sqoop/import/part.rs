//! The part files that mappers write, and the LobFiles beside them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, RecordBatch};

use crate::value::Builder;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Kind;
use crate::value::View;
use crate::value::replace_columns;
use crate::value::schema_of;
use crate::format::avro::AvroForm;
use crate::format::avro::avro_name;
use crate::format::lob::LobWriter;
use crate::format::lob::Reference;
use crate::format::text::Dialect;
use crate::format::text::TextOptions;
use crate::format;
use crate::format::Codec;
use crate::format::Format;
use crate::format::Layout;
use crate::format::WriteOptions;
use crate::format::Writer;
use crate::home::Change;
use crate::home::Workbench;
use crate::home::Place;
use crate::base::policy::Policy;
use crate::sqoop::args::Args;
use crate::sqoop::delimiters;
use crate::sql::warehouse::hive_dialect;
use crate::base::disk;
use crate::base::parallel;

const DEFAULT_LOB_LIMIT: u64 = 16 << 20;
const FORMATS: [(&str, Format); 4] = [
    ("as-textfile", Format::Text),
    ("as-avrodatafile", Format::Avro),
    ("as-parquetfile", Format::Parquet),
    ("as-sequencefile", Format::SequenceFile),
];

/// Where part files go, and in what form.
#[derive(Clone)]
pub struct Output {
    pub folder: PathBuf,
    pub columns: Vec<Column>,
    pub options: WriteOptions,
    lob_limit: u64,
}

impl Output {
    pub fn new(
        workbench: &Workbench,
        args: &Args,
        columns: Vec<Column>,
        policy: Policy,
        folder: PathBuf,
    ) -> Result<Self> {
        let chosen: Vec<_> = FORMATS.into_iter().filter(|(flag, _)| args.has(flag)).collect();
        ensure!(
            chosen.len() < 2,
            "--{} and --{} cannot be used together. Leave one out",
            chosen[0].0,
            chosen[1].0
        );
        let format = chosen.first().map_or(Format::Text, |(_, format)| *format);
        let codec = match args.get("compression-codec") {
            Some(name) => Some(name.parse()?),
            None => (args.has("compress") && format != Format::Parquet).then_some(Codec::Gzip),
        };
        let dialect = delimiters::output(
            args,
            if args.has("hive-import") { hive_dialect() } else { Dialect::default() },
&workbench.log,
        )?;
        let (table, has_logical_decimals) =
            (args.get("table"), args.is_set("sqoop.avro.logical_types.decimal.enable"));
        let mut options = WriteOptions {
            format,
            codec,
            marker: workbench.clock.marker(),
            text: TextOptions { dialect, has_header: false, policy },
            avro: AvroForm::Sqoop {
                table: table.map(String::from),
                columns: columns.clone(),
                has_logical_decimals,
            },
            ..WriteOptions::default()
        };
        options.sequence.sqoop_class = Some(avro_name(table.unwrap_or("QueryResult")));
        disk::create_folder(&folder)?;
        Ok(Self {
            folder,
            columns,
            options,
            lob_limit: args.number("inline-lob-limit")?.unwrap_or(DEFAULT_LOB_LIMIT),
        })
    }

    /// `task` is `m` for a mapper and `r` for a reducer.
    pub fn path(&self, task: char, number: usize) -> PathBuf {
        self.folder.join(format!("part-{task}-{number:05}{}", self.options.suffix()))
    }

    pub fn part(&self, task: char, number: usize) -> Result<Part<'_>> {
        // Mappers write side by side, but a merge's one reducer has the cores to itself.
        let spare_threads = if task == 'r' { parallel::stream_threads() - 1 } else { 0 };
        let options = WriteOptions { spare_threads, ..self.options.clone() };
        let writer = format::create(&self.path(task, number), &schema_of(&self.columns), &options)?;
        Ok(Part { output: self, writer, task: format!("{task}_{number:06}"), lobs: [None, None] })
    }

    pub fn mark_success(&self) -> Result<()> {
        Ok(std::fs::write(self.folder.join("_SUCCESS"), "")?)
    }

    pub fn layout(&self) -> Layout {
        Layout { columns: self.columns.clone(), dialect: self.options.text.dialect.clone() }
    }

    /// For files that hold no schema, what the metastore must remember once they are at `target`.
    pub fn record_layout(&self, target: &Place) -> Result<Vec<Change>> {
        let has_schema = matches!(self.options.format, Format::Avro | Format::Parquet);
        if has_schema {
            Ok(Vec::new())
        } else {
            self.layout().record(&disk::data_files(&self.folder)?, &target.path)
        }
    }
}

pub struct Part<'a> {
    output: &'a Output,
    writer: Box<dyn Writer>,
    task: String,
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

    fn externalise(&mut self, kind: Kind, array: &ArrayRef) -> Result<ArrayRef> {
        let (view, mut builder, slot) =
            (View::new(kind, array), Builder::new(kind), usize::from(kind == Kind::Text));
        for cell in (0..array.len()).map(|row| view.get(row)) {
            let (bytes, length) = match cell {
                Cell::Text(text) => (text.as_bytes(), text.encode_utf16().count() as u64),
                Cell::Bytes(bytes) => (bytes, bytes.len() as u64),
                _ => (&[][..], 0),
            };
            // A small value that looks like a reference would be taken for one, so it goes outside too.
            if length <= self.output.lob_limit && Reference::parse(bytes).is_none() {
                builder.push(cell)?;
                continue;
            }
            let file = format!("_lob/large_obj_task_local0_0001_{}{slot}.lob", self.task);
            let lob = match &mut self.lobs[slot] {
                Some(lob) => lob,
                none => none.insert(LobWriter::create(
                    &self.output.folder.join(&file),
                    kind == Kind::Text,
                    self.output.options.marker,
                )?),
            };
            builder.push_bytes(
                Reference { offset: lob.append(bytes, length)?, file, length }.to_string().as_bytes(),
            )?;
        }
        builder.finish()
    }

    pub fn finish(self) -> Result<()> {
        self.lobs.into_iter().flatten().try_for_each(LobWriter::finish)?;
        self.writer.finish()
    }
}
