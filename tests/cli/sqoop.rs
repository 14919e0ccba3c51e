//! Sqoop's tools on SQLite, and the `hdfs dfs` commands that follow them.

use crate::workdir::{SAMPLE, Workdir, snapshot, tree};

#[test]
fn a_default_import_writes_the_files_that_real_sqoop_wrote() {
    let dir = Workdir::new();
    dir.run(&format!("sqoop import {SAMPLE} --table orders"));
    let files = tree(&dir.hdfs("user/student/orders"));
    assert_eq!(
        files
            .iter()
            .map(|(_, bytes)| bytes.len())
            .collect::<Vec<_>>(),
        [0, 1067, 1029, 1028, 1077]
    );
    assert!(
        files[1]
            .1
            .starts_with(b"1,Vijayawada,South,Rice 5kg,Grocery,10,2800.0\n")
    );
}

#[test]
fn flags_are_taken_in_every_spelling_that_sqoop_takes() {
    let dir = Workdir::new();
    for mappers in ["--m 1", "-m1", "--num-mappers=1", "-m 1 -m 3"] {
        dir.run(&format!(
            "sqoop import -Dk=v -connect jdbc:sqlite::sample: -table=customers {mappers} \
             --null-non-string -1 --outdir x --delete-target-dir"
        ));
        assert!(
            dir.run("hdfs dfs -cat customers/part-m-00000")
                .contains("\n3,Customer 3,Guntur,-1\n")
        );
    }
}

#[test]
fn each_way_of_mangling_a_command_gets_its_own_diagnosis() {
    let dir = Workdir::new();
    let mangled = [
        ("--tabel orders", "Did you mean --table?"),
        ("–table orders", "en-dash"),
        ("--table “orders”", "curly quote"),
        ("--table orders--direct", "broken line continuation"),
        ("' ' --table orders", "followed by a space"),
        (
            "--query 'SELECT 1 WHERE ' -m 1 --target-dir q",
            "the shell ate $CONDITIONS",
        ),
        ("--table orders --hbase-table t", "HBase"),
        ("--table order", "Did you mean orders?"),
        ("--table orders -m 0", "from 1 to 1000"),
    ];
    for (flags, words) in mangled.into_iter() {
        _ = dir.refuses(&format!("sqoop import {SAMPLE} {flags}"), 1, &[words])
    }
}

#[test]
fn with_no_server_the_error_shows_the_command_on_the_sample_database_without_the_password() {
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let line = format!(
        "sqoop import --connect jdbc:mysql://127.0.0.1:{port}/shop?password=hunter2 --username u \
         --password hunter2 --table orders"
    );
    assert!(
        !Workdir::new()
            .refuses(
                &line,
                1,
                &["--connect jdbc:sqlite::sample: \\\n    --table orders"]
            )
            .contains("hunter2")
    );
}

#[test]
fn a_loose_sqlite_value_is_refused_by_row_and_column() {
    let dir = Workdir::new();
    let own = dir.database(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, qty INT); INSERT INTO t VALUES (1, 5), (7, \
         'many')",
    );
    dir.refuses(
        &format!("sqoop import {own} --table t"),
        1,
        &["id is 7, column qty", "'many'", "qty=String"],
    );
    dir.run(&format!(
        "sqoop import {own} --table t -m 1 --map-column-java qty=String"
    ));
    assert_eq!(dir.run("hdfs dfs -cat 't/part*'"), "1,5\n7,many\n");
}

#[test]
fn a_failed_import_leaves_the_old_target() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop import {SAMPLE} --table orders --target-dir t"
    ));
    let before = tree(&dir.hdfs("user"));
    dir.refuses(
        &format!("sqoop import {SAMPLE} --table feedback --target-dir t --delete-target-dir"),
        1,
        &["id is 3", "--null-string"],
    );
    assert_eq!(tree(&dir.hdfs("user")), before);
}

#[test]
fn a_grouped_query_is_not_computed_once_for_each_mapper() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop import {SAMPLE} --query 'SELECT COUNT(*) AS n, region FROM orders WHERE \
         $CONDITIONS GROUP BY 2' --split-by n --target-dir q"
    ));
    assert_eq!(dir.run("hdfs dfs -cat 'q/part*'"), "30,North\n60,South\n");
}

#[test]
fn lastmodified_sees_a_row_stamped_a_moment_ago() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop job --create j -- import {SAMPLE} --table stock --incremental lastmodified \
         --check-column updated_at --merge-key item_id"
    ));
    dir.run("sqoop job --exec j");
    dir.run(&format!(
        "sqoop eval {SAMPLE} -e 'UPDATE stock SET qty = 77, updated_at = CURRENT_TIMESTAMP WHERE \
         item_id = 1'"
    ));
    dir.run("sqoop job --exec j");
    assert_eq!(
        dir.sql(
            "SELECT COUNT(*), SUM(qty = 77) FROM t",
            "hdfs:///user/student/stock"
        ),
        "9,1"
    );
}

#[test]
fn a_hive_import_lands_in_partitions_and_can_be_queried() {
    let dir = Workdir::new();
    let import = |region: &str| {
        let columns = "--columns order_id,revenue --hive-import --hive-table shop.sales \
                       --hive-overwrite --hive-partition-key region";
        dir.run(&format!(
            "sqoop import {SAMPLE} --table orders {columns} --hive-partition-value {region} \
             --where \"region = '{region}'\""
        ))
    };
    assert!(
        [import("North"), import("South"), import("South")][0]
            .contains("PARTITIONED BY (`region` STRING)")
    );
    assert!(
        dir.hdfs("user/hive/warehouse/shop.db/sales/region=North/part-m-00000")
            .exists()
    );
    assert_eq!(
        dir.run("sql 'SELECT region, COUNT(*) AS n FROM shop.sales GROUP BY 1' --format csv"),
        "region,n\nNorth,30\nSouth,60\n"
    );
}

#[test]
fn create_hive_table_makes_an_empty_table() {
    let dir = Workdir::new();
    assert!(
        dir.run(&format!(
            "sqoop create-hive-table {SAMPLE} --table events --hive-table e"
        ))
        .contains("`amount` DECIMAL(10,2)")
    );
    assert_eq!(
        dir.run("sql 'SELECT COUNT(amount) AS n FROM e' --format csv"),
        "n\n0\n"
    );
}

#[test]
fn import_all_tables_imports_all_but_the_excluded() {
    let dir = Workdir::new();
    let own = dir.database(
        "CREATE TABLE a (x INT); CREATE TABLE b (x INT); CREATE TABLE c (x INT); CREATE VIEW v \
         AS SELECT 1",
    );
    dir.run(&format!(
        "sqoop import-all-tables {own} --exclude-tables b --autoreset-to-one-mapper \
         --warehouse-dir /w"
    ));
    assert_eq!(dir.run("hdfs dfs -ls -C /w"), "/w/a\n/w/c\n");
}

#[test]
fn an_export_with_a_bad_row_loads_nothing() {
    let dir = Workdir::new();
    let own = dir.database("CREATE TABLE t (id INT, day DATE)");
    for (line, words) in [
        ("2,2024-02-31", "'2024-02-31'"),
        ("2,2024-01-01,surplus", "3 fields"),
    ] {
        dir.write(
            "home/hdfs/in/part-m-00000",
            format!("1,2024-02-29\n{line}\n"),
        );
        dir.refuses(
            &format!("sqoop export {own} --table t --export-dir /in"),
            1,
            &["line 2", words],
        );
    }
    assert!(
        dir.run(&format!("sqoop eval {own} -e 'SELECT COUNT(*) FROM t'"))
            .contains("| 0 ")
    );
}

#[test]
fn orc_exports_by_name() {
    let dir = Workdir::new();
    dir.write("a.csv", "revenue,order_id\n2.5,7\n");
    dir.run("convert a.csv hdfs:///a.orc");
    dir.run(&format!(
        "sqoop export {SAMPLE} --table orders_copy --export-dir /a.orc"
    ));
    assert_eq!(
        dir.run("sql 'SELECT order_id, revenue FROM orders_copy' --format csv"),
        "order_id,revenue\n7,2.5\n"
    );
}

#[test]
fn a_sequencefile_keeps_its_columns_when_it_is_moved() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop import {SAMPLE} --table events --as-sequencefile"
    ));
    dir.run("hdfs dfs -get events copy");
    // 12.25 times the sum of 1 to 100.
    assert_eq!(dir.sql("SELECT SUM(amount) FROM t", "copy"), "61862.5");
}

#[test]
fn the_file_commands_put_copy_move_merge_and_remove() {
    let dir = Workdir::new();
    dir.write("a.txt", "one\n");
    dir.write("b.txt", "two\n");
    for command in [
        "-mkdir -p /d/e",
        "-put a.txt b.txt /d",
        "-cp '/d/{a,b}.txt' /d/e",
        "-mv /d/e /f",
        "-chmod 400 /f/a.txt",
        "-getmerge /f both.txt",
        "-rm '/d/*.txt'",
    ] {
        dir.run(&format!("hadoop fs {command}"));
    }
    assert_eq!(
        [
            dir.read("both.txt"),
            dir.run("hdfs dfs -du -s /f"),
            dir.run("hdfs dfs -ls /d")
        ],
        ["one\ntwo\n", "8  8  /f\n", ""]
    );
    assert_eq!(
        dir.run("hdfs dfs -count /f")
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["1", "2", "8", "/f"]
    );
}

#[test]
fn a_path_on_the_wrong_side_says_so_and_none_leaves_hdfs() {
    let dir = Workdir::new();
    dir.run(&format!("sqoop import {SAMPLE} --table orders"));
    dir.refuses("cat orders", 1, &["hdfs:///user/student/orders"]);
    dir.refuses("hdfs dfs -cat /../metastore.db", 1, &["leaves HDFS"]);
}

#[test]
fn an_append_job_tells_microseconds_apart() {
    let dir = Workdir::new();
    let own = dir.database(
        "CREATE TABLE t (at TIMESTAMP); INSERT INTO t VALUES ('2024-01-01T00:00:00.123999')",
    );
    dir.run(&format!(
        "sqoop job --create j -- import {own} --table t -m 1 --incremental append --check-column at"
    ));
    dir.run("sqoop job --exec j");
    dir.database("INSERT INTO t VALUES ('2024-01-01 00:00:00.1241')");
    dir.run("sqoop job --exec j");
    assert_eq!(
        dir.run("hdfs dfs -cat 't/part*'"),
        "2024-01-01 00:00:00.123999\n2024-01-01 00:00:00.1241\n"
    );
}

#[test]
fn a_run_over_other_rows_leaves_a_jobs_last_value() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop job --create j -- import {SAMPLE} --table orders --incremental append \
         --check-column order_id --last-value 0"
    ));
    dir.run("sqoop job --exec j -- --where order_id=90");
    assert!(
        dir.run("sqoop job --show j")
            .contains("incremental.last.value = 0\n")
    );
}

#[test]
fn a_copy_keeps_its_columns_when_the_original_is_imported_again() {
    let dir = Workdir::new();
    dir.run(&format!("sqoop import {SAMPLE} --table orders"));
    dir.run("hdfs dfs -cp orders /backup");
    dir.run(&format!(
        "sqoop import {SAMPLE} --table orders --columns qty --delete-target-dir"
    ));
    assert_eq!(
        dir.sql("SELECT SUM(revenue) FROM t", "hdfs:///backup"),
        "128800.0"
    );
}

#[test]
fn each_tools_help_gives_every_flag_a_whole_sentence() {
    let dir = Workdir::new();
    for tool in [
        "import",
        "import-all-tables",
        "export",
        "job",
        "merge",
        "eval",
        "list-tables",
        "create-hive-table",
    ] {
        let help = dir.run(&format!("sqoop {tool} --help"));
        // A flag has a line of its own, and its description is on the deeper lines below it.
        let joined = help.replace("\n          ", " | ");
        let flags: Vec<_> = joined
            .lines()
            .filter(|line| line.trim_start().starts_with('-'))
            .collect();
        assert!(flags.len() > 30, "{help}");
        for flag in flags {
            let (_, description) = flag
                .split_once(" | ")
                .unwrap_or_else(|| panic!("{flag} is not described"));
            assert!(
                description.starts_with(char::is_uppercase) && description.contains('.'),
                "{flag}"
            );
        }
        assert!(
            help.lines().all(|line| line.chars().count() <= 80),
            "{help}"
        );
    }
}

#[test]
fn the_help_of_import_is_pinned() {
    let help = Workdir::new().run("sqoop import --help");
    for flag in [
        "--split-by <COLUMN>",
        "-m, --num-mappers <N>",
        "-P",
        "allow_text_splitter=<true>",
        "-- --schema",
    ] {
        assert!(help.contains(flag), "{flag}");
    }
    snapshot("sqoop-import-help", &help);
}

#[test]
fn a_flag_that_is_wrong_is_named_before_anything_is_written() {
    let dir = Workdir::new();
    let wrong = [
        ("", "sqoop import needs --table"),
        (
            "--table orders --as-textfile --as-parquetfile",
            "--as-textfile and --as-parquetfile cannot be used",
        ),
        (
            "--table orders --append --delete-target-dir",
            "--append and --delete-target-dir cannot be used",
        ),
        (
            "--table orders --password x -P",
            "--password and -P cannot be used",
        ),
        (
            "--table orders --incremental daily",
            "--incremental takes append or lastmodified, not 'daily'",
        ),
        (
            "--table orders --last-value 3",
            "--last-value needs --incremental",
        ),
        (
            "--table orders --split-limit many",
            "--split-limit cannot be 'many': it takes a whole number",
        ),
        (
            "--table orders --fields-terminated-by é",
            "not an ASCII character",
        ),
        (
            "--table orders --export-dir x",
            "--export-dir belongs to sqoop export",
        ),
    ];
    for (flags, words) in wrong {
        dir.refuses(&format!("sqoop import {SAMPLE} {flags}"), 1, &[words]);
    }
    assert!(tree(&dir.hdfs("")).is_empty());
}
