//! Lab 1: the table that every later check comes back to.

use anyhow::Result;

use super::measure::{number, rupees, whole};
use super::{Bench, Experiment};
use crate::report::Chart;
use crate::row;

#[derive(clap::Args)]
pub struct Options {
    /// The column to break the totals down by
    #[arg(long, default_value = "store", value_parser = ["store", "region", "product", "category"])]
    group_by: String,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        crate::db::sample::ensure(&bench.workbench)?;
        let (shop, by) = (bench.database("shop.db")?, &self.group_by);
        bench.supply("sales.csv")?;
        let [sales_rows, sales_revenue] =
            bench.show().numbers("SELECT COUNT(*), SUM(revenue) FROM sales", &[("sales", "sales.csv")])?;
        let orders: Vec<_> = bench
            .show()
            .eval(&shop, "SELECT COUNT(*), SUM(revenue) FROM orders")?
            .concat()
            .iter()
            .map(|cell| number(cell))
            .collect();
        let groups = bench
            .show()
            .eval(&shop, &format!("SELECT {by}, COUNT(*), SUM(revenue) FROM orders GROUP BY 1"))?;
        let tables = bench.show().sqoop(&format!("list-tables {shop}"))?.1;

        let totals = [
            row!["sales.csv", sales_rows, rupees(&sales_revenue)],
            row!["orders", orders[0], rupees(&orders[1])],
        ];
        bench.table(
            "seed-totals",
            "The unit's rows, and the table made from them",
            &["source", "rows", "revenue"],
            totals,
        );
        let rows = groups.iter().map(|group| row![group[0], number(&group[1]), rupees(&number(&group[2]))]);
        bench.table("seed-groups", format!("Orders by {by}"), &[by, "rows", "revenue"], rows);
        let chart = Chart::bars(
            "revenue",
            format!("Revenue by {by}"),
            "rupees",
            groups.iter().map(|group| &group[0]),
        );
        bench.chart(chart.with("revenue", groups.iter().map(|group| whole(&number(&group[2])))));
        bench.figure("orders.rows", &orders[0]);
        bench.figure("orders.revenue", &orders[1]);
        bench.figure("orders.copies", whole(&orders[0]) / whole(&sales_rows).max(1));
        bench.figure("sales.rows", sales_rows);
        bench.figure("sales.revenue", sales_revenue);
        bench.fact("tables", tables.lines().collect::<Vec<_>>().join(", "));
        Ok(())
    }
}
