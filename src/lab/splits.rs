//! Lab 2: where the cuts fall, and each way that a split goes wrong.

use anyhow::{Result, anyhow};

use super::measure::{Server, number, rounded};
use super::{Bench, Experiment};
use crate::value::Kind;
use crate::report::Chart;
use crate::sqoop::Imported;
use crate::base::words::shell_word;
use crate::row;
use crate::base::words;

const ALLOW_TEXT: &str = "-Dorg.apache.sqoop.splitter.allow_text_splitter=true";

#[derive(clap::Args)]
pub struct Options {
    /// The column to compare with the primary key
    #[arg(long, default_value = "qty", value_name = "COLUMN", conflicts_with = "table")]
    split_by: String,
    #[arg(short = 'm', long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..=64))]
    num_mappers: u16,
    /// Rank this table's columns as --split-by choices
    #[arg(long)]
    table: Option<String>,
    #[command(flatten)]
    server: Server,
}

fn rows(imported: &Imported) -> Vec<u64> {
    imported.mappers.iter().map(|(_, rows)| *rows).collect()
}

/// The share of the mappers' time spent waiting for the busiest.
pub fn idle_percent(rows: &[u64], mappers: usize) -> f64 {
    let available = rows.iter().max().unwrap_or(&0) * mappers.max(rows.len()) as u64;
    rounded(100.0 * (available - rows.iter().sum::<u64>()) as f64 / available.max(1) as f64, 2)
}

fn range(imported: &Imported, mapper: usize) -> String {
    let plain = |(range, _): &(String, u64)| {
        words::one_line(&range.replace("( ", "").replace(" )", "").replace('"', ""), 60)
    };
    imported.mappers.get(mapper).map(plain).unwrap_or_default()
}

impl Options {
    fn import(&self, bench: &mut Bench, connect: &str, table: &str, flags: &str) -> Result<Imported> {
        let mappers = if self.num_mappers == 4 || flags.contains("-m 1") {
            String::new()
        } else {
            format!(" -m {}", self.num_mappers)
        };
        let flags = format!("{} {flags}", shell_word(table));
        bench.import(&format!(
            "{connect} --table {}{mappers} --target-dir {}/out --delete-target-dir",
            flags.trim(),
            bench.dir
        ))
    }

    fn rank(&self, bench: &mut Bench, connect: &str, table: &str) -> Result<()> {
        let mut ranked = Vec::new();
        for column in self
            .import(bench, connect, table, "-m 1 --where 1=0")?
            .columns
            .iter()
            .filter(|column| column.kind != Kind::Bytes)
        {
            let (name, allow) =
                (shell_word(&column.name), if column.kind == Kind::Text { ALLOW_TEXT } else { "" });
            let flags = format!("--split-by {name} --columns {name} --as-parquetfile {allow}");
            let imported = self.import(bench, connect, table, &flags)?;
            let nulls: u64 = imported
                .mappers
                .iter()
                .filter(|(range, _)| range.contains("IS NULL"))
                .map(|(_, rows)| rows)
                .sum();
            ranked.push((
                idle_percent(&rows(&imported), self.num_mappers.into()),
                column.clone(),
                rows(&imported),
                nulls,
                flags,
            ));
        }
        ranked.sort_by(|a, b| {
            a.0.total_cmp(&b.0).then((a.1.kind == Kind::Text).cmp(&(b.1.kind == Kind::Text)))
        });
        let (idle, best, best_rows, _, flags) =
            ranked.first().ok_or(anyhow!("{table} has no column that can be split"))?;
        self.import(bench.show(), connect, table, flags)?;
        let lines = ranked.iter().map(|(idle, column, rows, nulls, _)| {
            row![column.name, column.kind.sql_name(), rows, format!("{idle}%"), nulls]
        });
        bench.table(
            "splits-ranking",
            format!("The columns of {table} as --split-by choices, best first"),
            &["column", "type", "rows by mapper", "idle", "NULLs"],
            lines,
        );
        bench.chart(
            Chart::bars(
                "mapper-skew",
                format!("Rows for each mapper, by {}", best.name),
                "rows",
                (0..best_rows.len()).map(|it| format!("mapper {it}")),
            )
            .with("rows", best_rows.clone()),
        );
        bench.figure("splits.own.best_column", &best.name);
        bench.figure("splits.own.idle_percent", idle);
        Ok(())
    }

    fn other_ways(&self, bench: &mut Bench, shop: &str) -> Result<()> {
        let strict = words::join(
            (1000..2000).step_by(250).map(|start| format!("id > {start} AND id < {}", start + 250)),
            " OR ",
        );
        let cases = [
            ("keys 1000 to 2000", "test_table", String::new(), "splits.thousand.rows"),
            ("the same by > and <, in all", "test_table", format!("-m 1 --where '{strict}'"), ""),
            ("ids with a gap", "events", String::new(), "splits.gaps.rows"),
            ("a text column", "orders", "--split-by store".into(), ""),
            (
                "a text column, allowed",
                "orders",
                format!("--split-by store {ALLOW_TEXT}"),
                "splits.text.rows",
            ),
            ("a UUID key", "visits", String::new(), ""),
            ("a UUID key, -m 1", "visits", "-m 1".into(), ""),
            ("a composite key: its first column", "order_lines", String::new(), ""),
            ("NULLs in the column (F)", "customers", "--split-by points --faithful".into(), ""),
            ("NULLs in the column, safe", "customers", "--split-by points".into(), ""),
            ("revenue, a double (F)", "orders", "--split-by revenue --faithful".into(), ""),
            ("revenue, safe", "orders", "--split-by revenue".into(), ""),
        ];
        let (mut lines, mut landed) = (Vec::new(), Vec::new());
        for (case, table, flags, id) in cases {
            let held = number(&bench.eval(shop, &format!("SELECT COUNT(*) FROM {table}"))?.concat().concat())
                .as_u64()
                .unwrap_or(0);
            let found =
                match self.import(bench.show_if(flags.contains("revenue --faithful")), shop, table, &flags) {
                    Err(error) if error.to_string().contains("is text") => None,
                    imported => Some(rows(&imported?)),
                };
            let total = found.as_ref().map(|rows| rows.iter().sum::<u64>());
            lines.push(row![
                case,
                found.as_ref().map_or("refused".into(), |rows| words::join(rows, "/")),
                held,
                total.map(|total| held - total)
            ]);
            landed.push((held, total.unwrap_or(0)));
            if !id.is_empty() {
                bench.figure(id, found);
            }
        }
        bench.table(
            "splits-faults",
            "Other splits; (F) is real Sqoop's behaviour, by --faithful",
            &["split on", "rows by mapper", "in table", "lost"],
            lines,
        );
        bench.figure("splits.strict_ranges.rows_lost", landed[1].0 - landed[1].1);
        bench.figure("splits.nulls.faithful.rows_lost", landed[8].0 - landed[8].1);
        bench.figure("splits.revenue.faithful.rows", landed[10].1);
        bench.fact("orders", landed[10].0);
        Ok(())
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let shop = bench.database("shop.db")?;
        match (&self.table, self.server.flags()) {
            (Some(table), server) => return self.rank(bench, &server.unwrap_or(shop), table),
            (None, Some(_)) => {
                refuse!(Usage, "--connect needs --table, the table whose columns to rank")
            }
            (None, None) => {}
        }
        let by_key = self.import(bench.show(), &shop, "orders", "")?;
        let column = &by_key.columns[crate::value::find(&by_key.columns, &self.split_by, "--split-by")?];
        let chosen = format!(
            "--split-by {}{}",
            column.name,
            if column.kind == Kind::Text { format!(" {ALLOW_TEXT}") } else { String::new() }
        );
        let equal = self.import(bench, &shop, "orders", "--split-method equal-width")?;
        let skewed = self.import(bench.show(), &shop, "orders", &chosen)?;
        let cured =
            self.import(bench.show(), &shop, "orders", &format!("{chosen} --split-method quantile"))?;

        for (id, sides, other) in [
            ("splits-key", [&by_key, &equal], "the unit's ranges"),
            ("splits-skew", [&skewed, &cured], "quantile ranges"),
        ] {
            let count = |side: usize, mapper: usize| sides[side].mappers.get(mapper).map(|(_, rows)| rows);
            let mappers = 0..sides[0].mappers.len().max(sides[1].mappers.len());
            let short = |mapper| {
                range(sides[1], mapper)
                    .replace(&format!("{} ", if id == "splits-key" { "order_id" } else { &column.name }), "")
                    .replace(" AND", ",")
            };
            let lines = mappers.map(|mapper| {
                row![mapper, range(sides[0], mapper), count(0, mapper), short(mapper), count(1, mapper)]
            });
            bench.table(
                id,
                sides[0].bounding_query.clone().unwrap_or("One mapper needs no bounding query".into()),
                &["mapper", "Sqoop's WHERE", "rows", other, "rows"],
                lines,
            );
        }
        let labels = (0..skewed.mappers.len()).map(|mapper| format!("mapper {mapper}"));
        bench.chart(
            Chart::bars(
                "mapper-skew",
                format!("Rows for each mapper, split by {}", column.name),
                "rows",
                labels,
            )
            .with("rows", rows(&skewed)),
        );
        bench.figure("splits.key.equal_width.rows", rows(&equal));
        bench.figure("splits.key.sqoop.rows", rows(&by_key));
        bench.figure("splits.qty.rows", rows(&skewed));
        bench.figure("splits.qty.busiest", rows(&skewed).iter().max());
        bench.figure("splits.qty.idle_percent", idle_percent(&rows(&skewed), self.num_mappers.into()));
        bench.figure("splits.quantile.rows", rows(&cured));
        bench.figure("splits.quantile.idle_percent", idle_percent(&rows(&cured), self.num_mappers.into()));
        bench.fact("column", &column.name);
        bench.fact("mappers", skewed.mappers.len().max(self.num_mappers.into()));
        self.other_ways(bench, &shop)
    }
}
