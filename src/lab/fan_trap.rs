//! Lab 15: a join between tables of different grain, and the bytes that a join moves.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::bench::{Bench, Experiment};
use super::commands::Tables;
use super::data;
use super::measure::ratio;
use super::rows::{Label, Money, Totals};
use crate::report::Chart;
use crate::row;

const ORDERS_AND_EVENTS: Tables = &[("o", "out/orders"), ("e", "out/events")];
const WEB_ORDERS: &str = "CREATE TABLE web_orders AS
    SELECT rowid AS order_id, '10.0.0.' || ((rowid - 1) % 4 + 1) AS host, revenue FROM sales";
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
        let dir = bench.dir.clone();
        let shop = bench.database("shop.db")?;
        bench.execute(&shop, WEB_ORDERS)?;
        bench.write(
            "access.log",
            data::log_lines(&bench.workbench.course)?.concat(),
        )?;
        bench.supply_filled("agent.conf", "agent.conf", json!({}))?;
        bench.start_afresh("out")?;
        bench.show().import(&format!(
            "{shop} --table web_orders -m 1 --as-parquetfile --target-dir {dir}/out/orders"
        ))?;
        let ingested_events = bench
            .show()
            .agent("agent.conf", "--until-idle")?
            .delivered();
        hosts_table(bench, ingested_events)?;
        versions_table(bench)?;
        movement_table(bench, self.workers.into())
    }
}

/// One host's orders and events, each counted before the two were joined.
#[derive(Deserialize)]
struct Host {
    name: Label,
    orders: u64,
    revenue: Money,
    events: u64,
    errors: u64,
}

fn hosts_table(bench: &mut Bench, ingested_events: u64) -> Result<()> {
    let join_first = "SELECT COUNT(*), SUM(revenue) FROM e JOIN o USING (host)";
    let aggregate_first = "SELECT * FROM (SELECT host, COUNT(*) AS orders, SUM(revenue) AS \
                           revenue FROM o GROUP BY 1) JOIN (SELECT host, COUNT(*) AS events, \
                           SUM(status = 500) AS errors FROM e GROUP BY 1) USING (host) ORDER BY 1";
    let joined: Totals = bench.show().sql_one(join_first, ORDERS_AND_EVENTS)?;
    let hosts: Vec<Host> = bench.show().sql(aggregate_first, ORDERS_AND_EVENTS)?;
    let all = Host {
        name: Label("all, aggregated first".into()),
        orders: hosts.iter().map(|host| host.orders).sum(),
        revenue: hosts.iter().map(|host| host.revenue).sum(),
        events: hosts.iter().map(|host| host.events).sum(),
        errors: hosts.iter().map(|host| host.errors).sum(),
    };

    let line = |host: &Host| {
        row![
            host.name,
            host.orders,
            host.revenue.rupees(),
            host.events,
            host.errors
        ]
    };
    let mut lines: Vec<_> = hosts.iter().chain([&all]).map(line).collect();
    lines.push(row![
        "all, joined first",
        "-",
        joined.revenue.rupees(),
        joined.rows,
        "-"
    ]);
    bench.table(
        "fan-trap",
        "Orders and events, by host",
        &["host", "orders", "revenue", "events", "errors"],
        lines,
    );
    let chart = Chart::bars(
        "fan-trap",
        "Revenue that the report shows",
        "rupees",
        ["aggregated first", "joined first"],
    );
    bench.chart(chart.with("revenue", [all.revenue.rounded(), joined.revenue.rounded()]));
    bench.figure("fan_trap.joined_events", joined.rows);
    bench.figure("fan_trap.joined_revenue", joined.revenue);
    bench.figure("fan_trap.ingested_events", ingested_events);
    bench.figure("fan_trap.true_revenue", all.revenue);
    bench.figure(
        "fan_trap.orders_by_host",
        hosts.iter().map(|host| host.orders).collect::<Vec<_>>(),
    );
    bench.figure(
        "fan_trap.revenue_by_host",
        hosts.iter().map(|host| host.revenue).collect::<Vec<_>>(),
    );
    bench.figure(
        "fan_trap.errors_by_host",
        hosts.iter().map(|host| host.errors).collect::<Vec<_>>(),
    );
    Ok(())
}

#[derive(Deserialize)]
struct Joined {
    events: u64,
    in_rack_c: Option<u64>,
}

fn versions_table(bench: &mut Bench) -> Result<()> {
    bench.supply_filled("hosts.csv", "hosts.csv", json!({}))?;
    let time = "substr(line, instr(line, ':') + 1, 8)";
    let joins = [
        ("on host alone", String::new()),
        ("to the current version", "WHERE is_current".into()),
        (
            "to the version of the time",
            format!("WHERE {time} >= valid_from AND {time} < valid_to"),
        ),
    ];
    let mut lines = Vec::new();
    let mut events = Vec::new();
    for (case, condition) in joins {
        let query =
            format!("SELECT COUNT(*), SUM(rack = 'C') FROM e JOIN h USING (host) {condition}");
        let joined: Joined = bench.sql_one(&query, &[("e", "out/events"), ("h", "hosts.csv")])?;
        lines.push(row![case, joined.events, joined.in_rack_c]);
        events.push(joined.events);
    }
    bench.table(
        "fan-trap-versions",
        "A dimension with two versions of one host, which moved to rack C at 11:00",
        &["events joined", "events", "put in rack C"],
        lines,
    );
    bench.figure("fan_trap.versioned.events", events);
    Ok(())
}

/// A row on its way to a join: its key, and the rest of it as a line of CSV.
#[derive(Deserialize)]
struct Keyed {
    host: Label,
    rest: Label,
}

impl Keyed {
    fn bytes(&self) -> u64 {
        format!("{},{}", self.host, self.rest).len() as u64
    }
}

/// Rows start on the workers in turn. A shuffle sends each to the worker that its key hashes to.
fn shuffled_bytes(rows: &[Keyed], workers: u64) -> u64 {
    let owner = |row: &Keyed| u64::from(crc32fast::hash(row.host.0.as_bytes())) % workers;
    let placed = rows.iter().zip((0..workers).cycle());
    placed
        .filter(|(row, worker)| owner(row) != *worker)
        .map(|(row, _)| row.bytes())
        .sum()
}

fn movement_table(bench: &mut Bench, workers: u64) -> Result<()> {
    let events: Vec<Keyed> = bench.sql("SELECT host, line FROM e", ORDERS_AND_EVENTS)?;
    let orders: Vec<Keyed> = bench.sql(
        "SELECT host, order_id || ',' || revenue FROM o",
        ORDERS_AND_EVENTS,
    )?;
    let other_workers = workers - 1;
    let broadcast = orders.iter().map(Keyed::bytes).sum::<u64>() * other_workers;
    let shuffle = shuffled_bytes(&events, workers) + shuffled_bytes(&orders, workers);
    let broadcast_mb = DIMENSION_MB * other_workers;
    let shuffle_mb = (EVENTS_MB + DIMENSION_MB) * other_workers / workers;
    bench.table(
        "fan-trap-joins",
        format!("Bytes that cross between {workers} workers"),
        &["join", "these rows", "MB, scaled to 2 TB and 40 MB"],
        [
            row!["broadcast the small side", broadcast, broadcast_mb],
            row!["shuffle both sides", shuffle, shuffle_mb],
        ],
    );
    bench.figure("fan_trap.moved_bytes", [broadcast, shuffle]);
    bench.figure(
        "fan_trap.scaled.shuffle_over_broadcast",
        ratio(shuffle_mb, broadcast_mb).round() as u64,
    );
    Ok(())
}
