//! Which rows and columns an import reads, as SQL.
//!
//! Sqoop pastes each mapper's range over `$CONDITIONS`, so an unbracketed OR, a GROUP BY or a LIMIT gives
//! every mapper its own wrong answer. We make the query a subquery, and put the range outside it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;

use crate::value;
use crate::value::Column;
use crate::db::Database;
use crate::db::Engine;
use crate::base::log::Log;
use crate::base::policy::Policy;
use crate::sqoop::args::Args;
use crate::sqoop::diagnose;
use crate::sqoop::split::Method;
use crate::sqoop::split::Split;
use crate::sqoop::split::Splitter;

const TOKEN: &str = "$CONDITIONS";

pub struct Selection {
    pub engine: Engine,
    /// The columns to import.
    pub columns: Vec<Column>,
    /// Every column of the source, any of which can split or filter it.
    pub available: Vec<Column>,
    /// A table, or a subquery with its alias.
    source: String,
    /// The user's query, with the token replaced.
    free_form: Option<String>,
    pub filters: Vec<String>,
}

impl Selection {
    pub fn new(args: &Args, engine: Engine, db: &mut dyn Database) -> Result<Self> {
        let (available, source, free_form) = match args.get("query") {
            Some(query) => {
                ensure!(query.contains(TOKEN), diagnose::missing_conditions(query));
                let query = query
                    .trim_end_matches([';', ' ', '\n'])
                    .replace("\\$CONDITIONS", TOKEN)
                    .replace(TOKEN, " (1 = 1) ");
                (
                    db.describe(&query).context("--query")?,
                    format!("({}) AS t1", ending_comments(&query)),
                    Some(query),
                )
            }
            None => {
                let table = args.required("table")?;
                (engine.columns(db, args.schema(), table)?, engine.table(args.schema(), table), None)
            }
        };
        let columns: Vec<Column> = match args.list("columns") {
            Some(names) => names
                .iter()
                .map(|name| Ok(find(&available, name, "--columns")?.clone()))
                .collect::<Result<_>>()?,
            None => available.clone(),
        };
        ensure!(!columns.is_empty(), "the query gives no columns. To change rows, use sqoop eval");
        if let Some((_, twice)) = columns
            .iter()
            .enumerate()
            .find(|(index, column)| columns[..*index].iter().any(|earlier| earlier.name == column.name))
        {
            bail!("two columns are named {}. Leave one out, or rename it with AS", twice.name);
        }
        let filters =
            args.get("where").map(|filter| format!("( {} )", ending_comments(filter))).into_iter().collect();
        Ok(Self { engine, columns, available, source, free_form, filters })
    }

    /// What follows FROM, always with a WHERE clause.
    pub fn rows(&self) -> String {
        format!(
            "{} WHERE {}",
            self.source,
            if self.filters.is_empty() { "1=1".to_string() } else { self.filters.join(" AND ") }
        )
    }

    pub fn query(&self, condition: &str) -> String {
        match &self.free_form {
            // Left as it is, the query keeps its ORDER BY.
            Some(query) if self.filters.is_empty() && condition == Split::everything().condition => {
                query.clone()
            }
            _ => format!(
                "SELECT {} FROM {} AND {condition}",
                self.engine.quote_all(&self.columns),
                self.rows()
            ),
        }
    }

    /// The bounding query, as Sqoop would word it, and the splits.
    pub fn splits(
        &self,
        args: &Args,
        db: &mut dyn Database,
        policy: Policy,
        log: &Log,
    ) -> Result<(Option<String>, Vec<Split>)> {
        let (mappers, limit, boundary_query) =
            (args.mappers()?, args.number("split-limit")?, args.get("boundary-query"));
        let method = args.get("split-method").map_or(Ok(Method::Sqoop), |name| Method::from_str(name, true));
        let method = method.map_err(|_| anyhow!("--split-method takes sqoop, equal-width or quantile"))?;
        let named = args.get("split-by").map(|name| find(&self.available, name, "--split-by"));
        if mappers == 1 && limit.is_none() && boundary_query.is_none() {
            return Ok((None, vec![Split::everything()]));
        }
        let column = match (named, args.get("table")) {
            (Some(column), _) => column?,
            (None, None) => {
                bail!("When importing query results in parallel, you must specify --split-by. Or use -m 1")
            }
            (None, Some(table)) => match &self.engine.primary_key(db, args.schema(), table)?[..] {
                [] if args.has("autoreset-to-one-mapper") => {
                    log.note(format_args!("{table} has no primary key, so one mapper imports it"));
                    return Ok((None, vec![Split::everything()]));
                }
                [] => bail!(
                    "No primary key could be found for table {table}. Name a column with --split-by, or use -m 1"
                ),
                [first, others @ ..] => {
                    if !others.is_empty() {
                        log.warn(format_args!("the primary key of {table} has several columns, and only {first} is used to split it"));
                    }
                    find(&self.available, first, "the primary key")?
                }
            },
        };
        let (expression, rows) = (self.engine.quote(&column.name), self.rows());
        let bounding = boundary_query.map_or(
            format!(
                "SELECT MIN({expression}), MAX({expression}) FROM {}",
                rows.trim_end_matches(" WHERE 1=1")
            ),
            String::from,
        );
        let allows_text = args.is_set("org.apache.sqoop.splitter.allow_text_splitter");
        let splitter = Splitter {
            engine: self.engine,
            column,
            expression,
            rows: &rows,
            boundary_query,
            mappers,
            limit,
            method,
            allows_text,
            policy,
        };
        Ok((Some(bounding), splitter.plan(db)?))
    }
}

/// A column as a flag names it: perhaps quoted, perhaps with its table before it.
pub fn find<'a>(columns: &'a [Column], typed: &str, flag: &str) -> Result<&'a Column> {
    let bare = typed.rsplit('.').next().unwrap_or(typed).trim_matches(['"', '`']);
    Ok(&columns[value::position(columns, typed).map_or_else(|| value::find(columns, bare, flag), Ok)?])
}

/// A `--` comment at the end of the user's SQL must not swallow ours.
fn ending_comments(sql: &str) -> String {
    if sql.contains("--") || sql.contains('#') { format!("{sql}\n") } else { sql.to_string() }
}
