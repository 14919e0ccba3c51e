//! Lab 3: an import in three formats, checked by count and by money, and what a count alone would
//! miss.

use anyhow::Result;

use super::bench::{Bench, Experiment};
use super::measure::{distinct_in, unless_refused};
use super::rows::Totals;
use crate::base::refusal::Refusal;
use crate::base::words;
use crate::format::avro::sqoop_type_name;
use crate::format::text::{Dialect, read_records};
use crate::report::Chart;
use crate::row;
use crate::value::{Cell, Column, View};

#[derive(clap::Args)]
pub struct Options {
    /// The number of mappers, which are the workers that each copy one range of rows
    #[arg(short = 'm', long, default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=64))]
    num_mappers: u16,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let shop = bench.database("shop.db")?;
        bench.start_afresh("out")?;
        let columns = round_trips(bench, &shop, self.num_mappers)?;
        types_table(bench, &columns);
        mapper_cost(bench, &shop)?;
        long_key(bench, &shop)?;
        ambiguous_text(bench, &shop)?;
        free_form_query(bench, &shop)
    }
}

/// The orders, imported in one format and read back.
struct RoundTrip {
    format: &'static str,
    columns: Vec<Column>,
    file_sizes: Vec<u64>,
    totals: Totals,
}

/// Gives the columns of the table.
fn round_trips(bench: &mut Bench, shop: &str, mappers: u16) -> Result<Vec<Column>> {
    let source: Totals = bench.eval_one(shop, "SELECT COUNT(*), SUM(revenue) FROM orders")?;
    let mut round_trip = |format: &'static str, flag: &str, shows_check: bool| {
        let out = format!("out/{format}");
        let flags = format!(
            "{shop} --table orders -m {mappers} {flag} --target-dir {}/{out}",
            bench.dir
        );
        let columns = bench.show().import(&flags)?.columns;
        let totals = bench
            .show_if(shows_check)
            .sql_one("SELECT COUNT(*), SUM(revenue) FROM t", &[("t", &out)])?;
        anyhow::Ok(RoundTrip {
            format,
            columns,
            file_sizes: bench.sizes(&out)?,
            totals,
        })
    };
    let text = round_trip("text", "--as-textfile", false)?;
    let avro = round_trip("avro", "--as-avrodatafile", false)?;
    let parquet = round_trip("parquet", "--as-parquetfile", true)?;

    let trips = [&text, &avro, &parquet];
    let mut lines = vec![row![
        "the table",
        "",
        "",
        source.rows,
        source.revenue.rupees()
    ]];
    for RoundTrip {
        format,
        file_sizes,
        totals,
        ..
    } in trips
    {
        lines.push(row![
            format,
            file_sizes.len(),
            file_sizes.iter().sum::<u64>(),
            totals.rows,
            totals.revenue.rupees()
        ]);
    }
    bench.table(
        "import-check",
        "In, and out again",
        &["where", "files", "bytes", "rows", "revenue"],
        lines,
    );
    bench.figure("import.rows", text.totals.rows);
    bench.figure("import.revenue", text.totals.revenue);
    bench.figure(
        "import.formats_agreeing",
        trips.iter().filter(|trip| trip.totals == source).count(),
    );
    Ok(text.columns)
}

/// Neighbouring columns of one type share a line.
fn types_table(bench: &mut Bench, columns: &[Column]) {
    let lines = columns
        .chunk_by(|first, second| first.kind == second.kind)
        .map(|neighbours| {
            let names = words::join(neighbours.iter().map(|column| &column.name), ", ");
            let column = &neighbours[0];
            row![
                names,
                column.kind.sql_name(),
                column.kind.java_name(),
                sqoop_type_name(column)
            ]
        });
    bench.table(
        "import-types",
        "Types (SQLite's INTEGER has 64 bits)",
        &["column", "SQL", "Java", "Avro"],
        lines,
    );
}

fn mapper_cost(bench: &mut Bench, shop: &str) -> Result<()> {
    const MAPPERS: [usize; 3] = [1, 4, 16];
    let mut lines = Vec::new();
    let mut sizes = Vec::new();
    for mappers in MAPPERS {
        let out = format!("cost/m{mappers}");
        let flags = format!(
            "{shop} --table orders -m {mappers} --as-avrodatafile --target-dir {}/{out}",
            bench.dir
        );
        let connections = bench.import(&flags)?.connections;
        let bytes = bench.size(&out)?;
        lines.push(row![mappers, connections, bench.sizes(&out)?.len(), bytes]);
        sizes.push(bytes);
    }
    bench.table(
        "import-mappers",
        "What more mappers cost",
        &["mappers", "connections", "files", "Avro bytes"],
        lines,
    );
    let labels = MAPPERS.map(|mappers| words::count(mappers, "mapper"));
    let chart = Chart::bars(
        "mapper-cost",
        "The same rows, in more files",
        "Avro bytes",
        labels,
    );
    bench.chart(chart.with("bytes", sizes.clone()));
    bench.figure("import.avro_bytes_by_mappers", sizes);
    Ok(())
}

/// What arrived of the accounts, whose keys have 38 digits.
struct Accounts {
    rows: usize,
    distinct_keys: usize,
}

/// `None` if `--validate` found that the files differ from the table.
fn import_accounts(
    bench: &mut Bench,
    shop: &str,
    out: &str,
    flags: &str,
) -> Result<Option<Accounts>> {
    let flags = format!(
        "{shop} --table accounts -m 1 --validate --target-dir {}/{out} {flags}",
        bench.dir
    );
    if unless_refused(&[Refusal::CopyDiffers], bench.import(&flags))?.is_none() {
        return Ok(None);
    }
    let landed = bench.read(out)?;
    Ok(Some(Accounts {
        rows: landed.num_rows(),
        distinct_keys: distinct_in(&landed, "account_no")?,
    }))
}

fn long_key(bench: &mut Bench, shop: &str) -> Result<()> {
    let as_double = "--map-column-java account_no=Double";
    let exact = import_accounts(bench, shop, "out/exact", "")?;
    let double = import_accounts(
        bench.show(),
        shop,
        "out/double",
        &format!("{as_double} --faithful"),
    )?;
    let checked = import_accounts(bench, shop, "out/refused", as_double)?;

    let line = |case: &str, accounts: &Option<Accounts>| match accounts {
        Some(accounts) => row![case, "passes", accounts.rows, accounts.distinct_keys],
        None => row![case, "fails", "-", "-"],
    };
    bench.table(
        "import-long-key",
        "A 38-digit key; (F) is real Sqoop's behaviour, by --faithful",
        &["imported", "--validate", "rows", "distinct keys"],
        [
            line("as declared", &exact),
            line("as a Double (F)", &double),
            line("as a Double, sums checked", &checked),
        ],
    );
    bench.figure(
        "import.long_key.exact.distinct",
        exact.map(|accounts| accounts.distinct_keys),
    );
    bench.figure(
        "import.long_key.double.distinct",
        double.map(|accounts| accounts.distinct_keys),
    );
    Ok(())
}

/// One remark, imported as Sqoop's default text. `None` is NULL.
struct Remark {
    original: Option<String>,
    line: String,
    read_back: Option<String>,
    is_refused_by_default: bool,
}

impl Remark {
    fn import(bench: &mut Bench, shop: &str, id: usize, original: Cell) -> Result<Self> {
        let out = format!("{}/text/row", bench.dir);
        let flags = format!(
            "{shop} --table feedback -m 1 --where id={id} --delete-target-dir --target-dir {out}"
        );
        let is_refused_by_default =
            unless_refused(&[Refusal::Ambiguous], bench.import(&flags))?.is_none();
        bench.import(&format!("{flags} --faithful"))?;
        let line = bench.hdfs(&format!("-cat {out}/part-m-00000"))?;
        let dialect = Dialect::default();
        let fields = read_records(&line, &dialect)?
            .into_iter()
            .next()
            .unwrap_or_default();
        let [_id, remark, ..] = &fields[..] else {
            refuse!(Malformed, "feedback has no row whose id is {id}")
        };
        Ok(Self {
            original: (original != Cell::Null).then(|| original.to_string()),
            read_back: (*remark != dialect.null_string).then(|| remark.clone()),
            line,
            is_refused_by_default,
        })
    }

    fn table_line(&self) -> Vec<String> {
        let spell = |value: &Option<String>| value.as_deref().map_or("NULL".into(), words::excerpt);
        let by_default = if self.is_refused_by_default {
            "refused"
        } else {
            "written"
        };
        row![
            spell(&self.original),
            words::one_line(self.line.trim_end(), 40),
            spell(&self.read_back),
            by_default
        ]
    }
}

fn ambiguous_text(bench: &mut Bench, shop: &str) -> Result<()> {
    // Avro can carry any text, so this copy shows what the table holds.
    let flags = "--table feedback --columns remark -m 1 --as-avrodatafile";
    bench.import(&format!(
        "{shop} {flags} --target-dir {}/text/avro",
        bench.dir
    ))?;
    let stored = bench.read("text/avro")?;
    let originals = View::column(&stored, 0)?;
    let mut remarks = Vec::new();
    for row in 0..stored.num_rows() {
        remarks.push(Remark::import(bench, shop, row + 1, originals.get(row))?);
    }
    bench.table(
        "import-text",
        "Sqoop's default text",
        &["value", "line (F)", "reads back as", "by default here"],
        remarks.iter().map(Remark::table_line),
    );
    let changed = remarks
        .iter()
        .filter(|remark| remark.read_back != remark.original)
        .count();
    bench.figure("import.text.faithful.values_changed", changed);
    Ok(())
}

fn free_form_query(bench: &mut Bench, shop: &str) -> Result<()> {
    let dir = bench.dir.clone();
    bench.write("password", "only a server would ask for this")?;
    let query = "--query 'SELECT order_id, revenue FROM orders WHERE qty > 10 AND $CONDITIONS' \
                 --split-by order_id";
    let flags =
        format!("{shop} --password-file {dir}/password {query} --target-dir {dir}/out/query");
    let rows = bench.show().import(&flags)?.rows();
    bench.figure("import.query.rows", rows);
    Ok(())
}
