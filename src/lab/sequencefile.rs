//! Lab 14: SequenceFile's three modes, its sync markers, its cure for small files, and its two rivals.

use anyhow::Result;
use serde_json::json;

use super::measure::times;
use super::{Bench, Experiment, data, small_files};
use crate::value::Column;
use crate::db::sample;
use crate::format::sequencefile::PairReader;
use crate::format::text::Dialect;
use crate::format;
use crate::format::Codec;
use crate::format::Format;
use crate::format::Layout;
use crate::format::ReadOptions;
use crate::format::Scan;
use crate::format::WriteOptions;
use crate::hdfs::cluster::NAMENODE_BYTES;
use crate::report::Chart;
use crate::base::disk;
use crate::row;
use crate::base::words;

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
        let (rows, dir, codec) =
            (data::realistic(&sample::sales(&bench.workbench.course)?, self.rows as usize)?, bench.dir.clone(), self.codec.name());
        format::write_file(&bench.path("sales.csv"), &rows, &bench.write_options(Format::Text))?;
        let (modes, mut sizes) = (["none", "record", "block"], Vec::new());
        for mode in modes {
            let flags =
                if mode == "none" { String::new() } else { format!("--codec {codec} --compression {mode}") };
            bench.show().convert(&format!("{dir}/sales.csv {dir}/{mode}.seq {flags}"))?;
            sizes.push(bench.size(&format!("{mode}.seq"))?);
        }
        let lines =
            modes.iter().zip(&sizes).map(|(mode, size)| row![mode, sizes[0], size, times(sizes[0], *size)]);
        bench.table(
            "sequencefile-modes",
            format!("{} as JSON values, with {codec}", words::count(self.rows, "row")),
            &["compression", "plain bytes", "bytes", "ratio"],
            lines,
        );
        bench.chart(
            Chart::bars("sequencefile-modes", "SequenceFile's three modes", "bytes", modes)
                .with("bytes", sizes.clone()),
        );
        bench.figure("sequencefile.bytes", &sizes);

        let (mut second_half, mut records, mut first_key) =
            (PairReader::open_after(&bench.path("none.seq"), sizes[0] / 2)?, 0, None);
        let resumed_at = second_half.position();
        while let Some((key, _)) = second_half.next()? {
            (records, first_key) = (records + 1, first_key.or(key.try_into().ok().map(i64::from_be_bytes)));
        }
        bench.figure("sequencefile.sync.records_after", records);
        bench.fact("sync", json!({"from": sizes[0] / 2, "found": resumed_at, "first_key": first_key}));
        pack(bench)?;

        let (mut lines, mut read) = (Vec::new(), Vec::new());
        let layout = Layout { columns: Column::all_of(rows.schema_ref()), dialect: Dialect::default() };
        for (format, name, stores) in [
            (Format::SequenceFile, "compare.seq", "pairs"),
            (Format::Avro, "compare.avro", "rows"),
            (Format::Parquet, "compare.parquet", "columns"),
        ] {
            let mut options = WriteOptions { codec: Some(Codec::Snappy), ..bench.write_options(format) };
            options.sequence.sqoop_class = Some("Sale".into());
            let size = format::write_file(&bench.path(name), &rows, &options)?;
            let describes_itself =
                bench.open(name, ReadOptions::default())?.schema.fields().len() == rows.num_columns();
            let scan = Scan { columns: Some(vec!["revenue".into()]), ..Scan::default() };
            bench
                .open(name, ReadOptions::laid_out(layout.clone(), &bench.workbench.log))?
                .read(&scan)?
                .try_for_each(|batch| batch.map(drop))?;
            read.push(scan.meter.data_bytes.get() + scan.meter.footer_bytes.get());
            lines.push(row![
                format.to_string(),
                stores,
                describes_itself,
                size,
                read.last(),
                format::write_file(&bench.path(&format!("one/{name}")), &rows.slice(0, 1), &options)?
            ]);
        }
        let headers =
            ["format", "stores", "schema in the file", "bytes", "read for one column", "a file of one row"];
        bench.table(
            "formats-compared",
            "The ten-mark table: the same rows in each format's binary form, with Snappy",
            &headers,
            lines,
        );
        bench.figure("sequencefile.compared.one_column_bytes", read);
        Ok(())
    }
}

fn pack(bench: &mut Bench) -> Result<()> {
    let dir = bench.dir.clone();
    bench.write("access.log", data::log_lines(&bench.workbench.course)?.concat())?;
    small_files::Options::FLUME_DEFAULTS.land(bench, "small", json!({}), "--until-idle")?;
    let files = bench.show().convert(&format!("{dir}/out/small {dir}/packed.seq --pack"))?;
    bench.show().hdfs(&format!("-rm -r -f {dir}/unpacked"))?;
    bench.show().convert(&format!("{dir}/packed.seq {dir}/unpacked --unpack"))?;
    let is_unchanged = |file: &std::path::PathBuf| {
        std::fs::read(file).ok() == std::fs::read(bench.path("unpacked").join(disk::name(file))).ok()
    };
    let unchanged = disk::data_files(&bench.path("out/small"))?.into_iter().filter(is_unchanged).count();
    bench.figure("sequencefile.packed.files", files);
    bench.figure("sequencefile.packed.unchanged", unchanged);
    bench.fact("namenode", [files * NAMENODE_BYTES, NAMENODE_BYTES]);
    Ok(())
}
