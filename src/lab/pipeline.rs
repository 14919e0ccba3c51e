//! Lab 17: a whole pipeline, from a database and two logs, through Avro and Parquet, and back to
//! the database. The totals are checked at every stage, which the lab calls a hop.

use anyhow::Result;
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::measure::percent;
use super::rows::{Money, Totals};
use crate::format::Meter;
use crate::report::Chart;
use crate::row;

const STORES: [&str; 3] = ["Vijayawada", "Guntur", "Hyderabad"];
const SALES_A_DAY: u32 = 200;
const TOTALS: &str = "SELECT COUNT(*), SUM(revenue) FROM t";

#[derive(clap::Args)]
pub struct Options {
    /// Days of trade. The tills gain a field halfway
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u32).range(2..=31))]
    days: u32,
}

/// What two revenue queries read from the warehouse.
struct Reads {
    one_day: Meter,
    every_day: Meter,
}

/// One stage of the pipeline, and the totals that are found there.
struct Hop {
    name: &'static str,
    totals: Totals,
    /// `None` if the stage is not one folder.
    file_sizes: Option<Vec<u64>>,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let shop = bench.database("shop.db")?;
        let invoices = self.make_invoices(bench, &shop)?;
        let tills = self.make_till_logs(bench)?;
        let source = Totals {
            rows: invoices.rows + tills.rows,
            revenue: Money(invoices.revenue.0 + tills.revenue.0),
        };
        let reads = run_pipeline(bench, &shop)?;
        hops_table(bench, &shop, source)?;
        let without_channel: u64 =
            bench.sql_one("SELECT SUM(channel IS NULL) FROM t", &[("t", "out/sales")])?;
        bench.figure("pipeline.rows_without_channel", without_channel);
        bench.fact("days", self.days);
        pruning_chart(bench, &reads)
    }
}

impl Options {
    /// The table that Sqoop imports, and the empty one that it exports to.
    fn make_invoices(&self, bench: &mut Bench, shop: &str) -> Result<Totals> {
        let statements = format!(
            "CREATE TABLE invoices (day TEXT, store TEXT, revenue REAL);
             INSERT INTO invoices
             SELECT printf('2025-08-%02d', order_id % {} + 1), store, revenue FROM orders;
             CREATE TABLE daily (day DATE PRIMARY KEY, sales INTEGER, revenue REAL)",
            self.days
        );
        bench.execute(shop, &statements)?;
        bench.eval_one(shop, "SELECT COUNT(*), SUM(revenue) FROM invoices")
    }

    /// The two logs that Flume follows. The second has a field that the first lacks.
    fn make_till_logs(&self, bench: &Bench) -> Result<Totals> {
        let mut random = fastrand::Rng::with_seed(17);
        let mut totals = Totals {
            rows: 0,
            revenue: Money(0.0),
        };
        let halfway = self.days / 2;
        for (version, days) in [(1, 1..=halfway), (2, halfway + 1..=self.days)] {
            let mut log = String::new();
            for day in days.flat_map(|day| (0..SALES_A_DAY).map(move |_| day)) {
                let revenue = random.u64(50..2000);
                let store = STORES[usize::from(random.u8(..3))];
                let mut sale =
                    json!({"day": format!("2025-08-{day:02}"), "store": store, "revenue": revenue});
                if version == 2 {
                    sale["channel"] = json!(if random.bool() { "till" } else { "app" });
                }
                log += &format!("{sale}\n");
                totals.rows += 1;
                totals.revenue.0 += revenue as f64;
            }
            bench.write(&format!("pos-v{version}.log"), log)?;
            bench.supply_filled(
                "pos.avsc",
                &format!("pos-v{version}.avsc"),
                json!({"version": version}),
            )?;
        }
        Ok(totals)
    }
}

fn run_pipeline(bench: &mut Bench, shop: &str) -> Result<Reads> {
    let dir = bench.dir.clone();
    let out = format!("{dir}/out");
    bench.supply_filled("agent.conf", "agent.conf", json!({}))?;
    bench.start_afresh("out")?;

    // Land both legs as Avro.
    bench.show().import(&format!(
        "{shop} --table invoices -m 1 --as-avrodatafile --target-dir {out}/landing/invoices"
    ))?;
    bench.show().agent("agent.conf", "--until-idle")?;
    for version in ["v1", "v2"] {
        let schema = format!("--writer-schema {dir}/pos-{version}.avsc");
        bench.show().convert(&format!(
            "{out}/raw/{version} {out}/landing/pos-{version}.avro {schema}"
        ))?;
    }

    // Build the warehouse, query it, and send the summary back to the database.
    bench
        .show()
        .convert(&format!("{out}/landing {out}/sales --partition-by day"))?;
    let warehouse = &[("t", "out/sales")];
    let one_day = bench.show().sql_reads(
        "--stats",
        "SELECT SUM(revenue) FROM t WHERE day = '2025-08-02'",
        warehouse,
    )?;
    let summary = "SELECT day, COUNT(*) AS sales, SUM(revenue) AS revenue FROM t GROUP BY 1";
    let every_day =
        bench
            .show()
            .sql_reads(&format!("--out {out}/daily.jsonl"), summary, warehouse)?;
    let by_day = "--update-key day --update-mode allowinsert";
    bench.show().export(&format!(
        "{shop} --table daily --export-dir {out}/daily.jsonl {by_day}"
    ))?;
    Ok(Reads { one_day, every_day })
}

impl Hop {
    fn in_folder(bench: &mut Bench, name: &'static str, folder: &str) -> Result<Self> {
        Ok(Self {
            name,
            totals: bench.sql_one(TOTALS, &[("t", folder)])?,
            file_sizes: Some(bench.sizes(folder)?),
        })
    }

    fn line(&self) -> Vec<String> {
        let files = self.file_sizes.as_ref().map(Vec::len);
        let bytes = self
            .file_sizes
            .as_ref()
            .map(|sizes| sizes.iter().sum::<u64>());
        row![
            self.name,
            files,
            bytes,
            self.totals.rows,
            self.totals.revenue.rupees()
        ]
    }
}

fn hops_table(bench: &mut Bench, shop: &str, source: Totals) -> Result<()> {
    let both_legs = "SELECT COUNT(*), SUM(revenue) FROM (SELECT revenue FROM a UNION ALL SELECT \
                     revenue FROM b)";
    let extracted = bench.sql_one(
        both_legs,
        &[("a", "out/raw"), ("b", "out/landing/invoices")],
    )?;
    let exported: Totals = bench.eval_one(shop, "SELECT SUM(sales), SUM(revenue) FROM daily")?;
    let hops = [
        Hop {
            name: "the database and the tills",
            totals: source,
            file_sizes: None,
        },
        Hop {
            name: "extracted and streamed",
            totals: extracted,
            file_sizes: None,
        },
        Hop::in_folder(bench, "landing zone, Avro", "out/landing")?,
        Hop::in_folder(bench, "warehouse, Parquet by day", "out/sales")?,
        Hop {
            name: "summary, back in the database",
            totals: exported,
            file_sizes: None,
        },
    ];
    let headers = ["hop", "files", "bytes", "sales", "revenue"];
    bench.table(
        "pipeline-hops",
        "Reconciled at every hop",
        &headers,
        hops.iter().map(Hop::line),
    );
    bench.figure("pipeline.sales", exported.rows);
    bench.figure("pipeline.revenue", exported.revenue);
    bench.figure(
        "pipeline.hops_agreeing",
        hops.iter().filter(|hop| hop.totals == source).count(),
    );
    bench.fact("hops", hops.len());
    Ok(())
}

fn pruning_chart(bench: &mut Bench, Reads { one_day, every_day }: &Reads) -> Result<()> {
    let labels = [
        "one day, Parquet",
        "every day, Parquet",
        "any day, Avro landing",
    ];
    let bytes = [
        one_day.total_bytes(),
        every_day.total_bytes(),
        bench.size("out/landing")?,
    ];
    let chart = Chart::bars(
        "partition-pruning",
        "Bytes that a revenue query reads",
        "bytes",
        labels,
    );
    bench.chart(chart.with("bytes", bytes));
    bench.figure("pipeline.partitions_skipped", one_day.files_skipped.get());
    bench.figure(
        "pipeline.one_day_percent",
        percent(one_day.total_bytes(), every_day.total_bytes()),
    );
    Ok(())
}
