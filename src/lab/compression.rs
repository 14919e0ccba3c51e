//! Lab 13: one format, five tables, and ratios from a fifth to three hundred.

use std::collections::HashSet;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::row::{RowConverter, SortField};

use super::avro::sale_schema;
use super::bench::{Bench, Experiment};
use super::data;
use super::measure::{check_specimen, distinct_in, distinct_values, own_rows, ratio, times};
use crate::base::{parallel, words};
use crate::db::sample;
use crate::format::avro::AvroForm;
use crate::format::parquet::ParquetFile;
use crate::format::text::CsvOptions;
use crate::format::{self, Codec, Format, WriteOptions};
use crate::report::Chart;
use crate::row;
use crate::value::names;

#[derive(clap::Args)]
pub struct Options {
    /// Copies of the nine rows in the large tables
    #[arg(long, default_value_t = data::COPIES as u32, conflicts_with = "file")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=100_000))]
    copies: u32,
    /// A data file of your own, in place of the unit's rows
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    csv: CsvOptions,
}

/// Some rows, to be written in each of the three formats.
#[derive(Clone, Copy)]
struct Case<'a> {
    name: &'static str,
    rows: &'a RecordBatch,
    /// With none, Parquet alone is compressed, as in the unit.
    codec: Option<Codec>,
}

/// The bytes that a case takes in each format.
struct Sizes<'a> {
    case: Case<'a>,
    csv: u64,
    avro: u64,
    parquet: u64,
    /// The Parquet file that the unit's writer made of the same rows, if the course has one.
    specimen: Option<u64>,
}

impl<'a> Case<'a> {
    fn new(name: &'static str, rows: &'a RecordBatch) -> Self {
        Self {
            name,
            rows,
            codec: None,
        }
    }

    fn with(self, codec: Codec) -> Self {
        Self {
            codec: Some(codec),
            ..self
        }
    }

    fn write(self, bench: &Bench, form: &AvroForm) -> Result<Sizes<'a>> {
        let stem = self.codec.map_or(self.name.to_string(), |codec| {
            format!("{}-{}", self.name, codec.name())
        });
        let write = |format, extension: &str| {
            let mut options = WriteOptions {
                codec: self.codec,
                avro: form.clone(),
                ..bench.write_options(format)
            };
            // The unit's writer has dictionaries on.
            options.parquet.dictionary = true;
            let suffix = if format == Format::Text {
                options.suffix()
            } else {
                ""
            };
            format::write_file(
                &bench.path(&format!("{stem}.{extension}{suffix}")),
                self.rows,
                &options,
            )
        };
        Ok(Sizes {
            case: self,
            csv: write(Format::Text, "csv")?,
            avro: write(Format::Avro, "avro")?,
            parquet: write(Format::Parquet, "parquet")?,
            specimen: None,
        })
    }
}

/// Writes the cases on all the cores, and gives their sizes in the same order.
fn write_all<'a, const N: usize>(
    bench: &Bench,
    form: &AvroForm,
    cases: [Case<'a>; N],
) -> Result<[Sizes<'a>; N]> {
    let mut sizes = parallel::map_parallel(cases, |case| case.write(bench, form))?.into_iter();
    Ok(std::array::from_fn(|_| {
        sizes.next().expect("each case has its sizes")
    }))
}

impl Sizes<'_> {
    /// How many times smaller Parquet is than CSV.
    fn ratio(&self) -> f64 {
        ratio(self.csv, self.parquet)
    }

    fn specimen_ratio(&self) -> Option<f64> {
        self.specimen.map(|specimen| ratio(self.csv, specimen))
    }

    fn add_specimen(&mut self, bench: &mut Bench, file: &str) -> Result<()> {
        check_specimen(bench, file, self.case.rows)?;
        self.specimen = Some(bench.size(file)?);
        Ok(())
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        match &self.file {
            Some(file) => {
                let rows = own_rows(bench, file, self.csv)?;
                measure_own_rows(bench, &rows)
            }
            None => measure_the_units_rows(bench, self.copies as usize),
        }
    }
}

fn measure_the_units_rows(bench: &mut Bench, copies: usize) -> Result<()> {
    let sales = sample::sales(&bench.workbench.course)?;
    let repeated_rows = data::repetitive(&sales, copies)?;
    let varied_rows = data::varied(&repeated_rows)?;
    let distinct_rows = data::distinct(&repeated_rows)?;
    let realistic_rows = data::realistic(&sales, repeated_rows.num_rows())?;
    let form = AvroForm::Given(sale_schema(&bench.workbench.course)?);

    let cases = [
        Case::new("nine", &sales),
        Case::new("repetitive", &repeated_rows),
        Case::new("varied", &varied_rows),
        Case::new("distinct", &distinct_rows),
        Case::new("realistic", &realistic_rows),
    ];
    let [mut nine, mut repetitive, mut varied, distinct, realistic] =
        write_all(bench, &form, cases)?;
    let fair_cases = [
        varied.case.with(Codec::Zstd),
        varied.case.with(Codec::Snappy),
        repetitive.case.with(Codec::Zstd),
        repetitive.case.with(Codec::Snappy),
    ];
    let [
        varied_zstd,
        varied_snappy,
        repetitive_zstd,
        repetitive_snappy,
    ] = write_all(bench, &form, fair_cases)?;
    let dir = bench.dir.clone();
    bench
        .show()
        .convert(&format!("{dir}/nine.csv {dir}/nine.parquet"))?;
    bench.show().hdfs(&format!("-du '{dir}/varied*'"))?;
    nine.add_specimen(bench, "sales-9.parquet")?;
    // The unit's large files have its number of rows, and say nothing about any other.
    if copies == data::COPIES {
        repetitive.add_specimen(bench, "sales-repetitive.parquet")?;
        varied.add_specimen(bench, "sales-varied.parquet")?;
    }

    let all = [&nine, &repetitive, &varied, &distinct, &realistic];
    sizes_table(bench, &all);
    distinct_table(
        bench,
        &repeated_rows,
        &[repetitive.case, varied.case, distinct.case, realistic.case],
    )?;
    fair_table(
        bench,
        &[
            &repetitive_snappy,
            &repetitive_zstd,
            &varied_snappy,
            &varied_zstd,
        ],
    );
    sizes_chart(bench, &all);

    let published = [&nine, &repetitive, &varied];
    let specimens: Vec<_> = published
        .iter()
        .filter_map(|sizes| sizes.specimen)
        .collect();
    bench.figure("compression.csv_bytes", published.map(|sizes| sizes.csv));
    bench.figure("compression.specimen.parquet_bytes", specimens);
    bench.figure(
        "compression.specimen.nine.times_larger",
        nine.specimen.map(|specimen| ratio(specimen, nine.csv)),
    );
    for sizes in [&repetitive, &varied] {
        if let Some(ratio) = sizes.specimen_ratio() {
            bench.figure(
                &format!("compression.specimen.{}.ratio", sizes.case.name),
                ratio,
            );
        }
    }
    bench.figure("compression.avro_bytes", published.map(|sizes| sizes.avro));
    bench.figure(
        "compression.written.parquet_bytes",
        published.map(|sizes| sizes.parquet),
    );
    bench.figure(
        "compression.varied.distinct_stores",
        distinct_in(&varied_rows, "store")?,
    );
    bench.figure(
        "compression.varied.distinct_revenues",
        distinct_in(&varied_rows, "revenue")?,
    );
    bench.figure("compression.distinct.csv_bytes", distinct.csv);
    bench.figure("compression.distinct.ratio", distinct.ratio());
    bench.figure("compression.realistic.ratio", realistic.ratio());
    bench.figure(
        "compression.fair.repetitive.zstd_bytes",
        [repetitive_zstd.csv, repetitive_zstd.parquet],
    );
    bench.figure(
        "compression.fair.varied.snappy_ratio",
        varied_snappy.ratio(),
    );
    bench.figure("compression.fair.varied.zstd_ratio", varied_zstd.ratio());
    bench.fact(
        "ratios",
        [&repetitive, &varied].map(|sizes| sizes.specimen_ratio().unwrap_or(sizes.ratio())),
    );
    bench.fact(
        "nine_column_bytes",
        [
            column_bytes(bench, "sales-9.parquet")?,
            column_bytes(bench, "nine.parquet")?,
        ],
    );
    Ok(())
}

/// The bytes of a Parquet file without its footer.
fn column_bytes(bench: &Bench, file: &str) -> Result<u64> {
    Ok(ParquetFile::open(&bench.path(file))?
        .column_bytes()
        .iter()
        .sum())
}

fn sizes_table(bench: &mut Bench, all: &[&Sizes]) {
    let lines = all.iter().map(|sizes| {
        row![
            sizes.case.name,
            sizes.csv,
            sizes.avro,
            sizes.specimen,
            sizes.specimen.map(|bytes| times(sizes.csv, bytes)),
            sizes.parquet,
            times(sizes.csv, sizes.parquet)
        ]
    });
    bench.table(
        "compression",
        "Bytes as CSV, as Avro, and as Snappy Parquet from two writers; ratio is CSV / Parquet",
        &[
            "rows",
            "CSV",
            "Avro",
            "the unit's writer",
            "ratio",
            "written just now",
            "ratio",
        ],
        lines,
    );
}

/// Every case has the columns of `rows`, and as many rows.
fn distinct_table(bench: &mut Bench, rows: &RecordBatch, cases: &[Case]) -> Result<()> {
    let lines = parallel::map_parallel(cases, |case| {
        let counts = distinct_values(case.rows)?.into_iter().map(words::grouped);
        Ok([case.name.to_string()].into_iter().chain(counts).collect())
    })?;
    let title = format!(
        "Distinct values in {}",
        words::count(rows.num_rows(), "row")
    );
    bench.table(
        "compression-distinct",
        title,
        &[vec!["rows"], names(rows.schema_ref())].concat(),
        lines,
    );
    Ok(())
}

fn fair_table(bench: &mut Bench, all: &[&Sizes]) {
    let lines = all.iter().map(|sizes| {
        row![
            sizes.case.name,
            sizes.case.codec.map(Codec::name),
            sizes.csv,
            sizes.avro,
            sizes.parquet,
            times(sizes.csv, sizes.parquet)
        ]
    });
    bench.table(
        "compression-fair",
        "The fair fight: the same codec on every side",
        &["rows", "codec", "CSV", "Avro", "Parquet", "CSV / Parquet"],
        lines,
    );
}

fn sizes_chart(bench: &mut Bench, all: &[&Sizes]) {
    let names = all.iter().map(|sizes| sizes.case.name);
    bench.chart(
        Chart::bars(
            "compression",
            "The same rows in three formats",
            "bytes",
            names,
        )
        .logarithmic()
        .with("CSV", all.iter().map(|sizes| sizes.csv))
        .with("Avro", all.iter().map(|sizes| sizes.avro))
        .with("Parquet", all.iter().map(|sizes| sizes.parquet)),
    );
}

fn without_repeats(rows: &RecordBatch) -> Result<RecordBatch> {
    let fields = rows
        .schema_ref()
        .fields()
        .iter()
        .map(|field| SortField::new(field.data_type().clone()));
    let encoded = RowConverter::new(fields.collect())?.convert_columns(rows.columns())?;
    let mut seen = HashSet::new();
    data::pick(
        rows,
        (0..rows.num_rows()).filter(|row| seen.insert(encoded.row(*row))),
    )
}

fn measure_own_rows(bench: &mut Bench, rows: &RecordBatch) -> Result<()> {
    let unique_rows = without_repeats(rows)?;
    let given = Case::new("yours", rows);
    let cases = [
        given,
        Case::new("unrepeated", &unique_rows),
        given.with(Codec::Snappy),
        given.with(Codec::Zstd),
    ];
    let [yours, unrepeated, snappy, zstd] = write_all(bench, &AvroForm::Native, cases)?;
    let listing = format!("-du {}", bench.dir);
    bench.show().hdfs(&listing)?;

    let line = |sizes: &Sizes| {
        row![
            sizes.case.name,
            sizes.case.rows.num_rows(),
            sizes.csv,
            sizes.avro,
            sizes.parquet,
            times(sizes.csv, sizes.parquet)
        ]
    };
    bench.table(
        "compression-own",
        "Your rows, and the same without repeated rows",
        &["data", "rows", "CSV", "Avro", "Parquet", "CSV / Parquet"],
        [line(&yours), line(&unrepeated)],
    );
    let counts = names(rows.schema_ref())
        .into_iter()
        .zip(distinct_values(rows)?);
    let lines = counts.map(|(name, count)| row![words::one_line(name, 40), count]);
    bench.table(
        "compression-distinct",
        "Distinct values",
        &["column", "values"],
        lines,
    );
    fair_table(bench, &[&snappy, &zstd]);
    sizes_chart(bench, &[&yours, &unrepeated]);
    bench.figure("compression.own.ratio", yours.ratio());
    bench.figure("compression.own.unrepeated_ratio", unrepeated.ratio());
    bench.figure(
        "compression.own.repeated_rows",
        rows.num_rows() - unique_rows.num_rows(),
    );
    bench.figure("compression.own.csv_zstd_ratio", ratio(yours.csv, zstd.csv));
    bench.figure("compression.own.fair_ratio", zstd.ratio());
    Ok(())
}
