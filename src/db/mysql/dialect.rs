//! MySQL's SQL. Names are quoted with backticks, and a backslash in a string is an escape.

use crate::db::dialect::{Dialect, enclose};

pub struct MysqlDialect;

impl MysqlDialect {
    /// MySQL's schemas are its databases.
    fn schema(&self, schema: Option<&str>) -> String {
        schema.map_or("DATABASE()".to_string(), |name| self.string(name))
    }

    /// A query for a table's storage engine, if that engine cannot undo a write. MyISAM cannot.
    pub(super) fn engine_without_rollback_query(
        &self,
        schema: Option<&str>,
        table: &str,
    ) -> String {
        format!(
            "SELECT engine FROM information_schema.tables
             JOIN information_schema.engines USING (engine)
             WHERE transactions <> 'YES' AND table_schema = {} AND table_name = {}",
            self.schema(schema),
            self.string(table)
        )
    }
}

impl Dialect for MysqlDialect {
    fn tables_query(&self, schema: Option<&str>) -> String {
        format!(
            "SELECT table_name FROM information_schema.tables WHERE table_type <> 'VIEW' AND \
             table_schema = {}",
            self.schema(schema)
        )
    }

    fn databases_query(&self) -> &'static str {
        "SHOW DATABASES"
    }

    fn primary_key_query(&self, schema: Option<&str>, table: &str) -> String {
        format!(
            "SELECT column_name FROM information_schema.columns
             WHERE column_key = 'PRI' AND table_schema = {} AND table_name = {}
             ORDER BY ordinal_position",
            self.schema(schema),
            self.string(table)
        )
    }

    fn quote(&self, name: &str) -> String {
        enclose(name, "`")
    }

    fn string(&self, text: &str) -> String {
        enclose(&text.replace('\\', "\\\\"), "'")
    }
}
