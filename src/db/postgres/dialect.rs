//! PostgreSQL's SQL, which is close to the standard.

use crate::db::dialect::Dialect;

pub struct PostgresDialect;

impl Dialect for PostgresDialect {
    fn tables_query(&self, schema: Option<&str>) -> String {
        let schema = schema.map_or("current_schema()".to_string(), |name| self.string(name));
        format!(
            "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
             WHERE relkind IN ('r', 'p') AND NOT relispartition AND nspname = {schema}"
        )
    }

    fn databases_query(&self) -> &'static str {
        "SELECT datname FROM pg_database ORDER BY 1"
    }

    fn primary_key_query(&self, schema: Option<&str>, table: &str) -> String {
        format!(
            "SELECT attname FROM pg_index
             JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)
             WHERE indisprimary AND indrelid = {}::regclass ORDER BY attnum",
            self.string(&self.table(schema, table))
        )
    }

    fn has_copy(&self) -> bool {
        true
    }

    fn placeholder(&self, index: usize) -> String {
        format!("${}", index + 1)
    }
}
