//! Lab 1: the table that every later check comes back to.

use anyhow::Result;
use serde::Deserialize;

use super::bench::{Bench, Experiment};
use super::rows::{Label, Money, Totals};
use crate::db::sample;
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The column to break the totals down by
    #[arg(long, default_value = "store", value_parser = ["store", "region", "product", "category"])]
    group_by: String,
}

#[derive(Deserialize)]
struct Group {
    name: Label,
    rows: u64,
    revenue: Money,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        sample::ensure(&bench.workbench)?;
        let shop = bench.database("shop.db")?;
        totals(bench, &shop)?;
        groups(bench, &shop, &self.group_by)?;
        let tables = bench.show().list_tables(&shop)?;
        bench.fact("tables", tables.join(", "));
        Ok(())
    }
}

fn totals(bench: &mut Bench, shop: &str) -> Result<()> {
    bench.supply("sales.csv")?;
    let sales: Totals = bench.show().sql_one(
        "SELECT COUNT(*), SUM(revenue) FROM sales",
        &[("sales", "sales.csv")],
    )?;
    let orders: Totals = bench
        .show()
        .eval_one(shop, "SELECT COUNT(*), SUM(revenue) FROM orders")?;
    bench.table(
        "seed-totals",
        "The unit's rows, and the table made from them",
        &["source", "rows", "revenue"],
        [
            row!["sales.csv", sales.rows, sales.revenue.rupees()],
            row!["orders", orders.rows, orders.revenue.rupees()],
        ],
    );
    bench.figure("orders.rows", orders.rows);
    bench.figure("orders.revenue", orders.revenue);
    bench.figure("orders.copies", orders.rows / sales.rows.max(1));
    bench.figure("sales.rows", sales.rows);
    bench.figure("sales.revenue", sales.revenue);
    Ok(())
}

fn groups(bench: &mut Bench, shop: &str, by: &str) -> Result<()> {
    let query = format!("SELECT {by}, COUNT(*), SUM(revenue) FROM orders GROUP BY 1");
    let groups: Vec<Group> = bench.show().eval(shop, &query)?;
    let lines = groups
        .iter()
        .map(|group| row![group.name, group.rows, group.revenue.rupees()]);
    bench.table(
        "seed-groups",
        format!("Orders by {by}"),
        &[by, "rows", "revenue"],
        lines,
    );
    let names = groups.iter().map(|group| &group.name);
    let revenues = groups.iter().map(|group| group.revenue.rounded());
    bench.chart(
        Chart::bars("revenue", format!("Revenue by {by}"), "rupees", names)
            .with("revenue", revenues),
    );
    Ok(())
}
