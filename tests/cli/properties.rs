//! Seeded tables of awkward values, through import and export.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rusqlite::types::Value;

use crate::workdir::Workdir;

const COLUMNS: [(&str, &str); 8] = [
    ("n", "INTEGER"),
    ("x", "REAL"),
    ("s", "TEXT COLLATE NOCASE"),
    ("d", "DECIMAL(12,2)"),
    ("b", "BLOB"),
    ("day", "DATE"),
    ("at", "TIMESTAMP"),
    ("ok", "BOOLEAN"),
];
const FORMATS: [&str; 6] = [
    "",
    r#"--enclosed-by '"' --escaped-by '\\' --null-string '\\N' -z"#,
    r"--escaped-by '\\' --fields-terminated-by '\t' --inline-lob-limit 2",
    "--as-avrodatafile",
    "--as-parquetfile",
    "--as-sequencefile --compression-codec snappy",
];

fn row() -> impl Strategy<Value = Vec<Value>> {
    let values: Vec<BoxedStrategy<Value>> = vec![
        prop_oneof![any::<i64>(), -5..5i64, Just(i64::MIN), Just(i64::MAX)]
            .prop_map(Value::from)
            .boxed(),
        prop_oneof![any::<f64>(), 0.0..1.0f64, Just(f64::INFINITY)]
            .prop_map(Value::from)
            .boxed(),
        prop_oneof![
            "[a-cA-C]{0,3}",
            "[,\"'\\\\\n\r\t నN😀]{0,4}",
            Just("null".to_string())
        ]
        .prop_map(Value::from)
        .boxed(),
        (-99_999..99_999i32)
            .prop_map(|cents| (f64::from(cents) / 100.0).into())
            .boxed(),
        proptest::collection::vec(any::<u8>(), 0..5)
            .prop_map(Value::from)
            .boxed(),
        "(1969|2024)-0[1-9]-1[0-9]".prop_map(Value::from).boxed(),
        "(1969|2024)-12-31 23:59:5[0-9](\\.[0-9]{0,5}[1-9])?"
            .prop_map(Value::from)
            .boxed(),
        any::<bool>().prop_map(Value::from).boxed(),
    ];
    values
        .into_iter()
        .map(|value| prop_oneof![5 => value, 1 => Just(Value::Null)])
        .collect::<Vec<_>>()
}

fn table(rows: &[Vec<Value>]) -> (Workdir, rusqlite::Connection) {
    let dir = Workdir::new();
    let columns = COLUMNS
        .map(|(name, kind)| format!("{name} {kind}"))
        .join(", ");
    dir.database(&format!(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, {columns}); CREATE TABLE back (id INTEGER \
         PRIMARY KEY, {columns})"
    ));
    let db = rusqlite::Connection::open(dir.path("own.db")).unwrap();
    db.execute_batch("PRAGMA synchronous = OFF").unwrap();
    for row in rows.iter() {
        _ = db
            .execute(
                "INSERT INTO t VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                rusqlite::params_from_iter(row),
            )
            .unwrap()
    }
    (dir, db)
}

proptest! {
    #![proptest_config(Config { cases: 80, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn each_row_lands_exactly_once(rows in proptest::collection::vec(row(), 0..25), column in 0..7usize, mappers in 1..9u8, is_quantile: bool) {
let (dir, _) = table(&rows);
let column = ["n", "x", "s", "d", "day", "at", "ok"][column];
        let flags = format!("--split-by {column} -m {mappers} --split-method {}", if is_quantile { "quantile" } else { "sqoop" });
        dir.run(&format!("sqoop import -Dorg.apache.sqoop.splitter.allow_text_splitter=true \
                          --connect jdbc:sqlite:own.db --table t --columns id {flags}"));
        let mut ids: Vec<usize> = dir.run("hdfs dfs -cat 't/part*'").lines().map(|id| id.parse().unwrap()).collect();
        ids.sort_unstable();
        prop_assert_eq!(ids, (1..=rows.len()).collect::<Vec<_>>());
    }

    #[test]
    fn import_then_export_returns_the_table_or_refuses_by_row(rows in proptest::collection::vec(row(), 1..5), format in 0..FORMATS.len()) {
        let (dir, db) = table(&rows);
        let imported = dir.attempt(&format!("sqoop import --connect jdbc:sqlite:own.db --table t -m 2 {}", FORMATS[format]), "");
        if imported.status.success() {
            dir.run("sqoop export --connect jdbc:sqlite:own.db --table back --export-dir t");
            let dump = |table: &str| -> Vec<Vec<Value>> {
                db.prepare(&format!("SELECT * FROM {table}")).unwrap().query_map([], |row| (0..9).map(|index| row.get(index)).collect()).unwrap().flatten().collect()
            };
            prop_assert_eq!(dump("back"), dump("t"));
        } else {
            let message = String::from_utf8_lossy(&imported.stderr);
            prop_assert!(format < 3 && message.contains("the row where id is"), "{}", message);
        }
    }
}
