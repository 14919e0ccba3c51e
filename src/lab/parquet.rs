//! Lab 12: what a Parquet reader can skip, counted as it reads.

use anyhow::Result;
use arrow::array::RecordBatch;

use super::measure::{cell_text, check_specimen, number, own_rows, percent};
use super::{Bench, Experiment, data};
use crate::value;
use crate::value::names;
use crate::db::Engine;
use crate::db::sample;
use crate::format::avro::AvroForm;
use crate::format::parquet::ParquetFile;
use crate::format::text::CsvOptions;
use crate::format;
use crate::format::Format;
use crate::format::Meter;
use crate::format::WriteOptions;
use crate::report::Chart;
use crate::row;
use crate::base::words;

const GROUPS: usize = 12;

#[derive(clap::Args)]
pub struct Options {
    /// The columns to select [default: revenue, or the first of --file]
    #[arg(long, value_delimiter = ',')]
    columns: Vec<String>,
    /// The bound in WHERE revenue > ...
    #[arg(long, default_value_t = 5000, value_name = "REVENUE", conflicts_with = "file")]
    above: u32,
    /// A data file of your own, in place of the unit's rows
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    csv: CsvOptions,
}

fn total(read: &Meter) -> u64 {
    read.data_bytes.get() + read.footer_bytes.get()
}

fn write(bench: &Bench, name: &str, rows: &RecordBatch, group_rows: Option<usize>) -> Result<u64> {
    let mut options =
        bench.write_options(if name.ends_with(".avro") { Format::Avro } else { Format::Parquet });
    options.parquet.row_group_rows = group_rows.map(|rows| rows as u32);
    format::write_file(&bench.path(name), rows, &options)
}

impl Options {
    /// The chosen columns, and a query that reads them and gives one row.
    fn selection(&self, rows: &RecordBatch, default: &str) -> Result<(String, String)> {
        let (all, wanted) = (
            names(rows.schema_ref()),
            if self.columns.is_empty() { vec![default.to_string()] } else { self.columns.clone() },
        );
        let chosen = wanted
            .iter()
            .map(|name| Ok(all[value::find(&all, name, "--columns")?]))
            .collect::<Result<Vec<_>>>()?;
        let spelt =
            |name: &&str| if self.file.is_some() { Engine::Sqlite.quote(name) } else { name.to_string() };
        Ok((
            chosen.join(", "),
            format!(
                "SELECT {} FROM t",
                words::join(chosen.iter().map(|name| format!("MAX({})", spelt(name))), ", ")
            ),
        ))
    }

    fn measure_own(&self, bench: &mut Bench, file: &str) -> Result<()> {
        let rows = own_rows(bench, file, self.csv.clone())?;
        let (all, (chosen, query)) =
            (names(rows.schema_ref()), self.selection(&rows, rows.schema_ref().field(0).name())?);
        let (size, avro) =
            (write(bench, "own.parquet", &rows, None)?, write(bench, "own.avro", &rows, None)?);
        let (bytes, read) = (
            ParquetFile::open(&bench.path("own.parquet"))?.column_bytes(),
            bench.show().sql(&query, &[("t", "own.parquet")], "--stats")?.1,
        );
        let lines = all.iter().zip(&bytes).map(|(name, bytes)| {
            row![words::one_line(name, 40), bytes, format!("{:.1}%", percent(*bytes, size))]
        });
        bench.table("parquet-own", "Your columns as Parquet", &["column", "bytes", "of the file"], lines);
        bench.chart(
            Chart::bars("bytes-per-column", "Bytes in each column", "bytes", &all).with("bytes", bytes),
        );
        bench.figure("parquet.own.file_bytes", size);
        bench.figure("parquet.own.read_bytes", total(&read));
        bench.figure("parquet.own.avro_bytes", avro);
        bench.fact("chosen", chosen);
        Ok(())
    }

    fn pushdown(&self, bench: &mut Bench, large: &RecordBatch) -> Result<()> {
        let query = format!("SELECT COUNT(*) FROM t WHERE revenue > {}", self.above);
        let sorted = data::by_revenue(large)?;
        let mut order: Vec<_> = (0..large.num_rows()).collect();
        fastrand::Rng::with_seed(12).shuffle(&mut order);
        for (name, rows) in [("sorted.parquet", sorted), ("shuffled.parquet", data::pick(large, order)?)] {
            write(bench, name, &rows, Some(large.num_rows().div_ceil(GROUPS)))?;
        }
        let (mut lines, mut skipped) = (Vec::new(), Vec::new());
        for (label, file) in [
            ("nine rows, the unit's", "sales-9.parquet"),
            ("realistic, sorted by revenue", "sorted.parquet"),
            ("realistic, shuffled", "shuffled.parquet"),
        ] {
            let (found, read) =
                bench.show_if(file != "shuffled.parquet").sql(&query, &[("t", file)], "--stats")?;
            skipped.push((read.groups_skipped.get(), read.data_bytes.get()));
            lines.push(row![
                label,
                read.groups_read.get() + read.groups_skipped.get(),
                read.groups_skipped.get(),
                read.data_bytes.get(),
                number(&found.concat().concat())
            ]);
        }
        bench.table(
            "parquet-pushdown",
            format!("Pushdown: WHERE revenue > {}", self.above),
            &["file", "row groups", "skipped", "data bytes read", "rows found"],
            lines,
        );
        let bounds = ParquetFile::open(&bench.path("sales-9.parquet"))?.bounds("revenue")?;
        bench.figure("parquet.revenue.min", number(&cell_text(&bounds, 0, 0)?));
        bench.figure("parquet.revenue.max", number(&cell_text(&bounds, 1, 0)?));
        bench.figure("parquet.pushdown.groups_skipped", skipped[0].0);
        bench.figure("parquet.pushdown.data_bytes", skipped[0].1);
        bench.figure("parquet.sorted.groups_skipped", skipped[1].0);
        bench.figure("parquet.shuffled.groups_skipped", skipped[2].0);
        bench.fact("above", self.above);
        bench.fact("groups", GROUPS);
        Ok(())
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        if let Some(file) = &self.file {
            return self.measure_own(bench, file);
        }
        let (sales, dir) = (sample::sales(&bench.workbench.course)?, bench.dir.clone());
        let (chosen, query) = self.selection(&sales, "revenue")?;
        check_specimen(bench, "sales-9.parquet", &sales)?;
        check_specimen(bench, "sales-9.avro", &sales)?;
        bench.supply("sales.csv")?;
        for (name, flags) in
            [("now", ""), ("statistics", "--page-statistics"), ("one-each", "--row-group-rows 1")]
        {
            bench
                .show_if(name != "statistics")
                .convert(&format!("{dir}/sales.csv {dir}/{name}.parquet {flags}"))?;
        }
        let bytes = |name: &str| ParquetFile::open(&bench.path(name)).map(|file| file.column_bytes());
        let (unit, now, with_statistics, all) = (
            bytes("sales-9.parquet")?,
            bytes("now.parquet")?,
            bytes("statistics.parquet")?,
            names(sales.schema_ref()),
        );
        let line = |name: &str, unit: u64, now: u64, with: u64| {
            row![name, unit, now, with - now, unit as i64 - with as i64]
        };
        let sum = |bytes: &[u64]| bytes.iter().sum::<u64>();
        let lines = (0..all.len().min(unit.len()))
            .map(|index| line(all[index], unit[index], now[index], with_statistics[index]));
        let headers = ["column", "the unit's writer", "written just now", "+ page statistics", "+ the rest"];
        bench.table(
            "parquet-columns",
            "Bytes in each column of the nine rows",
            &headers,
            lines.chain([line("all", sum(&unit), sum(&now), sum(&with_statistics))]),
        );
        bench.chart(
            Chart::bars("bytes-per-column", "Bytes in each column of the nine rows", "bytes", &all)
                .with("the unit's writer", unit.clone())
                .with("written just now", now.clone()),
        );

        let large = data::realistic(&sales, 9 * data::COPIES)?;
        write(bench, "large.parquet", &large, None)?;
        let as_sales = WriteOptions {
            avro: AvroForm::Given(super::avro::sale_schema(&bench.workbench.course)?),
            ..bench.write_options(Format::Avro)
        };
        let avro =
            [bench.size("sales-9.avro")?, format::write_file(&bench.path("large.avro"), &large, &as_sales)?];
        let (mut lines, mut reads) = (Vec::new(), Vec::new());
        for (index, (label, file)) in [
            ("nine rows, the unit's".to_string(), "sales-9.parquet"),
            (words::count(large.num_rows(), "realistic row"), "large.parquet"),
        ]
        .into_iter()
        .enumerate()
        {
            let read = bench.show_if(index == 0).sql(&query, &[("t", file)], "--stats")?.1;
            lines.push(row![
                label,
                read.data_bytes.get(),
                read.footer_bytes.get(),
                total(&read),
                bench.size(file)?,
                avro[index]
            ]);
            reads.push(read);
        }
        bench.table(
            "parquet-projection",
            format!("Projection: bytes read to select {chosen}"),
            &["file", "column", "footer", "in all", "file size", "Avro reads"],
            lines,
        );
        bench.figure("parquet.specimen.column_bytes", &unit);
        bench.figure("parquet.specimen.revenue_bytes", reads[0].data_bytes.get());
        bench.figure("parquet.specimen.all_column_bytes", sum(&unit));
        bench.figure("parquet.specimen.revenue_percent", percent(reads[0].data_bytes.get(), sum(&unit)));
        bench.figure("parquet.specimen.revenue_with_footer_bytes", total(&reads[0]));
        bench.figure("parquet.written.all_column_bytes", sum(&now));
        bench.figure("parquet.written.file_bytes", bench.size("now.parquet")?);
        bench.figure("parquet.one_record_groups.file_bytes", bench.size("one-each.parquet")?);
        bench.figure("parquet.large.read_bytes", total(&reads[1]));
        bench.figure("parquet.large.avro_bytes", avro[1]);
        bench.fact("chosen", chosen);
        bench.fact("small_avro_bytes", avro[0]);
        self.pushdown(bench, &large)
    }
}
