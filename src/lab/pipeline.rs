//! Lab 17: the ten-mark design, run from end to end, with the totals checked at every hop.

use anyhow::Result;
use serde_json::json;

use super::measure::{number, percent, rupees};
use super::{Bench, Experiment};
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

impl Options {
    /// Writes the tills' two logs, and gives the sales and the revenue in them.
    fn trade(&self, bench: &Bench) -> Result<(u64, u64)> {
        let (mut random, mut logs, mut revenue) =
            (fastrand::Rng::with_seed(17), [String::new(), String::new()], 0);
        for day in (0..self.days * SALES_A_DAY).map(|sale| sale / SALES_A_DAY + 1) {
            let (amount, version) = (random.u64(50..2000), usize::from(day > self.days / 2));
            let mut sale = json!({"day": format!("2025-08-{day:02}"), "store": STORES[random.u8(..3) as usize], "revenue": amount});
            if version == 1 {
                sale["channel"] = json!(if random.bool() { "till" } else { "app" });
            }
            logs[version] += &format!("{sale}\n");
            revenue += amount;
        }
        for (version, log) in (1..).zip(logs) {
            bench.write(&format!("pos-v{version}.log"), log)?;
            bench.supply_filled("pos.avsc", &format!("pos-v{version}.avsc"), json!({"version": version}))?;
        }
        Ok(((self.days * SALES_A_DAY).into(), revenue))
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (shop, dir, streamed) = (bench.database("shop.db")?, bench.dir.clone(), self.trade(bench)?);
        let dated = format!(
            "CREATE TABLE invoices (day TEXT, store TEXT, revenue REAL); INSERT INTO invoices SELECT printf('2025-08-%02d', order_id % {} + 1), store, revenue FROM orders",
            self.days
        );
        bench.eval(
            &shop,
            &format!("{dated}; CREATE TABLE daily (day DATE PRIMARY KEY, sales INTEGER, revenue REAL)"),
        )?;
        bench.supply_filled("agent.conf", "agent.conf", json!({}))?;
        let source = bench
            .eval(
                &shop,
                &format!("SELECT COUNT(*) + {}, SUM(revenue) + {} FROM invoices", streamed.0, streamed.1),
            )?
            .concat();

        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        bench.show().import(&format!(
            "{shop} --table invoices -m 1 --as-avrodatafile --target-dir {dir}/out/landing/invoices"
        ))?;
        bench.show().agent("agent.conf", "--until-idle")?;
        for version in ["v1", "v2"] {
            bench.show().convert(&format!("{dir}/out/raw/{version} {dir}/out/landing/pos-{version}.avro --writer-schema {dir}/pos-{version}.avsc"))?;
        }
        bench.show().convert(&format!("{dir}/out/landing {dir}/out/sales --partition-by day"))?;
        let one_day = bench
            .show()
            .sql("SELECT SUM(revenue) FROM t WHERE day = '2025-08-02'", &[("t", "out/sales")], "--stats")?
            .1;
        let summary = "SELECT day, COUNT(*) AS sales, SUM(revenue) AS revenue FROM t GROUP BY 1";
        let every_day =
            bench.show().sql(summary, &[("t", "out/sales")], &format!("--out {dir}/out/daily.jsonl"))?.1;
        bench.show().export(&format!("{shop} --table daily --export-dir {dir}/out/daily.jsonl --update-key day --update-mode allowinsert"))?;

        let raw =
            "SELECT COUNT(*), SUM(revenue) FROM (SELECT revenue FROM a UNION ALL SELECT revenue FROM b)";
        let exported = bench.eval(&shop, "SELECT SUM(sales), SUM(revenue) FROM daily")?.concat();
        let hops = [
            ("the database and the tills", None, [number(&source[0]), number(&source[1])]),
            (
                "extracted and streamed",
                None,
                bench.numbers(raw, &[("a", "out/raw"), ("b", "out/landing/invoices")])?,
            ),
            ("landing zone, Avro", Some("out/landing"), bench.numbers(TOTALS, &[("t", "out/landing")])?),
            ("warehouse, Parquet by day", Some("out/sales"), bench.numbers(TOTALS, &[("t", "out/sales")])?),
            ("summary, back in the database", None, [number(&exported[0]), number(&exported[1])]),
        ];
        let mut lines = Vec::new();
        for (hop, folder, [sales, revenue]) in &hops {
            let sizes = folder.map(|folder| bench.sizes(folder)).transpose()?;
            lines.push(row![
                hop,
                sizes.as_ref().map(Vec::len),
                sizes.map(|sizes| sizes.iter().sum::<u64>()),
                sales,
                rupees(revenue)
            ]);
        }
        bench.table(
            "pipeline-hops",
            "Reconciled at every hop",
            &["hop", "files", "bytes", "sales", "revenue"],
            lines,
        );
        let read = [&one_day, &every_day].map(|read| read.data_bytes.get() + read.footer_bytes.get());
        let chart = Chart::bars(
            "partition-pruning",
            "Bytes that a revenue query reads",
            "bytes",
            ["one day, Parquet", "every day, Parquet", "any day, Avro landing"],
        );
        bench.chart(chart.with("bytes", [read[0], read[1], bench.size("out/landing")?]));
        let [defaulted] = bench.numbers("SELECT SUM(channel IS NULL) FROM t", &[("t", "out/sales")])?;
        bench.figure("pipeline.sales", &hops[4].2[0]);
        bench.figure("pipeline.revenue", &hops[4].2[1]);
        bench.figure(
            "pipeline.hops_agreeing",
            hops.iter().filter(|(.., totals)| *totals == hops[0].2).count(),
        );
        bench.figure("pipeline.rows_without_channel", defaulted);
        bench.figure("pipeline.partitions_skipped", one_day.files_skipped.get());
        bench.figure("pipeline.one_day_percent", percent(read[0], read[1]));
        bench.fact("days", self.days);
        bench.fact("hops", hops.len());
        Ok(())
    }
}
