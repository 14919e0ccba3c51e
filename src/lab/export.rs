//! Lab 6: what an export costs, and what it leaves behind when it fails.

use anyhow::Result;

use super::measure::{Server, number, whole};
use super::{Bench, Experiment};
use crate::report::Chart;
use crate::row;

const ORDERS: &str = "order_id INT PRIMARY KEY, store TEXT, region TEXT, product TEXT, category TEXT, qty INT, revenue DECIMAL(10,2)";
const NOTES: &str = "id INT PRIMARY KEY, note TEXT";
const TABLE: &str = "ingestlab_lab6";

#[derive(clap::Args)]
pub struct Options {
    /// Rows in each batched INSERT
    #[arg(long, default_value_t = 100, value_name = "ROWS", value_parser = clap::value_parser!(u16).range(1..=1000))]
    batch: u16,
    /// The row whose qty is spoilt
    #[arg(long, default_value_t = 50, value_name = "ROW", value_parser = clap::value_parser!(u8).range(1..=90))]
    bad_row: u8,
    #[command(flatten)]
    server: Server,
}

struct Target(String);

impl Target {
    /// Exports into an empty table. Gives the statements if it worked, and the rows that the table then has.
    fn load(
        &self,
        bench: &mut Bench,
        columns: &str,
        source: &str,
        flags: &str,
        is_shown: bool,
    ) -> Result<(Option<u64>, u64)> {
        let Self(connect) = self;
        bench
            .show_if(is_shown)
            .eval(connect, &format!("DROP TABLE IF EXISTS {TABLE}; CREATE TABLE {TABLE} ({columns})"))?;
        let line = format!("{connect} --table {TABLE} --export-dir {}/{source} {flags}", bench.dir);
        let exported = bench.show_if(is_shown).export(&line);
        let rows =
            whole(&number(&bench.eval(connect, &format!("SELECT COUNT(*) FROM {TABLE}"))?.concat().concat()));
        Ok((exported.ok().map(|exported| exported.statements), rows))
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let (shop, dir) = (bench.database("shop.db")?, bench.dir.clone());
        let (target, has_copy) = (
            Target(self.server.flags().unwrap_or(shop.clone())),
            self.server.connect.as_ref().is_some_and(|url| url.starts_with("jdbc:postgresql")),
        );
        bench
            .show()
            .import(&format!("{shop} --table orders --target-dir {dir}/orders --delete-target-dir"))?;
        bench.show().convert(&format!("{dir}/orders {dir}/orders.orc"))?;
        let per_statement = |rows: u16| format!("-Dsqoop.export.records.per.statement={rows}");
        let mut ways = vec![
            ("row by row", "orders", per_statement(1)),
            ("batched", "orders", per_statement(self.batch)),
            ("batched, from ORC", "orders.orc", per_statement(self.batch)),
        ];
        ways.extend(has_copy.then(|| ("COPY (--direct)", "orders", "--direct".to_string())));
        let (mut lines, mut statements) = (Vec::new(), Vec::new());
        for (way, source, flags) in &ways {
            let (sent, rows) = target.load(bench, ORDERS, source, flags, *way == "batched")?;
            lines.push(row![way, bench.size(source)?, sent, rows]);
            statements.push(sent.unwrap_or(0));
        }
        bench.table(
            "export-cost",
            "Each statement is one round trip",
            &["export", "source bytes", "statements", "rows"],
            lines,
        );
        bench.chart(
            Chart::bars(
                "round-trips",
                "Round trips to the database",
                "statements",
                ways.iter().map(|(way, ..)| way),
            )
            .with("statements", statements.clone()),
        );
        bench.figure("export.row_by_row.statements", statements[0]);
        bench.figure("export.batched.statements", statements[1]);
        bench.figure("export.csv_bytes", bench.size("orders")?);
        bench.figure("export.orc_bytes", bench.size("orders.orc")?);

        let spoil = |(index, line): (usize, &str)| {
            let mut fields: Vec<_> = line.split(',').collect();
            fields[5] = if index + 1 == usize::from(self.bad_row) { "ten" } else { fields[5] };
            fields.join(",") + "\n"
        };
        let orders = bench.hdfs(&format!("-cat '{dir}/orders/part-*'"))?;
        bench.write("bad/part-m-00000", orders.lines().enumerate().map(spoil).collect::<String>())?;
        for (folder, quote) in [("quoted", "\""), ("unquoted", "")] {
            bench.write(
                &format!("{folder}/part-m-00000"),
                (1..=6)
                    .map(|id| {
                        format!(
                            "{id},{quote}Delivery {id} came late.\nThe box was open.\nRefund sent.{quote}\n"
                        )
                    })
                    .collect::<String>(),
            )?;
        }
        let cases = [
            ("a bad row, -m 4 (F)", ORDERS, "bad", "-m 4 --faithful", "export.bad_row.faithful.rows"),
            ("a bad row, safe", ORDERS, "bad", "-m 4", "export.bad_row.safe.rows"),
            ("quoted multi-line text, --direct -m 4 (F)", NOTES, "quoted", "--direct -m 4 --faithful", ""),
            (
                "quoted multi-line text, --direct -m 1 (F)",
                NOTES,
                "quoted",
                "--direct -m 1 --faithful",
                "export.multiline.one_mapper.rows",
            ),
            ("quoted multi-line text, --direct -m 4, safe", NOTES, "quoted", "--direct -m 4", ""),
            (
                "Hive's unquoted text, --direct -m 1",
                NOTES,
                "unquoted",
                "--direct -m 1",
                "export.multiline.unquoted.rows",
            ),
        ];
        let mut lines = Vec::new();
        for (case, columns, source, flags, id) in cases {
            let (sent, rows) =
                target.load(bench, columns, source, flags, flags.contains("-m 1 --faithful"))?;
            lines.push(row![case, if sent.is_some() { "succeeds" } else { "fails" }, rows]);
            if !id.is_empty() {
                bench.figure(id, rows);
            }
        }
        bench.table(
            "export-faults",
            "Failures; (F) is real Sqoop's behaviour, by --faithful",
            &["input", "the export", "rows left in the table"],
            lines,
        );
        bench.eval(&target.0, &format!("DROP TABLE {TABLE}"))?;
        bench.fact("has_copy", has_copy);
        bench.fact("rows", orders.lines().count());
        Ok(())
    }
}
