//! Lab 6: what an export costs, and what it leaves behind when it fails.

use anyhow::Result;

use super::bench::{Bench, Experiment};
use super::measure::unless_refused;
use super::server::Server;
use crate::base::refusal::Refusal;
use crate::report::Chart;
use crate::row;

const TABLE: &str = "ingestlab_lab6";
const ORDERS: &str = "order_id INT PRIMARY KEY, store TEXT, region TEXT, product TEXT, category \
                      TEXT, qty INT, revenue DECIMAL(10,2)";
const NOTES: &str = "id INT PRIMARY KEY, note TEXT";
/// Where qty is in a line of the orders, counting from 0.
const QTY_FIELD: usize = 5;

#[derive(clap::Args)]
pub struct Options {
    /// Rows in each batched INSERT
    #[arg(long, default_value_t = 100, value_name = "ROWS")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    batch: u16,
    /// The row whose qty is spoilt
    #[arg(long, default_value_t = 50, value_name = "ROW")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=90))]
    bad_row: u8,
    #[command(flatten)]
    server: Server,
}

/// An empty table to export into.
#[derive(Clone, Copy)]
struct Target<'a> {
    connect: &'a str,
    columns: &'a str,
    is_shown: bool,
}

/// What one export did.
struct Load {
    case: &'static str,
    source_bytes: u64,
    /// `None` if the export failed on a bad line.
    statements: Option<u64>,
    rows_in_table: u64,
}

impl Target<'_> {
    fn shown(self) -> Self {
        Self {
            is_shown: true,
            ..self
        }
    }

    fn load(
        self,
        bench: &mut Bench,
        case: &'static str,
        source: &str,
        flags: &str,
    ) -> Result<Load> {
        let Self {
            connect,
            columns,
            is_shown,
        } = self;
        let recreate = format!("DROP TABLE IF EXISTS {TABLE}; CREATE TABLE {TABLE} ({columns})");
        bench.show_if(is_shown).execute(connect, &recreate)?;
        let flags = format!(
            "{connect} --table {TABLE} --export-dir {}/{source} {flags}",
            bench.dir
        );
        let exported = unless_refused(
            &[Refusal::Misfit, Refusal::Malformed],
            bench.show_if(is_shown).export(&flags),
        )?;
        Ok(Load {
            case,
            source_bytes: bench.size(source)?,
            statements: exported.map(|exported| exported.statements),
            rows_in_table: bench.eval_one(connect, &format!("SELECT COUNT(*) FROM {TABLE}"))?,
        })
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let dir = bench.dir.clone();
        let shop = bench.database("shop.db")?;
        bench.show().import(&format!(
            "{shop} --table orders --target-dir {dir}/orders --delete-target-dir"
        ))?;
        bench
            .show()
            .convert(&format!("{dir}/orders {dir}/orders.orc"))?;
        let connect = self.server.flags().unwrap_or(shop);
        let orders = Target {
            connect: &connect,
            columns: ORDERS,
            is_shown: false,
        };
        self.cost_table(bench, orders)?;
        self.write_bad_inputs(bench)?;
        faults_table(bench, orders)?;
        bench.execute(&connect, &format!("DROP TABLE {TABLE}"))
    }
}

impl Options {
    fn cost_table(&self, bench: &mut Bench, orders: Target) -> Result<()> {
        let per_statement = |rows: u16| format!("-Dsqoop.export.records.per.statement={rows}");
        let row_by_row = orders.load(bench, "row by row", "orders", &per_statement(1))?;
        let batched =
            orders
                .shown()
                .load(bench, "batched", "orders", &per_statement(self.batch))?;
        let from_orc = orders.load(
            bench,
            "batched, from ORC",
            "orders.orc",
            &per_statement(self.batch),
        )?;
        bench.figure("export.row_by_row.statements", row_by_row.statements);
        bench.figure("export.batched.statements", batched.statements);
        bench.figure("export.csv_bytes", batched.source_bytes);
        bench.figure("export.orc_bytes", from_orc.source_bytes);

        let mut loads = vec![row_by_row, batched, from_orc];
        if self.server.is_postgres() {
            loads.push(orders.load(bench, "COPY (--direct)", "orders", "--direct")?);
        }
        bench.fact("has_copy", self.server.is_postgres());
        bench.table(
            "export-cost",
            "Each statement is one round trip",
            &["export", "source bytes", "statements", "rows"],
            loads.iter().map(|load| {
                row![
                    load.case,
                    load.source_bytes,
                    load.statements,
                    load.rows_in_table
                ]
            }),
        );
        let cases = loads.iter().map(|load| load.case);
        let chart = Chart::bars(
            "round-trips",
            "Round trips to the database",
            "statements",
            cases,
        );
        bench.chart(chart.with(
            "statements",
            loads.iter().map(|load| load.statements.unwrap_or(0)),
        ));
        Ok(())
    }

    /// The orders with a word in place of one number, and notes that run over several lines.
    fn write_bad_inputs(&self, bench: &mut Bench) -> Result<()> {
        let orders = bench.hdfs(&format!("-cat '{}/orders/part-*'", bench.dir))?;
        let mut spoilt = String::new();
        for (number, line) in (1..).zip(orders.lines()) {
            let mut fields: Vec<_> = line.split(',').collect();
            if number == usize::from(self.bad_row) {
                fields[QTY_FIELD] = "ten";
            }
            spoilt += &(fields.join(",") + "\n");
        }
        bench.write("bad/part-m-00000", spoilt)?;
        bench.fact("rows", orders.lines().count());
        for (folder, quote) in [("quoted", "\""), ("unquoted", "")] {
            let note = |id| {
                format!(
                    "{id},{quote}Delivery {id} came late.\nThe box was open.\nRefund sent.{quote}\n"
                )
            };
            bench.write(
                &format!("{folder}/part-m-00000"),
                (1..=6).map(note).collect::<String>(),
            )?;
        }
        Ok(())
    }
}

fn faults_table(bench: &mut Bench, orders: Target) -> Result<()> {
    let notes = Target {
        columns: NOTES,
        ..orders
    };
    let bad_row = orders.load(bench, "a bad row, -m 4 (F)", "bad", "-m 4 --faithful")?;
    let bad_row_safe = orders.load(bench, "a bad row, safe", "bad", "-m 4")?;
    let four_mappers = notes.load(
        bench,
        "quoted multi-line text, --direct -m 4 (F)",
        "quoted",
        "--direct -m 4 --faithful",
    )?;
    let one_mapper = notes.shown().load(
        bench,
        "quoted multi-line text, --direct -m 1 (F)",
        "quoted",
        "--direct -m 1 --faithful",
    )?;
    let four_safe = notes.load(
        bench,
        "quoted multi-line text, --direct -m 4, safe",
        "quoted",
        "--direct -m 4",
    )?;
    let unquoted = notes.load(
        bench,
        "Hive's unquoted text, --direct -m 1",
        "unquoted",
        "--direct -m 1",
    )?;

    bench.figure("export.bad_row.faithful.rows", bad_row.rows_in_table);
    bench.figure("export.bad_row.safe.rows", bad_row_safe.rows_in_table);
    bench.figure("export.multiline.one_mapper.rows", one_mapper.rows_in_table);
    bench.figure("export.multiline.unquoted.rows", unquoted.rows_in_table);
    let line = |load: Load| {
        row![
            load.case,
            if load.statements.is_some() {
                "succeeds"
            } else {
                "fails"
            },
            load.rows_in_table
        ]
    };
    bench.table(
        "export-faults",
        "Failures; (F) is real Sqoop's behaviour, by --faithful",
        &["input", "the export", "rows left in the table"],
        [
            bad_row,
            bad_row_safe,
            four_mappers,
            one_mapper,
            four_safe,
            unquoted,
        ]
        .map(line),
    );
    Ok(())
}
