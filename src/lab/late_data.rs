//! Lab 16: one day's sales through both legs, when some of them arrive after midnight.

use anyhow::Result;
use serde_json::json;

use super::measure::{percent, rupees, whole};
use super::{Bench, Experiment};
use crate::report::Chart;
use crate::row;
use crate::base::words;

const DAY: u32 = 86_400;
const SALES: u32 = 2000;
const TOTALS: &str = "SELECT COUNT(*), SUM(amount) FROM t";

#[derive(clap::Args)]
pub struct Options {
    /// The share of sales made at a till that is offline, for up to a day
    #[arg(long, default_value_t = 4, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    offline: u8,
    #[arg(long, default_value_t = 16)]
    seed: u64,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (shop, dir, mut random) =
            (bench.database("shop.db")?, bench.dir.clone(), fastrand::Rng::with_seed(self.seed));
        // When it arrived, when it was made, and its amount; times in seconds from the day's start.
        let sale = |_| {
            let (made, longest_delay) =
                (random.u32(..DAY), if random.u8(..100) < self.offline { DAY } else { 5 });
            [made + random.u32(..longest_delay), made, random.u32(50..2000)]
        };
        let mut sales: Vec<_> = (0..SALES).map(sale).collect();
        sales.sort_unstable();
        let values = words::join(sales.iter().map(|[_, made, amount]| format!("({made}, {amount})")), ", ");
        bench.eval(
            &shop,
            &format!("CREATE TABLE till (made INTEGER, amount INTEGER); INSERT INTO till VALUES {values}"),
        )?;
        let lines = |sales: &[[u32; 3]]| {
            sales
                .iter()
                .map(|[arrived, made, amount]| {
                    format!("{}\n", json!({"arrived": arrived, "made": made, "amount": amount}))
                })
                .collect::<String>()
        };
        let (on_time, late) = sales.split_at(sales.partition_point(|[arrived, ..]| *arrived < DAY));
        bench.write("before-midnight.log", lines(on_time))?;
        bench.write("after-midnight.log", lines(late))?;
        for name in ["stream", "replay"] {
            bench.supply_filled("agent.conf", &format!("{name}.conf"), json!({"name": name}))?;
        }

        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        bench.show().hdfs(&format!("-cp {dir}/before-midnight.log {dir}/out/till.log"))?;
        bench.show().agent("stream.conf", "--until-idle")?;
        let dashboard = bench.show().numbers::<2>(TOTALS, &[("t", "out/stream")])?;
        bench
            .show()
            .import(&format!("{shop} --table till -m 1 --as-parquetfile --target-dir {dir}/out/nightly"))?;
        let nightly = bench.show().numbers::<2>(TOTALS, &[("t", "out/nightly")])?;
        bench.hdfs(&format!("-appendToFile {dir}/after-midnight.log {dir}/out/till.log"))?;
        bench.agent("stream.conf", "--until-idle")?;
        bench.agent("replay.conf", "--until-idle")?;
        let replayed = bench.numbers::<2>(TOTALS, &[("t", "out/replay")])?;
        bench.convert(&format!("{dir}/out/nightly {dir}/out/view.parquet"))?;
        let overwritten = bench.numbers::<2>(TOTALS, &[("t", "out/view.parquet")])?;
        let views = [
            ("the dashboard at midnight", &dashboard),
            ("the nightly import", &nightly),
            ("Lambda: the batch overwrites the view", &overwritten),
            ("Kappa: the log is replayed", &replayed),
        ];
        bench.table(
            "late-views",
            "One day, four answers",
            &["view", "sales", "revenue"],
            views.map(|(view, [sales, revenue])| row![view, sales, rupees(revenue)]),
        );

        let (hours, total) = ([0, 1, 2, 4, 8, 12, 18, 24], whole(&nightly[0]));
        let seen_by = words::join(hours.map(|hours| format!("SUM(arrived < {})", DAY + hours * 3600)), ", ");
        let seen = bench
            .numbers::<8>(&format!("SELECT {seen_by} FROM t"), &[("t", "out/stream")])?
            .map(|count| whole(&count));
        let series =
            |name: &str, values: [u64; 8]| [row![name], values.map(words::grouped).to_vec()].concat();
        let headers: Vec<_> = std::iter::once("allowed lateness".to_string())
            .chain(hours.map(|hours| format!("{hours} h")))
            .collect();
        let lines = [
            series("totals re-emitted", seen.map(|count| count - seen[0])),
            series("sales still missing", seen.map(|count| total - count)),
        ];
        bench.table(
            "late-watermark",
            "A watermark: each late sale that it allows re-emits the day's total",
            &headers.iter().map(String::as_str).collect::<Vec<_>>(),
            lines,
        );
        let missing_at =
            |hour: u32| sales.iter().filter(|[arrived, ..]| *arrived >= DAY + hour * 3600).count() as u64;
        if !late.is_empty() {
            bench.chart(
                Chart::lines(
                    "late-sales",
                    "Sales still on their way",
                    "sales",
                    "hours after midnight",
                    0..=24,
                )
                .with("missing", (0..=24).map(missing_at)),
            );
        }

        let waits = format!(
            "SELECT (SELECT arrived - made FROM t ORDER BY 1 LIMIT 1 OFFSET {0}), (SELECT {DAY} - made FROM t ORDER BY 1 LIMIT 1 OFFSET {0})",
            SALES / 2
        );
        let [stream_wait, batch_wait] =
            bench.numbers(&waits, &[("t", "out/stream")])?.map(|seconds| whole(&seconds));
        let complete =
            |view: &[serde_json::Value; 2]| format!("{:.1}% of the day", percent(whole(&view[0]), total));
        let dimensions = [
            row![
                "latency (median)",
                format!("{:.1} hours", batch_wait as f64 / 3600.0),
                words::count(stream_wait, "second")
            ],
            row!["completeness", complete(&nightly), complete(&dashboard)],
            row!["input", "a bounded table, read once", "an endless log, followed"],
            row![
                "what lands",
                format!("{} of Parquet", words::count(bench.size("out/nightly")?, "byte")),
                format!("{} of raw events", words::count(bench.size("out/stream")?, "byte"))
            ],
            row!["after a failure", "run it again", "resume from a position"],
        ];
        bench.table(
            "batch-against-streaming",
            "Batch against streaming",
            &["dimension", "batch", "streaming"],
            dimensions,
        );
        bench.figure("late.sales", total);
        bench.figure("late.missed_at_midnight", total - whole(&dashboard[0]));
        bench.figure("late.percent", percent(total - whole(&dashboard[0]), total));
        bench.figure("late.revenue", [&dashboard[1], &nightly[1]]);
        bench.figure("late.lambda_equals_kappa", overwritten == replayed);
        Ok(())
    }
}
