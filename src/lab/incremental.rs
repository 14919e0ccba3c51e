//! Lab 4: one insert, one update and one delete, against each way of keeping a copy up to date.

use anyhow::{Context, Result};

use super::measure::{Server, whole};
use super::{Bench, Experiment};
use crate::db::Address;
use crate::db::Engine;
use crate::home::Side;
use crate::report::Chart;
use crate::row;
use crate::sqoop::Outcome;

const TRIGGERS: &str = "CREATE TABLE changes (operation TEXT, item_id INTEGER);
    CREATE TRIGGER on_insert AFTER INSERT ON stock BEGIN INSERT INTO changes VALUES ('INSERT', NEW.item_id); END;
    CREATE TRIGGER on_update AFTER UPDATE ON stock BEGIN INSERT INTO changes VALUES ('UPDATE', NEW.item_id); END;
    CREATE TRIGGER on_delete AFTER DELETE ON stock BEGIN INSERT INTO changes VALUES ('DELETE', OLD.item_id); END";

#[derive(clap::Args)]
pub struct Options {
    /// The item to update
    #[arg(long, default_value_t = 2, value_name = "ID", value_parser = clap::value_parser!(u8).range(1..=9))]
    update: u8,
    /// The item to delete
    #[arg(long, default_value_t = 3, value_name = "ID", value_parser = clap::value_parser!(u8).range(1..=9))]
    delete: u8,
    /// Let the update leave updated_at as it was, as a careless program would
    #[arg(long)]
    forget_timestamp: bool,
    #[command(flatten)]
    server: Server,
}

impl Options {
    fn changes(&self, table: &str) -> [String; 3] {
        let stamp = if self.forget_timestamp { "" } else { ", updated_at = '2025-08-03'" };
        [
            format!("INSERT INTO {table} VALUES (100, 'Soap', 30, '2025-08-03')"),
            format!("UPDATE {table} SET qty = 999{stamp} WHERE item_id = {}", self.update),
            format!("DELETE FROM {table} WHERE item_id = {}", self.delete),
        ]
    }

    /// The operations in PostgreSQL's write-ahead log. A temporary slot lasts one session, so this needs a connection
    /// of its own, where `sqoop eval` would open one for each statement.
    fn decode_log(&self, bench: &Bench, url: &str) -> Result<Vec<String>> {
        let password = self
            .server
            .password_file
            .as_ref()
            .map(|file| bench.workbench.home.read_text(file, Side::Hdfs))
            .transpose()?;
        let address = Address::parse(
            &bench.workbench,
            url,
            self.server.username.as_deref(),
            password.map(|text| text.trim_end().to_string()),
        )?;
        anyhow::ensure!(
            address.engine() == Engine::Postgres,
            "logical decoding needs --connect to PostgreSQL"
        );
        let (db, name) = (&mut *address.connect()?, format!("ingestlab_lab4_{:08x}", fastrand::u32(..)));
        db.execute(&format!("CREATE TABLE {name} AS SELECT n AS item_id, 'Rice' AS product, n AS qty, now()::timestamp AS updated_at FROM generate_series(1, 9) n"))?;
        let mut decode = || {
            db.execute(&format!(
                "SELECT pg_create_logical_replication_slot('{name}', 'test_decoding', true)"
            ))
            .context("the server needs wal_level = logical, and the user REPLICATION")?;
            self.changes(&name).iter().try_for_each(|change| db.execute(change).map(drop))?;
            db.strings(&format!("SELECT trim(split_part(data, ':', 2)) FROM pg_logical_slot_get_changes('{name}', NULL, NULL) WHERE data LIKE 'table %{name}:%'"))
        };
        let decoded = decode();
        db.execute(&format!("DROP TABLE {name}")).and(decoded)
    }
}

impl Experiment for Options {
    fn run(self, bench: &mut Bench) -> Result<()> {
        require!(
            self.update != self.delete,
            Usage, "--update and --delete must name different items"
        );
        let (start, dir) = (bench.database("start.db")?, bench.dir.clone());
        bench.eval(&start, TRIGGERS)?;
        let stock = format!("--connect jdbc:sqlite:{dir}/out/shop.db --table stock -m 1");
        bench.show().hdfs(&format!("-rm -r -f {dir}/out"))?;
        bench.show().hdfs(&format!("-cp {dir}/start.db {dir}/out/shop.db"))?;
        bench.show().sqoop("job --delete lab-04")?;
        bench.show().sqoop(&format!("job --create lab-04 -- import {stock} --incremental append --check-column item_id --target-dir {dir}/out/job"))?;
        bench.show().sqoop("job --exec lab-04")?;
        bench.show().import(&format!("{stock} --target-dir {dir}/out/modified"))?;
        let append =
            format!("{stock} --incremental append --check-column item_id --target-dir {dir}/out/append");
        let last_value = bench.import(&append)?.last_value.unwrap_or_default();

        let shop = format!("--connect jdbc:sqlite:{dir}/out/shop.db");
        bench.show().eval(&shop, &self.changes("stock").join("; "))?;
        let appended = bench.import(&format!("{append} --last-value {last_value}"))?.rows();
        let (Outcome::Imported(job), _) = bench.show().sqoop("job --exec lab-04")? else {
            anyhow::bail!("the job imported nothing")
        };
        let flags = "--incremental lastmodified --check-column updated_at --last-value 2025-08-02 --merge-key item_id";
        let modified =
            bench.show().import(&format!("{stock} {flags} --target-dir {dir}/out/modified"))?.rows();
        let full = bench.import(&format!("{stock} --target-dir {dir}/out/full"))?.rows();

        let caught = format!(
            "SELECT SUM(item_id = 100), SUM(qty = 999), SUM(item_id = {}) = 0, (SELECT COUNT(DISTINCT item_id) FROM
             (SELECT * FROM (SELECT * FROM copy EXCEPT SELECT * FROM source) UNION ALL SELECT * FROM (SELECT * FROM source EXCEPT SELECT * FROM copy))) FROM copy",
            self.delete
        );
        let methods = [
            ("append", "append", appended),
            ("append, as a saved job", "job", job.rows()),
            ("lastmodified, merged", "modified", modified),
            ("a full re-import", "full", full),
        ];
        let (mut lines, mut found) = (Vec::new(), Vec::new());
        for (method, folder, read) in methods {
            let [insert, update, delete, wrong] = bench
                .numbers(&caught, &[("copy", &format!("out/{folder}")), ("source", "out/full")])?
                .map(|value| whole(&value));
            lines.push(row![method, read, insert > 0, update > 0, delete > 0, wrong]);
            found.push((delete, wrong));
        }
        let mut logs = vec![(
            "CDC: a trigger's log",
            bench.show().eval(&shop, "SELECT operation FROM changes")?.concat(),
        )];
        logs.extend(
            self.server
                .connect
                .as_ref()
                .map(|url| self.decode_log(bench, url))
                .transpose()?
                .map(|log| ("CDC: logical decoding", log)),
        );
        for (method, log) in &logs {
            let has = |operation: &str| log.iter().any(|entry| entry == operation);
            lines.push(row![method, log.len(), has("INSERT"), has("UPDATE"), has("DELETE"), "-"]);
        }
        bench.table(
            "incremental-caught",
            "What each method caught",
            &["method", "rows read", "insert", "update", "delete", "wrong rows"],
            lines,
        );
        bench.chart(
            Chart::bars(
                "drift",
                "How far each copy drifted",
                "wrong rows",
                methods.map(|(method, ..)| method),
            )
            .with("rows", found.iter().map(|(_, wrong)| *wrong)),
        );
        bench.figure("incremental.append.new_rows", appended);
        bench.figure("incremental.append.wrong_rows", found[0].1);
        bench.figure("incremental.lastmodified.wrong_rows", found[2].1);
        bench.figure("incremental.full.wrong_rows", found[3].1);
        bench.figure("incremental.deletes_caught", found[0].0 + found[2].0);
        bench.figure(
            "incremental.cdc.deletes_caught",
            logs[logs.len() - 1].1.iter().filter(|entry| *entry == "DELETE").count(),
        );
        bench.figure(
            "incremental.job.last_values",
            [last_value, job.last_value.unwrap_or_default()].map(|value| super::measure::number(&value)),
        );
        bench.fact("has_server", logs.len() > 1);
        Ok(())
    }
}
