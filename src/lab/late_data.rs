//! Lab 16: one day's sales through both legs, when some of them arrive after midnight.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::measure::percent;
use super::rows::Totals;
use crate::base::words;
use crate::report::Chart;
use crate::row;

const HOUR: u32 = 3600;
const DAY: u32 = 24 * HOUR;
const SALES: u32 = 2000;
const TOTALS: &str = "SELECT COUNT(*), SUM(amount) FROM t";

#[derive(clap::Args)]
pub struct Options {
    /// The share of sales made at a till that is offline, for up to a day
    #[arg(long, default_value_t = 4, value_name = "PERCENT")]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=100))]
    offline: u8,
    /// Another number gives another day of sales
    #[arg(long, default_value_t = 16)]
    seed: u64,
}

/// Its two times are in seconds from the start of the day.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Sale {
    arrived: u32,
    made: u32,
    amount: u32,
}

/// The day's totals, as four readers see them.
struct Views {
    dashboard: Totals,
    nightly: Totals,
    lambda: Totals,
    kappa: Totals,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let sales = self.sales();
        let views = ingest(bench, &sales)?;
        views_table(bench, &views);
        watermark_table(bench, views.nightly.rows)?;
        missing_chart(bench, &sales);
        comparison_table(bench, &views)?;

        let missed = views.nightly.rows - views.dashboard.rows;
        bench.figure("late.sales", views.nightly.rows);
        bench.figure("late.missed_at_midnight", missed);
        bench.figure("late.percent", percent(missed, views.nightly.rows));
        bench.figure(
            "late.revenue",
            [views.dashboard.revenue, views.nightly.revenue],
        );
        bench.figure("late.lambda_equals_kappa", views.lambda == views.kappa);
        Ok(())
    }
}

impl Options {
    /// In the order of their arrival.
    fn sales(&self) -> Vec<Sale> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut sales = Vec::new();
        for _ in 0..SALES {
            let made = random.u32(..DAY);
            let longest_delay = if random.u8(..100) < self.offline {
                DAY
            } else {
                5
            };
            sales.push(Sale {
                arrived: made + random.u32(..longest_delay),
                made,
                amount: random.u32(50..2000),
            });
        }
        sales.sort_unstable();
        sales
    }
}

fn as_log(sales: &[Sale]) -> String {
    sales
        .iter()
        .map(|sale| format!("{}\n", json!(sale)))
        .collect()
}

/// Sends the sales through Flume as they arrive, and through Sqoop once they all have.
fn ingest(bench: &mut Bench, sales: &[Sale]) -> Result<Views> {
    let dir = bench.dir.clone();
    let shop = bench.database("shop.db")?;
    let values = words::join(
        sales
            .iter()
            .map(|sale| format!("({}, {})", sale.made, sale.amount)),
        ", ",
    );
    bench.execute(
        &shop,
        &format!(
            "CREATE TABLE till (made INTEGER, amount INTEGER); INSERT INTO till VALUES {values}"
        ),
    )?;
    let (on_time, late) = sales.split_at(sales.partition_point(|sale| sale.arrived < DAY));
    bench.write("before-midnight.log", as_log(on_time))?;
    bench.write("after-midnight.log", as_log(late))?;
    for name in ["stream", "replay"] {
        bench.supply_filled("agent.conf", &format!("{name}.conf"), json!({"name": name}))?;
    }

    bench.start_afresh("out")?;
    bench
        .show()
        .hdfs(&format!("-cp {dir}/before-midnight.log {dir}/out/till.log"))?;
    bench.show().agent("stream.conf", "--until-idle")?;
    let dashboard = bench.show().sql_one(TOTALS, &[("t", "out/stream")])?;
    bench.show().import(&format!(
        "{shop} --table till -m 1 --as-parquetfile --target-dir {dir}/out/nightly"
    ))?;
    let nightly = bench.show().sql_one(TOTALS, &[("t", "out/nightly")])?;

    bench.hdfs(&format!(
        "-appendToFile {dir}/after-midnight.log {dir}/out/till.log"
    ))?;
    bench.agent("stream.conf", "--until-idle")?;
    bench.agent("replay.conf", "--until-idle")?;
    let kappa = bench.sql_one(TOTALS, &[("t", "out/replay")])?;
    bench.convert(&format!("{dir}/out/nightly {dir}/out/view.parquet"))?;
    let lambda = bench.sql_one(TOTALS, &[("t", "out/view.parquet")])?;
    Ok(Views {
        dashboard,
        nightly,
        lambda,
        kappa,
    })
}

fn views_table(bench: &mut Bench, views: &Views) {
    let line = |view: &str, totals: Totals| row![view, totals.rows, totals.revenue.rupees()];
    let lines = [
        line("the dashboard at midnight", views.dashboard),
        line("the nightly import", views.nightly),
        line("Lambda: the batch overwrites the view", views.lambda),
        line("Kappa: the log is replayed", views.kappa),
    ];
    bench.table(
        "late-views",
        "One day, four answers",
        &["view", "sales", "revenue"],
        lines,
    );
}

fn watermark_table(bench: &mut Bench, all_sales: u64) -> Result<()> {
    const HOURS: [u32; 8] = [0, 1, 2, 4, 8, 12, 18, 24];
    let arrived_by = words::join(
        HOURS.map(|hours| format!("SUM(arrived < {})", DAY + hours * HOUR)),
        ", ",
    );
    let seen: [u64; 8] = bench.sql_one(
        &format!("SELECT {arrived_by} FROM t"),
        &[("t", "out/stream")],
    )?;
    let [seen_at_midnight, ..] = seen;
    let line = |name: &str, cells: [String; 8]| {
        [name.to_string()]
            .into_iter()
            .chain(cells)
            .collect::<Vec<_>>()
    };
    let headers = line("allowed lateness", HOURS.map(|hours| format!("{hours} h")));
    bench.table(
        "late-watermark",
        "A watermark: each late sale that it allows re-emits the day's total",
        &headers.iter().map(String::as_str).collect::<Vec<_>>(),
        [
            line(
                "totals re-emitted",
                seen.map(|count| words::grouped(count - seen_at_midnight)),
            ),
            line(
                "sales still missing",
                seen.map(|count| words::grouped(all_sales - count)),
            ),
        ],
    );
    Ok(())
}

fn missing_chart(bench: &mut Bench, sales: &[Sale]) {
    let missing_at = |hours: u32| {
        sales
            .iter()
            .filter(|sale| sale.arrived >= DAY + hours * HOUR)
            .count() as u64
    };
    if missing_at(0) > 0 {
        let chart = Chart::lines(
            "late-sales",
            "Sales still on their way",
            "sales",
            "hours after midnight",
            0..=24,
        );
        bench.chart(chart.with("missing", (0..=24).map(missing_at)));
    }
}

/// The median of the seconds between a sale and its landing.
#[derive(Deserialize)]
struct Waits {
    streaming: u64,
    batch: u64,
}

fn comparison_table(bench: &mut Bench, views: &Views) -> Result<()> {
    let median = |wait: &str| {
        format!(
            "(SELECT {wait} FROM t ORDER BY 1 LIMIT 1 OFFSET {})",
            SALES / 2
        )
    };
    let query = format!(
        "SELECT {}, {}",
        median("arrived - made"),
        median(&format!("{DAY} - made"))
    );
    let waits: Waits = bench.sql_one(&query, &[("t", "out/stream")])?;
    let batch_hours = waits.batch as f64 / f64::from(HOUR);
    let share = |view: Totals| format!("{:.1}% of the day", percent(view.rows, views.nightly.rows));
    let batch_bytes = words::count(bench.size("out/nightly")?, "byte");
    let stream_bytes = words::count(bench.size("out/stream")?, "byte");
    let lines = [
        row![
            "latency (median)",
            format!("{batch_hours:.1} hours"),
            words::count(waits.streaming, "second")
        ],
        row!["completeness", share(views.nightly), share(views.dashboard)],
        row![
            "input",
            "a bounded table, read once",
            "an endless log, followed"
        ],
        row![
            "what lands",
            format!("{batch_bytes} of Parquet"),
            format!("{stream_bytes} of raw events")
        ],
        row!["after a failure", "run it again", "resume from a position"],
    ];
    bench.table(
        "batch-against-streaming",
        "Batch against streaming",
        &["dimension", "batch", "streaming"],
        lines,
    );
    Ok(())
}
