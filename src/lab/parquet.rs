//! Lab 12: what a Parquet reader can skip, counted as it reads.

use anyhow::Result;
use arrow::array::RecordBatch;

use super::avro::sale_schema;
use super::bench::{Bench, Experiment};
use super::data;
use super::measure::{check_specimen, own_rows, percent};
use super::rows::{Money, only};
use crate::base::words;
use crate::db::{Dialect, SqliteDialect, sample};
use crate::format::avro::AvroForm;
use crate::format::parquet::ParquetFile;
use crate::format::text::CsvOptions;
use crate::format::{self, Format, Meter, WriteOptions};
use crate::report::Chart;
use crate::row;
use crate::value::{self, View, names};

const SPECIMEN: &str = "sales-9.parquet";
const ROW_GROUPS: usize = 12;

#[derive(clap::Args)]
pub struct Options {
    /// The columns to select [default: revenue, or the first of --file]
    #[arg(long, value_delimiter = ',')]
    columns: Vec<String>,
    /// The bound in WHERE revenue > ...
    #[arg(
        long,
        default_value_t = 5000,
        value_name = "REVENUE",
        conflicts_with = "file"
    )]
    above: u32,
    /// A data file of your own, in place of the unit's rows
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    csv: CsvOptions,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        if let Some(file) = &self.file {
            return self.measure_own(bench, file);
        }
        let sales = sample::sales(&bench.workbench.course)?;
        let query = self.projection(bench, &sales, "revenue")?;
        check_specimen(bench, SPECIMEN, &sales)?;
        check_specimen(bench, "sales-9.avro", &sales)?;
        let columns = columns_table(bench, &sales)?;
        let realistic = data::realistic(&sales, 9 * data::COPIES)?;
        let Projections { nine, large } = projection_table(bench, &realistic, &query)?;

        let unit_bytes = columns.iter().map(|column| column.unit).sum();
        bench.figure(
            "parquet.specimen.column_bytes",
            columns.iter().map(|column| column.unit).collect::<Vec<_>>(),
        );
        bench.figure("parquet.specimen.revenue_bytes", nine.read.data_bytes.get());
        bench.figure("parquet.specimen.all_column_bytes", unit_bytes);
        bench.figure(
            "parquet.specimen.revenue_percent",
            percent(nine.read.data_bytes.get(), unit_bytes),
        );
        bench.figure(
            "parquet.specimen.revenue_with_footer_bytes",
            nine.read.total_bytes(),
        );
        bench.figure(
            "parquet.written.all_column_bytes",
            columns.iter().map(|column| column.now).sum::<u64>(),
        );
        bench.figure("parquet.written.file_bytes", bench.size("now.parquet")?);
        bench.figure(
            "parquet.one_record_groups.file_bytes",
            bench.size("one-each.parquet")?,
        );
        bench.figure("parquet.large.read_bytes", large.read.total_bytes());
        bench.figure("parquet.large.avro_bytes", large.avro_bytes);
        bench.fact("small_avro_bytes", nine.avro_bytes);
        pushdown_table(bench, &realistic, self.above)
    }
}

/// A query that reads only some columns, and gives one row.
struct Query {
    columns: String,
    sql: String,
}

impl Options {
    fn projection(
        &self,
        bench: &mut Bench,
        rows: &RecordBatch,
        default_column: &str,
    ) -> Result<Query> {
        let all = names(rows.schema_ref());
        let wanted = if self.columns.is_empty() {
            vec![default_column.to_string()]
        } else {
            self.columns.clone()
        };
        let mut chosen = Vec::new();
        for name in &wanted {
            chosen.push(all[value::find(&all, name, "--columns")?]);
        }
        // A student's column may have any name, and the unit's need no quotes.
        let spelt = |name: &str| {
            if self.file.is_some() {
                SqliteDialect.quote(name)
            } else {
                name.to_string()
            }
        };
        let maxima = words::join(
            chosen.iter().map(|name| format!("MAX({})", spelt(name))),
            ", ",
        );
        let query = Query {
            columns: chosen.join(", "),
            sql: format!("SELECT {maxima} FROM t"),
        };
        bench.fact("chosen", &query.columns);
        Ok(query)
    }

    fn measure_own(&self, bench: &mut Bench, file: &str) -> Result<()> {
        let rows = own_rows(bench, file, self.csv.clone())?;
        let query = self.projection(bench, &rows, rows.schema_ref().field(0).name())?;
        let file_bytes = write(bench, "own.parquet", &rows, Format::Parquet)?;
        let avro_bytes = write(bench, "own.avro", &rows, Format::Avro)?;
        let read = bench
            .show()
            .sql_reads("--stats", &query.sql, &[("t", "own.parquet")])?;

        let names = names(rows.schema_ref());
        let bytes = column_bytes(bench, "own.parquet")?;
        let lines = names.iter().zip(&bytes).map(|(name, bytes)| {
            row![
                words::one_line(name, 40),
                bytes,
                format!("{:.1}%", percent(*bytes, file_bytes))
            ]
        });
        bench.table(
            "parquet-own",
            "Your columns as Parquet",
            &["column", "bytes", "of the file"],
            lines,
        );
        bench.chart(
            Chart::bars("bytes-per-column", "Bytes in each column", "bytes", &names)
                .with("bytes", bytes),
        );
        bench.figure("parquet.own.file_bytes", file_bytes);
        bench.figure("parquet.own.read_bytes", read.total_bytes());
        bench.figure("parquet.own.avro_bytes", avro_bytes);
        Ok(())
    }
}

/// Gives the size of the file.
fn write(bench: &Bench, name: &str, rows: &RecordBatch, format: Format) -> Result<u64> {
    format::write_file(&bench.path(name), rows, &bench.write_options(format))
}

fn column_bytes(bench: &Bench, name: &str) -> Result<Vec<u64>> {
    Ok(ParquetFile::open(&bench.path(name))?.column_bytes())
}

/// The bytes of one column of the nine rows, from three writers.
struct ColumnBytes {
    name: String,
    unit: u64,
    now: u64,
    with_statistics: u64,
}

impl ColumnBytes {
    fn line(&self) -> Vec<String> {
        let statistics = self.with_statistics - self.now;
        let the_rest = self.unit as i64 - self.with_statistics as i64;
        row![self.name, self.unit, self.now, statistics, the_rest]
    }
}

fn columns_table(bench: &mut Bench, sales: &RecordBatch) -> Result<Vec<ColumnBytes>> {
    let dir = bench.dir.clone();
    bench.supply("sales.csv")?;
    bench
        .show()
        .convert(&format!("{dir}/sales.csv {dir}/now.parquet"))?;
    bench.convert(&format!(
        "{dir}/sales.csv {dir}/statistics.parquet --page-statistics"
    ))?;
    bench.show().convert(&format!(
        "{dir}/sales.csv {dir}/one-each.parquet --row-group-rows 1"
    ))?;

    let names = names(sales.schema_ref());
    let unit = column_bytes(bench, SPECIMEN)?;
    let now = column_bytes(bench, "now.parquet")?;
    let with_statistics = column_bytes(bench, "statistics.parquet")?;
    let column = |index: usize| ColumnBytes {
        name: names[index].to_string(),
        unit: unit[index],
        now: now[index],
        with_statistics: with_statistics[index],
    };
    let columns: Vec<_> = (0..names.len().min(unit.len())).map(column).collect();
    let all = ColumnBytes {
        name: "all".into(),
        unit: unit.iter().sum(),
        now: now.iter().sum(),
        with_statistics: with_statistics.iter().sum(),
    };
    let title = "Bytes in each column of the nine rows";
    let headers = [
        "column",
        "the unit's writer",
        "written just now",
        "+ page statistics",
        "+ the rest",
    ];
    bench.table(
        "parquet-columns",
        title,
        &headers,
        columns.iter().chain([&all]).map(ColumnBytes::line),
    );
    let chart = Chart::bars("bytes-per-column", title, "bytes", &names);
    bench.chart(
        chart
            .with("the unit's writer", unit)
            .with("written just now", now),
    );
    Ok(columns)
}

/// What a query for some columns read from a Parquet file. An Avro reader must read all of its
/// file.
struct Projection {
    read: Meter,
    file_bytes: u64,
    avro_bytes: u64,
}

struct Projections {
    nine: Projection,
    large: Projection,
}

fn projection_table(
    bench: &mut Bench,
    realistic: &RecordBatch,
    query: &Query,
) -> Result<Projections> {
    let nine = Projection {
        read: bench
            .show()
            .sql_reads("--stats", &query.sql, &[("t", SPECIMEN)])?,
        file_bytes: bench.size(SPECIMEN)?,
        avro_bytes: bench.size("sales-9.avro")?,
    };
    let as_sales = WriteOptions {
        avro: AvroForm::Given(sale_schema(&bench.workbench.course)?),
        ..bench.write_options(Format::Avro)
    };
    let large = Projection {
        file_bytes: write(bench, "large.parquet", realistic, Format::Parquet)?,
        avro_bytes: format::write_file(&bench.path("large.avro"), realistic, &as_sales)?,
        read: bench.sql_reads("--stats", &query.sql, &[("t", "large.parquet")])?,
    };
    let line = |case: &str,
                Projection {
                    read,
                    file_bytes,
                    avro_bytes,
                }: &Projection| {
        row![
            case,
            read.data_bytes.get(),
            read.footer_bytes.get(),
            read.total_bytes(),
            file_bytes,
            avro_bytes
        ]
    };
    bench.table(
        "parquet-projection",
        format!("Projection: bytes read to select {}", query.columns),
        &[
            "file",
            "column",
            "footer",
            "in all",
            "file size",
            "Avro reads",
        ],
        [
            line("nine rows, the unit's", &nine),
            line(&words::count(realistic.num_rows(), "realistic row"), &large),
        ],
    );
    Ok(Projections { nine, large })
}

/// What a query with a condition found in a file, and how much of the file it could skip.
struct Pushdown {
    rows_found: u64,
    row_groups: u64,
    skipped: u64,
    data_bytes: u64,
}

impl Pushdown {
    fn run(bench: &mut Bench, file: &str, above: u32) -> Result<Self> {
        let query = format!("SELECT COUNT(*) FROM t WHERE revenue > {above}");
        let answer = bench.sql_with("--stats", &query, &[("t", file)])?;
        let skipped = answer.read.groups_skipped.get();
        Ok(Self {
            rows_found: only(answer.rows)?,
            row_groups: answer.read.groups_read.get() + skipped,
            skipped,
            data_bytes: answer.read.data_bytes.get(),
        })
    }

    fn line(&self, case: &str) -> Vec<String> {
        row![
            case,
            self.row_groups,
            self.skipped,
            self.data_bytes,
            self.rows_found
        ]
    }
}

fn pushdown_table(bench: &mut Bench, realistic: &RecordBatch, above: u32) -> Result<()> {
    let mut in_groups = bench.write_options(Format::Parquet);
    in_groups.parquet.row_group_rows = Some(realistic.num_rows().div_ceil(ROW_GROUPS) as u32);
    let mut order: Vec<_> = (0..realistic.num_rows()).collect();
    fastrand::Rng::with_seed(12).shuffle(&mut order);
    format::write_file(
        &bench.path("sorted.parquet"),
        &data::by_revenue(realistic)?,
        &in_groups,
    )?;
    format::write_file(
        &bench.path("shuffled.parquet"),
        &data::pick(realistic, order)?,
        &in_groups,
    )?;

    let nine = Pushdown::run(bench.show(), SPECIMEN, above)?;
    let sorted = Pushdown::run(bench.show(), "sorted.parquet", above)?;
    let shuffled = Pushdown::run(bench, "shuffled.parquet", above)?;
    bench.table(
        "parquet-pushdown",
        format!("Pushdown: WHERE revenue > {above}"),
        &[
            "file",
            "row groups",
            "skipped",
            "data bytes read",
            "rows found",
        ],
        [
            nine.line("nine rows, the unit's"),
            sorted.line("realistic, sorted by revenue"),
            shuffled.line("realistic, shuffled"),
        ],
    );
    // The footer records these two for the one row group.
    let bounds = ParquetFile::open(&bench.path(SPECIMEN))?.bounds("revenue")?;
    for (id, bound) in ["parquet.revenue.min", "parquet.revenue.max"]
        .into_iter()
        .zip(View::all(&bounds)?)
    {
        bench.figure(id, Money(bound.get(0).to_string().parse()?));
    }
    bench.figure("parquet.pushdown.groups_skipped", nine.skipped);
    bench.figure("parquet.pushdown.data_bytes", nine.data_bytes);
    bench.figure("parquet.sorted.groups_skipped", sorted.skipped);
    bench.figure("parquet.shuffled.groups_skipped", shuffled.skipped);
    bench.fact("above", above);
    bench.fact("groups", ROW_GROUPS);
    Ok(())
}
