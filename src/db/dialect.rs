//! The SQL that differs among the three databases.

use anyhow::{Result, bail};

use super::Database;
use crate::value::Cell;
use crate::value::Column;
use crate::value::Style;
use crate::base::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
    Mysql,
}

impl Engine {
    pub fn quote(self, name: &str) -> String {
        let quote = if self == Self::Mysql { "`" } else { "\"" };
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    pub fn quote_all(self, columns: &[Column]) -> String {
        words::join(columns.iter().map(|column| self.quote(&column.name)), ", ")
    }

    /// Our sessions fix the settings that decide what a backslash means.
    pub fn string(self, text: &str) -> String {
        let text = if self == Self::Mysql { text.replace('\\', "\\\\") } else { text.to_string() };
        format!("'{}'", text.replace('\'', "''"))
    }

    pub fn literal(self, cell: Cell) -> String {
        match cell {
            Cell::Null | Cell::Bool(_) => cell.to_string().to_uppercase(),
            Cell::Int(_) | Cell::Float(_) | Cell::Double(_) | Cell::Decimal(..) | Cell::Number(_)
                if cell.exact().is_some() =>
            {
                cell.text(Style::Java)
            }
            _ => self.string(&cell.text(Style::Java)),
        }
    }

    /// The placeholder for the value at `index`, from 0.
    pub fn placeholder(self, index: usize) -> String {
        if self == Self::Postgres { format!("${}", index + 1) } else { "?".to_string() }
    }

    /// An expression that compares as a point in time. SQLite keeps times as text, in many spellings.
    pub fn instant(self, expression: &str) -> String {
        if self != Self::Sqlite {
            return expression.to_string();
        }
        // strftime rounds to milliseconds, so a time that has more digits is only padded.
        let has_micros =
            format!("{expression} GLOB '*:??.[0-9][0-9][0-9][0-9]*' AND {expression} NOT GLOB '*.*[-+Z]*'");
        format!(
            "iif({has_micros}, substr(replace({expression}, 'T', ' ') || '00', 1, 26), strftime('%Y-%m-%d %H:%M:%f000', {expression}))"
        )
    }

    fn schema(self, schema: Option<&str>) -> String {
        schema.map_or(
            (if self == Self::Mysql { "DATABASE()" } else { "current_schema()" }).to_string(),
            |name| self.string(name),
        )
    }

    /// Tables, but not views.
    pub fn tables(self, db: &mut dyn Database, schema: Option<&str>) -> Result<Vec<String>> {
        let mut tables = db.strings(&match self {
            Self::Sqlite => r"SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'".to_string(),
            Self::Postgres => format!(
                "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname = {}",
                self.schema(schema)
            ),
            Self::Mysql => format!("SELECT table_name FROM information_schema.tables WHERE table_type <> 'VIEW' AND table_schema = {}", self.schema(schema)),
        })?;
        tables.sort();
        Ok(tables)
    }

    pub fn databases(self, db: &mut dyn Database) -> Result<Vec<String>> {
        db.strings(match self {
            Self::Sqlite => "SELECT name FROM pragma_database_list",
            Self::Postgres => "SELECT datname FROM pg_database ORDER BY 1",
            Self::Mysql => "SHOW DATABASES",
        })
    }

    pub fn table(self, schema: Option<&str>, table: &str) -> String {
        words::join(schema.into_iter().chain([table]).map(|name| self.quote(name)), ".")
    }

    /// A table's columns, or an error that lists the tables there are.
    pub fn columns(self, db: &mut dyn Database, schema: Option<&str>, table: &str) -> Result<Vec<Column>> {
        let tables = self.tables(db, schema)?;
        match db.describe(&format!("SELECT * FROM {}", self.table(schema, table))) {
            Err(_) if tables.is_empty() => {
                bail!("there is no table {table}, nor any other. Check the database's name in --connect")
            }
            Err(_) if !tables.iter().any(|known| known == table) => {
                bail!(
                    "there is no table {table}.{} The tables are {}",
                    words::did_you_mean(table, &tables),
                    words::one_line(&tables.join(", "), 400)
                )
            }
            described => described,
        }
    }

    /// The primary key's columns, in the table's order, of which Sqoop splits on the first.
    pub fn primary_key(
        self,
        db: &mut dyn Database,
        schema: Option<&str>,
        table: &str,
    ) -> Result<Vec<String>> {
        db.strings(&match self {
            Self::Sqlite => format!("SELECT name FROM pragma_table_info({}) WHERE pk > 0 ORDER BY cid", self.string(table)),
            Self::Postgres => format!(
                "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) WHERE indisprimary AND indrelid = {}::regclass ORDER BY attnum",
                self.string(&self.table(schema, table))
            ),
            Self::Mysql => format!(
                "SELECT column_name FROM information_schema.columns WHERE column_key = 'PRI' AND table_schema = {} AND table_name = {} ORDER BY ordinal_position",
                self.schema(schema),
                self.string(table)
            ),
        })
    }

    /// Whether `COPY` into a table does just what INSERT would. It passes over rules, views and row security.
    pub fn copies_as_it_inserts(self, db: &mut dyn Database, table: &str) -> Result<bool> {
        let plain_tables = format!(
            "pg_class WHERE oid = {}::regclass AND relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity",
            self.string(table)
        );
        Ok(self == Self::Postgres && db.count(&plain_tables)? > 0)
    }

    /// The storage engine of a table that cannot undo a write, such as MyISAM.
    pub fn engine_without_rollback(
        self,
        db: &mut dyn Database,
        schema: Option<&str>,
        table: &str,
    ) -> Result<Option<String>> {
        if self != Self::Mysql {
            return Ok(None);
        }
        let query = format!(
            "SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine) WHERE transactions <> 'YES' AND table_schema = {} AND table_name = {}",
            self.schema(schema),
            self.string(table)
        );
        Ok(db.strings(&query)?.pop())
    }
}
