//! Lab 4: one insert, one update and one delete, against each way of keeping a copy up to date.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::bench::{Bench, Experiment};
use super::server::Server;
use crate::db::Address;
use crate::report::Chart;
use crate::row;

const TRIGGERS: &str = "CREATE TABLE changes (operation TEXT, item_id INTEGER);
    CREATE TRIGGER on_insert AFTER INSERT ON stock
        BEGIN INSERT INTO changes VALUES ('INSERT', NEW.item_id); END;
    CREATE TRIGGER on_update AFTER UPDATE ON stock
        BEGIN INSERT INTO changes VALUES ('UPDATE', NEW.item_id); END;
    CREATE TRIGGER on_delete AFTER DELETE ON stock
        BEGIN INSERT INTO changes VALUES ('DELETE', OLD.item_id); END";

#[derive(clap::Args)]
pub struct Options {
    /// The item to update
    #[arg(long, default_value_t = 2, value_name = "ID")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=9))]
    update: u8,
    /// The item to delete
    #[arg(long, default_value_t = 3, value_name = "ID")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=9))]
    delete: u8,
    /// Let the update leave updated_at as it was, as a careless program would
    #[arg(long)]
    forget_timestamp: bool,
    #[command(flatten)]
    server: Server,
}

/// A copy of the table, judged against the table after the three changes.
struct Replica {
    method: &'static str,
    rows_read: u64,
    found: Found,
}

#[derive(Deserialize)]
struct Found {
    inserts: u64,
    updates: u64,
    deletes: u64,
    wrong_rows: u64,
}

/// Change data capture: a list of the operations that the database carried out.
struct ChangeLog {
    method: &'static str,
    operations: Vec<String>,
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        require!(
            self.update != self.delete,
            Usage,
            "--update and --delete must name different items"
        );
        let dir = bench.dir.clone();
        let shop = format!("--connect jdbc:sqlite:{dir}/out/shop.db");
        let stock = format!("{shop} --table stock -m 1");
        let append = format!("{stock} --incremental append --check-column item_id");

        // Make the first copies.
        let start = bench.database("start.db")?;
        bench.execute(&start, TRIGGERS)?;
        bench.start_afresh("out")?;
        bench
            .show()
            .hdfs(&format!("-cp {dir}/start.db {dir}/out/shop.db"))?;
        bench.show().sqoop("job --delete lab-04")?;
        bench.show().sqoop(&format!(
            "job --create lab-04 -- import {append} --target-dir {dir}/out/job"
        ))?;
        bench.show().exec_job("lab-04")?;
        bench
            .show()
            .import(&format!("{stock} --target-dir {dir}/out/modified"))?;
        let first = bench.import(&format!("{append} --target-dir {dir}/out/append"))?;
        let last_value = first.last_value.unwrap_or_default();

        // Change the table, and bring each copy up to date in its own way.
        bench
            .show()
            .execute(&shop, &self.changes("stock").join("; "))?;
        let appended = bench.import(&format!(
            "{append} --target-dir {dir}/out/append --last-value {last_value}"
        ))?;
        let job = bench.show().exec_job("lab-04")?;
        let since = "--incremental lastmodified --check-column updated_at --last-value \
                     2025-08-02 --merge-key item_id";
        let modified = bench
            .show()
            .import(&format!("{stock} {since} --target-dir {dir}/out/modified"))?;
        let full = bench.import(&format!("{stock} --target-dir {dir}/out/full"))?;

        let by_append = self.judge(bench, "append", "out/append", appended.rows())?;
        let by_job = self.judge(bench, "append, as a saved job", "out/job", job.rows())?;
        let by_time = self.judge(
            bench,
            "lastmodified, merged",
            "out/modified",
            modified.rows(),
        )?;
        let in_full = self.judge(bench, "a full re-import", "out/full", full.rows())?;
        let logs = self.change_logs(bench, &shop)?;
        caught_table(bench, &[&by_append, &by_job, &by_time, &in_full], &logs);

        bench.figure("incremental.append.new_rows", by_append.rows_read);
        bench.figure("incremental.append.wrong_rows", by_append.found.wrong_rows);
        bench.figure(
            "incremental.lastmodified.wrong_rows",
            by_time.found.wrong_rows,
        );
        bench.figure("incremental.full.wrong_rows", in_full.found.wrong_rows);
        bench.figure(
            "incremental.deletes_caught",
            by_append.found.deletes + by_time.found.deletes,
        );
        bench.figure(
            "incremental.cdc.deletes_caught",
            logs.last().map(|log| log.count("DELETE")),
        );
        let last_values = [last_value, job.last_value.unwrap_or_default()];
        bench.figure(
            "incremental.job.last_values",
            last_values.map(|id| id.parse::<i64>().ok()),
        );
        bench.fact("has_server", logs.len() > 1);
        Ok(())
    }
}

impl Options {
    fn changes(&self, table: &str) -> [String; 3] {
        let stamp = if self.forget_timestamp {
            ""
        } else {
            ", updated_at = '2025-08-03'"
        };
        [
            format!("INSERT INTO {table} VALUES (100, 'Soap', 30, '2025-08-03')"),
            format!(
                "UPDATE {table} SET qty = 999{stamp} WHERE item_id = {}",
                self.update
            ),
            format!("DELETE FROM {table} WHERE item_id = {}", self.delete),
        ]
    }

    fn judge(
        &self,
        bench: &mut Bench,
        method: &'static str,
        folder: &str,
        rows_read: u64,
    ) -> Result<Replica> {
        let differences = "
            SELECT * FROM (SELECT * FROM copy EXCEPT SELECT * FROM source)
            UNION ALL SELECT * FROM (SELECT * FROM source EXCEPT SELECT * FROM copy)";
        let query = format!(
            "SELECT SUM(item_id = 100), SUM(qty = 999), SUM(item_id = {}) = 0,
                    (SELECT COUNT(DISTINCT item_id) FROM ({differences}))
             FROM copy",
            self.delete
        );
        let found = bench.sql_one(&query, &[("copy", folder), ("source", "out/full")])?;
        Ok(Replica {
            method,
            rows_read,
            found,
        })
    }

    /// The triggers' log, and then the server's own if a server was named.
    fn change_logs(&self, bench: &mut Bench, shop: &str) -> Result<Vec<ChangeLog>> {
        let operations = bench.show().eval(shop, "SELECT operation FROM changes")?;
        let mut logs = vec![ChangeLog {
            method: "CDC: a trigger's log",
            operations,
        }];
        if let Some(address) = self.server.address(&bench.workbench)? {
            require!(
                self.server.is_postgres(),
                Unsupported,
                "logical decoding needs --connect to PostgreSQL"
            );
            logs.push(ChangeLog {
                method: "CDC: logical decoding",
                operations: self.decode_log(&*address)?,
            });
        }
        Ok(logs)
    }

    /// The operations in PostgreSQL's write-ahead log. A temporary slot lasts one session, so this
    /// needs a connection of its own, where `sqoop eval` would open one for each statement.
    fn decode_log(&self, address: &dyn Address) -> Result<Vec<String>> {
        let mut db = address.connect()?;
        let name = format!("ingestlab_lab4_{:08x}", fastrand::u32(..));
        db.execute(&format!(
            "CREATE TABLE {name} AS
             SELECT n AS item_id, 'Rice' AS product, n AS qty, now()::timestamp AS updated_at
             FROM generate_series(1, 9) n"
        ))?;
        let mut decode = || {
            db.execute(&format!(
                "SELECT pg_create_logical_replication_slot('{name}', 'test_decoding', true)"
            ))
            .context("the server needs wal_level = logical, and the user REPLICATION")?;
            for change in self.changes(&name) {
                db.execute(&change)?;
            }
            db.strings(&format!(
                "SELECT trim(split_part(data, ':', 2))
                 FROM pg_logical_slot_get_changes('{name}', NULL, NULL)
                 WHERE data LIKE 'table %{name}:%'"
            ))
        };
        let decoded = decode();
        db.execute(&format!("DROP TABLE {name}"))?;
        decoded
    }
}

impl ChangeLog {
    fn count(&self, operation: &str) -> usize {
        self.operations
            .iter()
            .filter(|entry| *entry == operation)
            .count()
    }
}

fn caught_table(bench: &mut Bench, replicas: &[&Replica], logs: &[ChangeLog]) {
    let mut lines = Vec::new();
    for Replica {
        method,
        rows_read,
        found,
    } in replicas
    {
        lines.push(row![
            method,
            rows_read,
            found.inserts > 0,
            found.updates > 0,
            found.deletes > 0,
            found.wrong_rows
        ]);
    }
    for log in logs {
        let has = |operation| log.count(operation) > 0;
        lines.push(row![
            log.method,
            log.operations.len(),
            has("INSERT"),
            has("UPDATE"),
            has("DELETE"),
            "-"
        ]);
    }
    let headers = [
        "method",
        "rows read",
        "insert",
        "update",
        "delete",
        "wrong rows",
    ];
    bench.table(
        "incremental-caught",
        "What each method caught",
        &headers,
        lines,
    );
    let methods = replicas.iter().map(|replica| replica.method);
    let wrong_rows = replicas.iter().map(|replica| replica.found.wrong_rows);
    bench.chart(
        Chart::bars("drift", "How far each copy drifted", "wrong rows", methods)
            .with("rows", wrong_rows),
    );
}
