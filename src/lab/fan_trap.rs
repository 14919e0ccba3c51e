//! Lab 15: a join between tables of different grain, and the bytes that a join moves.

use anyhow::Result;
use serde_json::{Value, json};

use super::measure::{number, ratio, rupees, whole};
use super::{Bench, Experiment, data};
use crate::report::Chart;
use crate::row;

const TABLES: [(&str, &str); 2] = [("o", "out/orders"), ("e", "out/events")];
/// The exam's sizes, in MB.
const EVENTS_MB: u64 = 2_000_000;
const DIMENSION_MB: u64 = 40;

#[derive(clap::Args)]
pub struct Options {
    /// Workers that the join is spread over
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(2..=1000))]
    workers: u16,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (shop, dir) = (bench.database("shop.db")?, bench.dir.clone());
        bench.eval(&shop, "CREATE TABLE web_orders AS SELECT rowid AS order_id, '10.0.0.' || ((rowid - 1) % 4 + 1) AS host, revenue FROM sales")?;
        bench.write("access.log", data::log_lines(&bench.workbench.course)?.concat())?;
        bench.supply_filled("agent.conf", "agent.conf", json!({}))?;
        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        bench.show().import(&format!(
            "{shop} --table web_orders -m 1 --as-parquetfile --target-dir {dir}/out/orders"
        ))?;
        let ingested = bench.show().agent("agent.conf", "--until-idle")?.delivered();
        let [events, revenue] =
            bench.show().numbers("SELECT COUNT(*), SUM(revenue) FROM e JOIN o USING (host)", &TABLES)?;
        let by_host = "SELECT * FROM (SELECT host, COUNT(*) AS orders, SUM(revenue) AS revenue FROM o GROUP BY 1) JOIN \
                       (SELECT host, COUNT(*) AS events, SUM(status = 500) AS errors FROM e GROUP BY 1) USING (host) ORDER BY 1";
        let (hosts, _) = bench.show().sql(by_host, &TABLES, "")?;
        let column = |index: usize| hosts.iter().map(|host| number(&host[index])).collect::<Vec<_>>();
        let total =
            |index: usize| number(&column(index).iter().filter_map(Value::as_f64).sum::<f64>().to_string());

        let lines = hosts.iter().map(|host| {
            row![host[0], number(&host[1]), rupees(&number(&host[2])), number(&host[3]), number(&host[4])]
        });
        let totals = [
            row!["all, aggregated first", total(1), rupees(&total(2)), total(3), total(4)],
            row!["all, joined first", "-", rupees(&revenue), events, "-"],
        ];
        bench.table(
            "fan-trap",
            "Orders and events, by host",
            &["host", "orders", "revenue", "events", "errors"],
            lines.chain(totals),
        );
        bench.chart(
            Chart::bars(
                "fan-trap",
                "Revenue that the report shows",
                "rupees",
                ["aggregated first", "joined first"],
            )
            .with("revenue", [whole(&total(2)), whole(&revenue)]),
        );
        bench.figure("fan_trap.joined_events", events);
        bench.figure("fan_trap.joined_revenue", revenue);
        bench.figure("fan_trap.ingested_events", ingested);
        bench.figure("fan_trap.true_revenue", total(2));
        bench.figure("fan_trap.orders_by_host", column(1));
        bench.figure("fan_trap.revenue_by_host", column(2));
        bench.figure("fan_trap.errors_by_host", column(4));
        versions(bench)?;
        self.movement(bench)
    }
}

fn versions(bench: &mut Bench) -> Result<()> {
    bench.supply_filled("hosts.csv", "hosts.csv", json!({}))?;
    let time = "substr(line, instr(line, ':') + 1, 8)";
    let joins = [
        ("on host alone", String::new()),
        ("to the current version", "WHERE is_current".into()),
        ("to the version of the time", format!("WHERE {time} >= valid_from AND {time} < valid_to")),
    ];
    let (mut lines, mut counts) = (Vec::new(), Vec::new());
    for (join, condition) in joins {
        let [events, moved] = bench.numbers(
            &format!("SELECT COUNT(*), SUM(rack = 'C') FROM e JOIN h USING (host) {condition}"),
            &[TABLES[1], ("h", "hosts.csv")],
        )?;
        lines.push(row![join, events, moved]);
        counts.push(events);
    }
    bench.table(
        "fan-trap-versions",
        "A dimension with two versions of one host, which moved to rack C at 11:00",
        &["events joined", "events", "put in rack C"],
        lines,
    );
    bench.figure("fan_trap.versioned.events", counts);
    Ok(())
}

impl Options {
    /// Rows start on the workers in turn. A shuffle sends each to the worker that its key hashes to.
    fn movement(&self, bench: &mut Bench) -> Result<()> {
        let workers = u64::from(self.workers);
        let [events, orders] = ["SELECT host, line FROM e", "SELECT host, order_id, revenue FROM o"]
            .map(|query| bench.sql(query, &TABLES, "").map(|(rows, _)| rows));
        let (events, orders) = (events?, orders?);
        let bytes = |row: &Vec<String>| row.join(",").len() as u64;
        let moved = |rows: &[Vec<String>]| -> u64 {
            rows.iter()
                .zip((0..workers).cycle())
                .filter(|(row, worker)| u64::from(crc32fast::hash(row[0].as_bytes())) % workers != *worker)
                .map(|(row, _)| bytes(row))
                .sum()
        };
        let measured =
            [orders.iter().map(bytes).sum::<u64>() * (workers - 1), moved(&events) + moved(&orders)];
        let scaled = [DIMENSION_MB * (workers - 1), (EVENTS_MB + DIMENSION_MB) * (workers - 1) / workers];
        let lines = ["broadcast the small side", "shuffle both sides"]
            .into_iter()
            .enumerate()
            .map(|(index, join)| row![join, measured[index], scaled[index]]);
        bench.table(
            "fan-trap-joins",
            format!("Bytes that cross between {workers} workers"),
            &["join", "these rows", "MB, scaled to 2 TB and 40 MB"],
            lines,
        );
        bench.figure("fan_trap.moved_bytes", measured);
        bench.figure("fan_trap.scaled.shuffle_over_broadcast", ratio(scaled[1], scaled[0]).round() as u64);
        Ok(())
    }
}
