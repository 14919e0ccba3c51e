//! Which rows and columns an import reads, as SQL.
//!
//! Sqoop pastes each mapper's range over `$CONDITIONS`, so an unbracketed OR, a GROUP BY or a LIMIT
//! gives every mapper its own wrong answer. We make the query a subquery, and put the range outside
//! it.

use anyhow::{Context, Result};

use crate::base::log::Log;
use crate::base::policy::Policy;
use crate::db::{Connection, Dialect};
use crate::sqoop::diagnose;
use crate::sqoop::options::{Import, Rows};
use crate::sqoop::split::{Method, Split, Splitter};
use crate::value::{self, Column};

const TOKEN: &str = "$CONDITIONS";

pub struct Selection {
    dialect: &'static dyn Dialect,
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

/// How the rows are shared among the mappers.
pub struct Plan {
    /// The query for the lowest and the highest value, as Sqoop would word it. The splitter asks
    /// for each by itself. One mapper needs none.
    pub shown_bounding_query: Option<String>,
    pub splits: Vec<Split>,
}

impl Selection {
    pub fn new(options: &Import, db: &mut dyn Connection) -> Result<Self> {
        let Rows {
            table,
            query,
            columns: chosen,
            filter,
            ..
        } = &options.rows;
        let dialect = db.dialect();
        let free_form = query.as_deref().map(without_token).transpose()?;
        let (available, source) = match &free_form {
            Some(query) => (
                db.describe(query).context("--query")?,
                format!("({}) AS t1", ending_comments(query)),
            ),
            None => {
                let table = table.as_deref().unwrap_or_default();
                let schema = options.login.schema();
                (db.columns(schema, table)?, dialect.table(schema, table))
            }
        };
        let columns: Vec<Column> = match chosen {
            Some(names) => names
                .iter()
                .map(|name| find(&available, name, "--columns").cloned())
                .collect::<Result<_>>()?,
            None => available.clone(),
        };
        require!(
            !columns.is_empty(),
            Invalid,
            "the query gives no columns. To change rows, use sqoop eval"
        );
        for (index, Column { name, .. }) in columns.iter().enumerate() {
            require!(
                columns[..index].iter().all(|earlier| earlier.name != *name),
                Invalid,
                "two columns are named {name}. Leave one out, or rename it with AS"
            );
        }
        let filters = filter
            .iter()
            .map(|filter| format!("( {} )", ending_comments(filter)))
            .collect();
        Ok(Self {
            dialect,
            columns,
            available,
            source,
            free_form,
            filters,
        })
    }

    /// What follows FROM, always with a WHERE clause.
    pub fn source_and_filters(&self) -> String {
        format!(
            "{} WHERE {}",
            self.source,
            if self.filters.is_empty() {
                "1=1".to_string()
            } else {
                self.filters.join(" AND ")
            }
        )
    }

    pub fn query(&self, condition: &str) -> String {
        match &self.free_form {
            // Left as it is, the query keeps its ORDER BY.
            Some(query)
                if self.filters.is_empty() && condition == Split::everything().condition =>
            {
                query.clone()
            }
            _ => format!(
                "SELECT {} FROM {} AND {condition}",
                self.dialect.quote_all(&self.columns),
                self.source_and_filters()
            ),
        }
    }

    pub fn plan(
        &self,
        options: &Import,
        db: &mut dyn Connection,
        policy: Policy,
        log: &Log,
    ) -> Result<Plan> {
        let Some(column) = self.split_column(options, db, log)? else {
            return Ok(Plan {
                shown_bounding_query: None,
                splits: vec![Split::everything()],
            });
        };
        let expression = self.dialect.quote(&column.name);
        let rows = self.source_and_filters();
        let bounding_query = options.rows.boundary_query.clone().unwrap_or_else(|| {
            format!(
                "SELECT MIN({expression}), MAX({expression}) FROM {}",
                rows.trim_end_matches(" WHERE 1=1")
            )
        });
        let splitter = Splitter {
            dialect: self.dialect,
            column,
            expression,
            rows: &rows,
            boundary_query: options.rows.boundary_query.as_deref(),
            mappers: options.files.num_mappers,
            limit: options.rows.split_limit,
            method: options.rows.split_method.unwrap_or(Method::Sqoop),
            allows_text: options.files.allows_text_split,
            policy,
        };
        let splits = splitter.plan(db)?;
        log.info(format_args!("Bounding query: {bounding_query}"));
        Ok(Plan {
            shown_bounding_query: Some(bounding_query),
            splits,
        })
    }

    /// `None` if one mapper reads everything.
    fn split_column(
        &self,
        options: &Import,
        db: &mut dyn Connection,
        log: &Log,
    ) -> Result<Option<&Column>> {
        let Rows {
            table,
            split_by,
            split_limit,
            boundary_query,
            ..
        } = &options.rows;
        if options.files.num_mappers == 1 && split_limit.is_none() && boundary_query.is_none() {
            return Ok(None);
        }
        if let Some(name) = split_by {
            return find(&self.available, name, "--split-by").map(Some);
        }
        let Some(table) = table else {
            refuse!(
                Usage,
                "When importing query results in parallel, you must specify --split-by. Or use -m 1"
            )
        };
        let key = db.primary_key(options.login.schema(), table)?;
        let Some(first) = key.first() else {
            require!(
                options.files.autoreset_to_one_mapper,
                Missing,
                "No primary key could be found for table {table}. Name a column with --split-by, \
                 or use -m 1"
            );
            log.note(format_args!(
                "{table} has no primary key, so one mapper imports it"
            ));
            return Ok(None);
        };
        if key.len() > 1 {
            log.warn(format_args!(
                "the primary key of {table} has several columns, and only {first} is used to \
                 split it"
            ));
        }
        find(&self.available, first, "the primary key").map(Some)
    }
}

/// The user's query, with a condition that is always true in place of `$CONDITIONS`.
fn without_token(query: &str) -> Result<String> {
    if !query.contains(TOKEN) {
        return Err(diagnose::missing_conditions(query));
    }
    Ok(query
        .trim_end_matches([';', ' ', '\n'])
        .replace("\\$CONDITIONS", TOKEN)
        .replace(TOKEN, " (1 = 1) "))
}

/// A column as a flag names it: perhaps quoted, perhaps with its table before it.
pub fn find<'a>(columns: &'a [Column], typed: &str, flag: &str) -> Result<&'a Column> {
    let bare = typed
        .rsplit('.')
        .next()
        .unwrap_or(typed)
        .trim_matches(['"', '`']);
    Ok(&columns
        [value::position(columns, typed).map_or_else(|| value::find(columns, bare, flag), Ok)?])
}

/// A `--` comment at the end of the user's SQL must not swallow ours.
fn ending_comments(sql: &str) -> String {
    if sql.contains("--") || sql.contains('#') {
        format!("{sql}\n")
    } else {
        sql.to_string()
    }
}
