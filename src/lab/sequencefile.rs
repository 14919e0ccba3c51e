//! Lab 14: SequenceFile's three modes, its sync markers, its cure for small files, and its two
//! rivals.

use std::path::PathBuf;

use anyhow::Result;
use arrow::array::RecordBatch;
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::data;
use super::measure::times;
use super::small_files::Rolls;
use crate::base::{disk, words};
use crate::db::sample;
use crate::format::sequencefile::PairReader;
use crate::format::text::Dialect;
use crate::format::{self, Codec, Format, Layout, ReadOptions, Scan, WriteOptions};
use crate::hdfs::cluster::NAMENODE_BYTES;
use crate::report::Chart;
use crate::row;
use crate::value::Column;

#[derive(clap::Args)]
pub struct Options {
    /// Realistic sales rows to store
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=200_000))]
    rows: u32,
    /// snappy, gzip, deflate, bzip2 or zstd
    #[arg(long, default_value = "snappy")]
    codec: Codec,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let rows = data::realistic(&sample::sales(&bench.workbench.course)?, self.rows as usize)?;
        modes_table(bench, &rows, self.codec)?;
        read_from_the_middle(bench, "none.seq")?;
        pack_small_files(bench)?;
        formats_table(bench, &rows)
    }
}

fn modes_table(bench: &mut Bench, rows: &RecordBatch, codec: Codec) -> Result<()> {
    const MODES: [&str; 3] = ["none", "record", "block"];
    let dir = bench.dir.clone();
    let codec = codec.name();
    format::write_file(
        &bench.path("sales.csv"),
        rows,
        &bench.write_options(Format::Text),
    )?;
    let mut convert = |mode: &str, flags: &str| {
        bench
            .show()
            .convert(&format!("{dir}/sales.csv {dir}/{mode}.seq {flags}"))?;
        bench.size(&format!("{mode}.seq"))
    };
    let plain = convert("none", "")?;
    let by_record = convert("record", &format!("--codec {codec} --compression record"))?;
    let by_block = convert("block", &format!("--codec {codec} --compression block"))?;

    let sizes = [plain, by_record, by_block];
    bench.table(
        "sequencefile-modes",
        format!(
            "{} as JSON values, with {codec}",
            words::count(rows.num_rows(), "row")
        ),
        &["compression", "plain bytes", "bytes", "ratio"],
        MODES
            .into_iter()
            .zip(sizes)
            .map(|(mode, size)| row![mode, plain, size, times(plain, size)]),
    );
    bench.chart(
        Chart::bars(
            "sequencefile-modes",
            "SequenceFile's three modes",
            "bytes",
            MODES,
        )
        .with("bytes", sizes),
    );
    bench.figure("sequencefile.bytes", sizes);
    Ok(())
}

/// A sync marker lets a reader start at any byte, as a second mapper would.
fn read_from_the_middle(bench: &mut Bench, file: &str) -> Result<()> {
    let middle = bench.size(file)? / 2;
    let mut reader = PairReader::open_after(&bench.path(file), middle)?;
    let marker_at = reader.position();
    let mut keys = Vec::new();
    while let Some((key, _)) = reader.next_pair()? {
        keys.push(i64::from_be_bytes(key.try_into()?));
    }
    bench.figure("sequencefile.sync.records_after", keys.len());
    bench.fact(
        "sync",
        json!({"from": middle, "found": marker_at, "first_key": keys.first()}),
    );
    Ok(())
}

fn pack_small_files(bench: &mut Bench) -> Result<()> {
    let dir = bench.dir.clone();
    bench.write(
        "access.log",
        data::log_lines(&bench.workbench.course)?.concat(),
    )?;
    Rolls::FLUME_DEFAULTS.land(bench, "small", json!({}), "--until-idle")?;
    let files = bench
        .show()
        .convert(&format!("{dir}/out/small {dir}/packed.seq --pack"))?;
    bench.start_afresh("unpacked")?;
    bench
        .show()
        .convert(&format!("{dir}/packed.seq {dir}/unpacked --unpack"))?;
    let is_unchanged = |file: &PathBuf| {
        std::fs::read(file).ok()
            == std::fs::read(bench.path("unpacked").join(disk::name(file))).ok()
    };
    let unchanged = disk::data_files(&bench.path("out/small"))?
        .into_iter()
        .filter(is_unchanged)
        .count();
    bench.figure("sequencefile.packed.files", files);
    bench.figure("sequencefile.packed.unchanged", unchanged);
    bench.fact("namenode", [files * NAMENODE_BYTES, NAMENODE_BYTES]);
    Ok(())
}

/// The same rows in one format.
struct Rival {
    format: Format,
    stores: &'static str,
    has_schema: bool,
    file_bytes: u64,
    one_column_bytes: u64,
    one_row_file_bytes: u64,
}

impl Rival {
    fn measure(
        bench: &Bench,
        rows: &RecordBatch,
        format: Format,
        file: &str,
        stores: &'static str,
    ) -> Result<Self> {
        let mut options = WriteOptions {
            codec: Some(Codec::Snappy),
            ..bench.write_options(format)
        };
        options.sequence.sqoop_class = Some("Sale".into());
        let file_bytes = format::write_file(&bench.path(file), rows, &options)?;
        let one_row_file_bytes = format::write_file(
            &bench.path(&format!("one/{file}")),
            &rows.slice(0, 1),
            &options,
        )?;
        let has_schema = bench
            .open(file, ReadOptions::default())?
            .schema
            .fields()
            .len()
            == rows.num_columns();

        // A SequenceFile cannot be read as rows unless the reader is told its columns.
        let layout = Layout {
            columns: Column::all_of(rows.schema_ref()),
            dialect: Dialect::default(),
        };
        let scan = Scan {
            columns: Some(vec!["revenue".into()]),
            ..Scan::default()
        };
        for batch in bench
            .open(file, ReadOptions::laid_out(layout, &bench.workbench.log))?
            .read(&scan)?
        {
            batch?;
        }
        Ok(Self {
            format,
            stores,
            has_schema,
            file_bytes,
            one_column_bytes: scan.meter.total_bytes(),
            one_row_file_bytes,
        })
    }

    fn line(&self) -> Vec<String> {
        let format = self.format.to_string();
        row![
            format,
            self.stores,
            self.has_schema,
            self.file_bytes,
            self.one_column_bytes,
            self.one_row_file_bytes
        ]
    }
}

fn formats_table(bench: &mut Bench, rows: &RecordBatch) -> Result<()> {
    let rivals = [
        Rival::measure(bench, rows, Format::SequenceFile, "compare.seq", "pairs")?,
        Rival::measure(bench, rows, Format::Avro, "compare.avro", "rows")?,
        Rival::measure(bench, rows, Format::Parquet, "compare.parquet", "columns")?,
    ];
    bench.table(
        "formats-compared",
        "The ten-mark table: the same rows in each format's binary form, with Snappy",
        &[
            "format",
            "stores",
            "schema in the file",
            "bytes",
            "read for one column",
            "a file of one row",
        ],
        rivals.iter().map(Rival::line),
    );
    bench.figure(
        "sequencefile.compared.one_column_bytes",
        rivals.map(|rival| rival.one_column_bytes),
    );
    Ok(())
}
