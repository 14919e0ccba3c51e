//! Lab 13: one format, five tables, and ratios from a fifth to three hundred.

use std::collections::HashSet;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::row::{RowConverter, SortField};

use super::measure::{check_specimen, distinct_values, own_rows, ratio, times};
use super::{Bench, Experiment, avro, data};
use crate::value::names;
use crate::db::sample;
use crate::format::avro::AvroForm;
use crate::format::text::CsvOptions;
use crate::format;
use crate::format::Codec;
use crate::format::Format;
use crate::format::WriteOptions;
use crate::report::Chart;
use crate::row;
use crate::base::parallel;
use crate::base::words;

const FAIR_CODECS: [Codec; 2] = [Codec::Snappy, Codec::Zstd];

#[derive(clap::Args)]
pub struct Options {
    /// Copies of the nine rows in the large tables
    #[arg(long, default_value_t = data::COPIES as u32, conflicts_with = "file", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    copies: u32,
    /// A data file of your own, in place of the unit's rows
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    csv: CsvOptions,
}

/// Bytes as CSV, Avro and Parquet.
type Sizes = [u64; 3];

/// With no codec, Parquet alone is compressed, as in the unit. Dictionaries are on, as in its writer.
fn write_all(
    bench: &Bench,
    jobs: &[(&str, &RecordBatch, Option<Codec>)],
    form: &AvroForm,
) -> Result<Vec<Sizes>> {
    let mut files = Vec::new();
    for (name, rows, codec) in jobs {
        for (format, extension) in
            [(Format::Text, "csv"), (Format::Avro, "avro"), (Format::Parquet, "parquet")]
        {
            let mut options =
                WriteOptions { codec: *codec, avro: form.clone(), ..bench.write_options(format) };
            options.parquet.dictionary = true;
            let (stem, suffix) = (
                codec.map_or(name.to_string(), |codec| format!("{name}-{}", codec.name())),
                if format == Format::Text { options.suffix() } else { "" },
            );
            files.push((bench.path(&format!("{stem}.{extension}{suffix}")), *rows, options));
        }
    }
    Ok(parallel::map_parallel(files, |(path, rows, options)| format::write_file(&path, rows, &options))?
        .as_chunks()
        .0
        .to_vec())
}

fn fair_table(bench: &mut Bench, jobs: &[(&str, &RecordBatch, Option<Codec>)], sizes: &[Sizes]) {
    let line = |((name, _, codec), [csv, avro, parquet]): (&(&str, _, Option<Codec>), &Sizes)| {
        row![name, codec.map(Codec::name), csv, avro, parquet, times(*csv, *parquet)]
    };
    bench.table(
        "compression-fair",
        "The fair fight: the same codec on every side",
        &["rows", "codec", "CSV", "Avro", "Parquet", "CSV / Parquet"],
        jobs.iter().zip(sizes).map(line),
    );
}

fn chart(bench: &mut Bench, names: &[&str], sizes: &[Sizes]) {
    let chart = Chart::bars("compression", "The same rows in three formats", "bytes", names).logarithmic();
    bench.chart(
        ["CSV", "Avro", "Parquet"].iter().enumerate().fold(chart, |chart, (index, format)| {
            chart.with(*format, sizes.iter().map(|sizes| sizes[index]))
        }),
    );
}

fn measure_own(bench: &mut Bench, rows: &RecordBatch) -> Result<()> {
    let fields =
        rows.schema_ref().fields().iter().map(|field| SortField::new(field.data_type().clone())).collect();
    let (encoded, mut seen) = (RowConverter::new(fields)?.convert_columns(rows.columns())?, HashSet::new());
    let unique = data::pick(rows, (0..rows.num_rows()).filter(|row| seen.insert(encoded.row(*row))))?;
    let jobs = [
        ("yours", rows, None),
        ("unrepeated", &unique, None),
        ("yours", rows, Some(Codec::Snappy)),
        ("yours", rows, Some(Codec::Zstd)),
    ];
    let sizes = write_all(bench, &jobs, &AvroForm::Native)?;
    let listing = format!("-du {}", bench.dir);
    bench.show().hdfs(&listing)?;
    let lines = jobs[..2].iter().zip(&sizes).map(|((name, rows, _), [csv, avro, parquet])| {
        row![name, rows.num_rows(), csv, avro, parquet, times(*csv, *parquet)]
    });
    bench.table(
        "compression-own",
        "Your rows, and the same without repeated rows",
        &["data", "rows", "CSV", "Avro", "Parquet", "CSV / Parquet"],
        lines,
    );
    let distinct = names(rows.schema_ref())
        .into_iter()
        .zip(distinct_values(rows)?)
        .map(|(name, count)| row![words::one_line(name, 40), count]);
    bench.table("compression-distinct", "Distinct values", &["column", "values"], distinct);
    fair_table(bench, &jobs[2..], &sizes[2..]);
    chart(bench, &["yours", "unrepeated"], &sizes[..2]);
    bench.figure("compression.own.ratio", ratio(sizes[0][0], sizes[0][2]));
    bench.figure("compression.own.unrepeated_ratio", ratio(sizes[1][0], sizes[1][2]));
    bench.figure("compression.own.repeated_rows", rows.num_rows() - unique.num_rows());
    bench.figure("compression.own.csv_zstd_ratio", ratio(sizes[0][0], sizes[3][0]));
    bench.figure("compression.own.fair_ratio", ratio(sizes[3][0], sizes[3][2]));
    Ok(())
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        if let Some(file) = &self.file {
            let rows = own_rows(bench, file, self.csv)?;
            return measure_own(bench, &rows);
        }
        let (sales, dir) = (sample::sales(&bench.workbench.course)?, bench.dir.clone());
        let repetitive = data::repetitive(&sales, self.copies as usize)?;
        let (varied, distinct, realistic) = (
            data::varied(&repetitive)?,
            data::distinct(&repetitive)?,
            data::realistic(&sales, repetitive.num_rows())?,
        );
        let tables = [
            ("nine", &sales),
            ("repetitive", &repetitive),
            ("varied", &varied),
            ("distinct", &distinct),
            ("realistic", &realistic),
        ];
        let fair =
            tables[1..3].iter().flat_map(|(name, rows)| FAIR_CODECS.map(|codec| (*name, *rows, Some(codec))));
        let jobs: Vec<_> = tables.iter().map(|(name, rows)| (*name, *rows, None)).chain(fair).collect();
        let sizes = write_all(bench, &jobs, &AvroForm::Given(avro::sale_schema(&bench.workbench.course)?))?;
        bench.show().convert(&format!("{dir}/nine.csv {dir}/nine.parquet"))?;
        bench.show().hdfs(&format!("-du '{dir}/varied*'"))?;

        // The unit's large files have its number of rows, and say nothing about any other.
        let specimens = ["sales-9.parquet", "sales-repetitive.parquet", "sales-varied.parquet"];
        let mut unit = Vec::new();
        for (name, (_, rows)) in
            specimens.iter().zip(tables).take(if self.copies as usize == data::COPIES { 3 } else { 1 })
        {
            check_specimen(bench, name, rows)?;
            unit.push(bench.size(name)?);
        }
        let line = |(index, ((name, _), [csv, avro, parquet])): (usize, (&(&str, _), &Sizes))| {
            row![
                name,
                csv,
                avro,
                unit.get(index),
                unit.get(index).map(|unit| times(*csv, *unit)),
                parquet,
                times(*csv, *parquet)
            ]
        };
        let headers = ["rows", "CSV", "Avro", "the unit's writer", "ratio", "written just now", "ratio"];
        bench.table(
            "compression",
            "Bytes as CSV, as Avro, and as Snappy Parquet from two writers; ratio is CSV / Parquet",
            &headers,
            tables.iter().zip(&sizes).enumerate().map(line),
        );
        let counts = parallel::map_parallel(&tables[1..], |(_, rows)| distinct_values(rows))?;
        let lines = tables[1..]
            .iter()
            .zip(&counts)
            .map(|((name, _), counts)| [row![name], counts.iter().map(words::grouped).collect()].concat());
        bench.table(
            "compression-distinct",
            format!("Distinct values in {}", words::count(repetitive.num_rows(), "row")),
            &[vec!["rows"], names(sales.schema_ref())].concat(),
            lines,
        );
        fair_table(bench, &jobs[5..], &sizes[5..]);
        chart(bench, &tables.map(|(name, _)| name), &sizes[..5]);

        let column = |format: usize| sizes[..3].iter().map(|sizes| sizes[format]).collect::<Vec<_>>();
        let lead = |job: usize| ratio(sizes[job][0], sizes[job][2]);
        bench.figure("compression.csv_bytes", column(0));
        bench.figure("compression.specimen.parquet_bytes", &unit);
        bench.figure("compression.specimen.nine.times_larger", ratio(unit[0], sizes[0][0]));
        for (index, bytes) in unit.iter().enumerate().skip(1) {
            bench.figure(
                &format!("compression.specimen.{}.ratio", tables[index].0),
                ratio(sizes[index][0], *bytes),
            );
        }
        bench.figure("compression.avro_bytes", column(1));
        bench.figure("compression.written.parquet_bytes", column(2));
        bench.figure("compression.varied.distinct_stores", counts[1][1]);
        bench.figure("compression.varied.distinct_revenues", counts[1][6]);
        bench.figure("compression.distinct.csv_bytes", sizes[3][0]);
        bench.figure("compression.distinct.ratio", lead(3));
        bench.figure("compression.realistic.ratio", lead(4));
        bench.figure("compression.fair.repetitive.zstd_bytes", [sizes[6][0], sizes[6][2]]);
        bench.figure("compression.fair.varied.snappy_ratio", lead(7));
        bench.figure("compression.fair.varied.zstd_ratio", lead(8));
        bench.fact(
            "ratios",
            [1, 2].map(|index| unit.get(index).map_or(lead(index), |unit| ratio(sizes[index][0], *unit))),
        );
        let columns = ["sales-9.parquet", "nine.parquet"].map(|name| {
            format::parquet::ParquetFile::open(&bench.path(name))
                .map(|file| file.column_bytes().iter().sum::<u64>())
        });
        bench.fact("nine_column_bytes", columns.into_iter().collect::<Result<Vec<_>>>()?);
        Ok(())
    }
}
