//! Lab 2: where the cuts fall, and each way that a split goes wrong.

use anyhow::Result;

use super::bench::{Bench, Experiment};
use super::measure::{rounded, unless_refused};
use super::server::Server;
use crate::base::refusal::Refusal;
use crate::base::words::{self, shell_word};
use crate::report::Chart;
use crate::row;
use crate::sqoop::{Imported, Mapper};
use crate::value::{self, Column, Kind};

const ALLOW_TEXT: &str = "-Dorg.apache.sqoop.splitter.allow_text_splitter=true";
const DEFAULT_MAPPERS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// The column to compare with the primary key
    #[arg(
        long,
        default_value = "qty",
        value_name = "COLUMN",
        conflicts_with = "table"
    )]
    split_by: String,
    /// The number of mappers, which are the workers that each copy one range of rows
    #[arg(short = 'm', long, default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=64))]
    num_mappers: u16,
    /// Rank this table's columns as --split-by choices
    #[arg(long)]
    table: Option<String>,
    #[command(flatten)]
    server: Server,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        let shop = bench.database("shop.db")?;
        let server = self.server.flags();
        require!(
            server.is_none() || self.table.is_some(),
            Usage,
            "--connect needs --table, the table whose columns to rank"
        );
        let source = Source {
            connect: server.unwrap_or(shop),
            mappers: self.num_mappers.into(),
        };
        match &self.table {
            Some(table) => rank_columns(bench, &source, table),
            None => {
                compare_splits(bench, &source, &self.split_by)?;
                other_splits(bench, &source)
            }
        }
    }
}

/// The share of the mappers' time spent waiting for the busiest.
pub fn idle_percent(rows: &[u64], mappers: usize) -> f64 {
    let available = rows.iter().max().unwrap_or(&0) * mappers.max(rows.len()) as u64;
    rounded(
        100.0 * (available - rows.iter().sum::<u64>()) as f64 / available.max(1) as f64,
        2,
    )
}

/// The database that the lab imports from, and the number of mappers that it uses.
struct Source {
    connect: String,
    mappers: usize,
}

impl Source {
    fn with_one_mapper(&self) -> Self {
        Self {
            connect: self.connect.clone(),
            mappers: 1,
        }
    }

    fn import(&self, bench: &mut Bench, table: &str, flags: &str) -> Result<Imported> {
        let mut flags = format!("--table {} {flags}", shell_word(table))
            .trim()
            .to_string();
        if self.mappers != DEFAULT_MAPPERS {
            flags += &format!(" -m {}", self.mappers);
        }
        bench.import(&format!(
            "{} {flags} --target-dir {}/out --delete-target-dir",
            self.connect, bench.dir
        ))
    }

    fn idle_percent(&self, imported: &Imported) -> f64 {
        idle_percent(&imported.rows_by_mapper(), self.mappers)
    }
}

fn text_permission(column: &Column) -> &'static str {
    if column.kind == Kind::Text {
        ALLOW_TEXT
    } else {
        ""
    }
}

fn skew_chart(title: String, imported: &Imported) -> Chart {
    let labels = (0..imported.mappers.len()).map(|mapper| format!("mapper {mapper}"));
    Chart::bars("mapper-skew", title, "rows", labels).with("rows", imported.rows_by_mapper())
}

/// Splits the orders by their key, and then by a column that is not spread evenly.
fn compare_splits(bench: &mut Bench, source: &Source, split_by: &str) -> Result<()> {
    let by_key = source.import(bench.show(), "orders", "")?;
    let equal_width = source.import(bench, "orders", "--split-method equal-width")?;
    let column = &by_key.columns[value::find(&by_key.columns, split_by, "--split-by")?];
    let chosen = format!("--split-by {} {}", column.name, text_permission(column));
    let skewed = source.import(bench.show(), "orders", &chosen)?;
    let quantile = source.import(
        bench.show(),
        "orders",
        &format!("{} --split-method quantile", chosen.trim()),
    )?;

    ranges_table(
        bench,
        "splits-key",
        "order_id",
        &by_key,
        ("the unit's ranges", &equal_width),
    );
    ranges_table(
        bench,
        "splits-skew",
        &column.name,
        &skewed,
        ("quantile ranges", &quantile),
    );
    bench.chart(skew_chart(
        format!("Rows for each mapper, split by {}", column.name),
        &skewed,
    ));
    bench.figure("splits.key.equal_width.rows", equal_width.rows_by_mapper());
    bench.figure("splits.key.sqoop.rows", by_key.rows_by_mapper());
    bench.figure("splits.qty.rows", skewed.rows_by_mapper());
    bench.figure("splits.qty.busiest", skewed.rows_by_mapper().iter().max());
    bench.figure("splits.qty.idle_percent", source.idle_percent(&skewed));
    bench.figure("splits.quantile.rows", quantile.rows_by_mapper());
    bench.figure(
        "splits.quantile.idle_percent",
        source.idle_percent(&quantile),
    );
    bench.fact("column", &column.name);
    bench.fact("mappers", skewed.mappers.len().max(source.mappers));
    Ok(())
}

/// Sqoop's ranges, beside those of another method.
fn ranges_table(
    bench: &mut Bench,
    id: &str,
    column: &str,
    sqoop: &Imported,
    (method, other): (&str, &Imported),
) {
    let plain = |mapper: &Mapper| {
        words::one_line(
            &mapper
                .range
                .replace("( ", "")
                .replace(" )", "")
                .replace('"', ""),
            60,
        )
    };
    let short = |mapper: &Mapper| {
        plain(mapper)
            .replace(&format!("{column} "), "")
            .replace(" AND", ",")
    };
    let line = |index: usize| {
        let left = sqoop.mappers.get(index);
        let right = other.mappers.get(index);
        row![
            index,
            left.map(plain).unwrap_or_default(),
            left.map(|mapper| mapper.rows),
            right.map(short).unwrap_or_default(),
            right.map(|mapper| mapper.rows)
        ]
    };
    bench.table(
        id,
        sqoop
            .bounding_query
            .as_deref()
            .unwrap_or("One mapper needs no bounding query"),
        &["mapper", "Sqoop's WHERE", "rows", method, "rows"],
        (0..sqoop.mappers.len().max(other.mappers.len())).map(line),
    );
}

/// What one way of splitting a table brought in.
struct Attempt {
    case: &'static str,
    rows_in_table: u64,
    /// `None` if Sqoop refused to split a text column.
    rows_by_mapper: Option<Vec<u64>>,
}

impl Attempt {
    fn run(
        bench: &mut Bench,
        source: &Source,
        case: &'static str,
        table: &str,
        flags: &str,
    ) -> Result<Self> {
        let imported = unless_refused(&[Refusal::TextSplit], source.import(bench, table, flags))?;
        Ok(Self {
            case,
            rows_in_table: bench
                .eval_one(&source.connect, &format!("SELECT COUNT(*) FROM {table}"))?,
            rows_by_mapper: imported.map(|imported| imported.rows_by_mapper()),
        })
    }

    fn rows(&self) -> Option<u64> {
        self.rows_by_mapper.as_ref().map(|rows| rows.iter().sum())
    }

    fn rows_lost(&self) -> Option<u64> {
        self.rows().map(|rows| self.rows_in_table - rows)
    }

    fn line(&self) -> Vec<String> {
        let rows = self
            .rows_by_mapper
            .as_ref()
            .map_or("refused".into(), |rows| words::join(rows, "/"));
        row![self.case, rows, self.rows_in_table, self.rows_lost()]
    }
}

fn other_splits(bench: &mut Bench, source: &Source) -> Result<()> {
    let alone = &source.with_one_mapper();
    let strict_ranges = (1000..2000)
        .step_by(250)
        .map(|start| format!("id > {start} AND id < {}", start + 250));
    let strictly = format!("--where '{}'", words::join(strict_ranges, " OR "));
    let as_text = format!("--split-by store {ALLOW_TEXT}");

    let thousand = Attempt::run(bench, source, "keys 1000 to 2000", "test_table", "")?;
    let strict = Attempt::run(
        bench,
        alone,
        "the same by > and <, in all",
        "test_table",
        &strictly,
    )?;
    let gaps = Attempt::run(bench, source, "ids with a gap", "events", "")?;
    let text = Attempt::run(bench, source, "a text column", "orders", "--split-by store")?;
    let text_allowed = Attempt::run(bench, source, "a text column, allowed", "orders", &as_text)?;
    let uuid = Attempt::run(bench, source, "a UUID key", "visits", "")?;
    let uuid_alone = Attempt::run(bench, alone, "a UUID key, -m 1", "visits", "")?;
    let composite = Attempt::run(
        bench,
        source,
        "a composite key: its first column",
        "order_lines",
        "",
    )?;
    let nulls = Attempt::run(
        bench,
        source,
        "NULLs in the column (F)",
        "customers",
        "--split-by points --faithful",
    )?;
    let nulls_safe = Attempt::run(
        bench,
        source,
        "NULLs in the column, safe",
        "customers",
        "--split-by points",
    )?;
    let double = Attempt::run(
        bench.show(),
        source,
        "revenue, a double (F)",
        "orders",
        "--split-by revenue --faithful",
    )?;
    let double_safe = Attempt::run(
        bench,
        source,
        "revenue, safe",
        "orders",
        "--split-by revenue",
    )?;

    bench.figure("splits.thousand.rows", &thousand.rows_by_mapper);
    bench.figure("splits.gaps.rows", &gaps.rows_by_mapper);
    bench.figure("splits.text.rows", &text_allowed.rows_by_mapper);
    bench.figure("splits.strict_ranges.rows_lost", strict.rows_lost());
    bench.figure("splits.nulls.faithful.rows_lost", nulls.rows_lost());
    bench.figure("splits.revenue.faithful.rows", double.rows());
    bench.fact("orders", double.rows_in_table);
    let attempts = [
        thousand,
        strict,
        gaps,
        text,
        text_allowed,
        uuid,
        uuid_alone,
        composite,
        nulls,
        nulls_safe,
        double,
        double_safe,
    ];
    bench.table(
        "splits-faults",
        "Other splits; (F) is real Sqoop's behaviour, by --faithful",
        &["split on", "rows by mapper", "in table", "lost"],
        attempts.iter().map(Attempt::line),
    );
    Ok(())
}

/// One column of a student's table, tried as the column to split by.
struct Candidate {
    column: Column,
    flags: String,
    imported: Imported,
    idle_percent: f64,
}

impl Candidate {
    fn line(&self) -> Vec<String> {
        let nulls: u64 = self
            .imported
            .mappers
            .iter()
            .filter(|mapper| mapper.takes_nulls)
            .map(|mapper| mapper.rows)
            .sum();
        let idle = format!("{}%", self.idle_percent);
        row![
            self.column.name,
            self.column.kind.sql_name(),
            self.imported.rows_by_mapper(),
            idle,
            nulls
        ]
    }
}

fn rank_columns(bench: &mut Bench, source: &Source, table: &str) -> Result<()> {
    let columns = source
        .with_one_mapper()
        .import(bench, table, "--where 1=0")?
        .columns;
    let mut candidates = Vec::new();
    for column in columns
        .into_iter()
        .filter(|column| column.kind != Kind::Bytes)
    {
        let name = shell_word(&column.name);
        let flags = format!(
            "--split-by {name} --columns {name} --as-parquetfile {}",
            text_permission(&column)
        );
        let imported = source.import(bench, table, &flags)?;
        candidates.push(Candidate {
            idle_percent: source.idle_percent(&imported),
            column,
            flags,
            imported,
        });
    }
    // Of two columns that split equally well, a number is better than text.
    let is_text = |candidate: &Candidate| candidate.column.kind == Kind::Text;
    candidates.sort_by(|a, b| {
        a.idle_percent
            .total_cmp(&b.idle_percent)
            .then(is_text(a).cmp(&is_text(b)))
    });
    let Some(best) = candidates.first() else {
        refuse!(Invalid, "{table} has no column that can be split")
    };
    source.import(bench.show(), table, &best.flags)?;

    bench.table(
        "splits-ranking",
        format!("The columns of {table} as --split-by choices, best first"),
        &["column", "type", "rows by mapper", "idle", "NULLs"],
        candidates.iter().map(Candidate::line),
    );
    bench.chart(skew_chart(
        format!("Rows for each mapper, by {}", best.column.name),
        &best.imported,
    ));
    bench.figure("splits.own.best_column", &best.column.name);
    bench.figure("splits.own.idle_percent", best.idle_percent);
    Ok(())
}
