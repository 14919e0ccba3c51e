//! Kills, full disks, crowds and careless paths.

use crate::workdir::{SAMPLE, Workdir, tree};

const ROWS: u32 = 20_000;

fn large(dir: &Workdir) -> &'static str {
    let numbers = format!(
        "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < {ROWS})"
    );
    dir.database(&format!(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, s TEXT); CREATE TABLE back (id INT, s TEXT); \
         {numbers} INSERT INTO t SELECT n, 'row ' || n FROM up"
    ))
}

/// Kills a command at moments spread over its whole run, and calls `check` after each.
fn kill_throughout(dir: &Workdir, line: &str, prepare: impl Fn(), check: impl Fn()) {
    prepare();
    let started = std::time::Instant::now();
    dir.run(line);
    let whole = started.elapsed();
    for twelfths in 0..14 {
        prepare();
        let mut child = dir.spawn(line);
        std::thread::sleep(whole * twelfths / 12);
        child.kill().and_then(|()| child.wait()).unwrap();
        check();
        dir.run("home");
        assert!(
            !tree(&dir.path(""))
                .iter()
                .any(|(name, _)| name.contains(".staging") || name.starts_with("home/pending/")),
            "litter after a kill of {line}"
        );
    }
}

fn count(dir: &Workdir, path: &str) -> u32 {
    dir.json(&format!("inspect {path}"))["rows"]
        .as_u64()
        .unwrap() as u32
}

#[test]
fn a_killed_import_leaves_the_old_target_or_the_new() {
    let dir = Workdir::new();
    let import = format!(
        "sqoop import {} --table t --target-dir /t --delete-target-dir",
        large(&dir)
    );
    kill_throughout(
        &dir,
        &import,
        || _ = dir.run(&format!("{import} --where id<=5")),
        || assert!([5, ROWS].contains(&count(&dir, "hdfs:///t"))),
    );
}

#[test]
fn a_killed_job_neither_skips_nor_repeats_a_row() {
    let dir = Workdir::new();
    let create = format!(
        "sqoop job --create j -- import {} --table t --target-dir /t --incremental append \
         --check-column id --last-value 5",
        large(&dir)
    );
    let prepare = || {
        for line in [
            "sqoop job --delete j",
            "hdfs dfs -rm -r -f /t",
            &create,
            "sqoop import --connect jdbc:sqlite:own.db --table t --target-dir /t --where id<=5",
        ]
        .into_iter()
        {
            _ = dir.run(line)
        }
    };
    kill_throughout(&dir, "sqoop job --exec j", prepare, || {
        dir.run("sqoop job --exec j");
        assert_eq!(count(&dir, "hdfs:///t"), ROWS);
    });
}

#[test]
fn a_killed_export_loads_all_or_nothing() {
    let dir = Workdir::new();
    let own = large(&dir);
    dir.run(&format!("sqoop import {own} --table t"));
    kill_throughout(
        &dir,
        &format!("sqoop export {own} --table back --export-dir t"),
        || _ = dir.database("DELETE FROM back"),
        || {
            assert!(
                dir.run(&format!(
                    "sqoop eval {own} -e 'SELECT COUNT(*) % {ROWS} FROM back'"
                ))
                .contains("| 0 ")
            );
        },
    );
}

#[test]
fn a_killed_merge_or_convert_leaves_a_whole_output_or_none() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop import {} --table t --target-dir /t",
        large(&dir)
    ));
    for line in [
        "sqoop merge --new-data /t --onto /t --merge-key id --target-dir /out.avro",
        "convert hdfs:///t hdfs:///out.avro",
    ] {
        kill_throughout(
            &dir,
            line,
            || _ = dir.run("hdfs dfs -rm -r -f /out.avro"),
            || assert!(!dir.hdfs("out.avro").exists() || count(&dir, "hdfs:///out.avro") == ROWS),
        );
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_leaves_the_old_state() {
    let dir = Workdir::new();
    let own = large(&dir);
    let import = format!("sqoop import {own} --table t --target-dir /t --delete-target-dir -m 1");
    for line in [
        &format!("sqoop import {own} --table t --target-dir /all"),
        &format!("{import} --where id<=5"),
        "convert hdfs:///t out.csv",
    ] {
        dir.run(line);
    }
    let state = || {
        (
            tree(&dir.hdfs("")),
            dir.read("out.csv"),
            dir.run(&format!("sqoop eval {own} -e 'SELECT COUNT(*) FROM back'")),
        )
    };
    let before = state();
    let merge = "sqoop merge --new-data /all --onto /t --merge-key id --target-dir /merged";
    for line in [
        &import,
        "convert hdfs:///all out.csv",
        merge,
        &format!("sqoop export {own} --table back --export-dir /all"),
    ] {
        // A limit on file size fails a write just as a full disk does.
        let output = dir.attempt_script(&format!("trap '' XFSZ; ulimit -f 100; ingestlab {line}"));
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(state() == before, "{line}");
    }
}

#[test]
#[cfg(unix)]
fn a_job_on_a_full_disk_keeps_its_last_value() {
    let dir = Workdir::new();
    let own = large(&dir);
    dir.run(&format!(
        "sqoop job --create j -- import {own} --table t -m 1 --target-dir /t --incremental \
         append --check-column id"
    ));
    let output = dir.attempt_script("trap '' XFSZ; ulimit -f 100; ingestlab sqoop job --exec j");
    assert_eq!(output.status.code(), Some(1));
    dir.run("sqoop job --exec j");
    assert_eq!(count(&dir, "hdfs:///t"), ROWS);
}

#[test]
#[cfg(unix)]
fn a_viva_on_a_full_disk_keeps_the_old_progress() {
    let dir = Workdir::new();
    let viva = "viva --generated --lab 2 --count 1";
    dir.attempt(viva, "\n");
    let before = dir.read("home/viva/progress.json");
    let output = dir.attempt_script(&format!(
        "trap '' XFSZ; ulimit -f 0; echo | ingestlab {viva}"
    ));
    assert_eq!(
        (output.status.code(), dir.read("home/viva/progress.json")),
        (Some(1), before)
    );
}

#[test]
fn a_home_that_cannot_be_written_is_named_with_the_fix() {
    let dir = Workdir::new();
    dir.write("home", "a file, where a folder is needed");
    for line in ["lab 1", &format!("sqoop import {SAMPLE} --table orders")] {
        dir.refuses(line, 1, &["INGESTLAB_HOME"]);
    }
}

#[test]
fn thirty_runs_of_one_job_import_each_row_once() {
    let dir = Workdir::new();
    dir.run(&format!(
        "sqoop job --create j -- import {SAMPLE} --table orders --incremental append \
         --check-column order_id"
    ));
    let lines = (0..30).flat_map(|student| {
        [
            "sqoop job --exec j".to_string(),
            format!("sqoop eval {SAMPLE} -e 'INSERT INTO orders (qty) VALUES ({student})'"),
        ]
    });
    for child in lines.map(|line| dir.spawn(&line)).collect::<Vec<_>>() {
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    dir.run("sqoop job --exec j");
    assert_eq!(
        dir.sql(
            "SELECT COUNT(*), COUNT(DISTINCT order_id) FROM t",
            "hdfs:///user/student/orders"
        ),
        "120,120"
    );
}

#[test]
fn nothing_removes_the_homes_state_the_source_or_a_folder_of_other_files() {
    let dir = Workdir::new();
    let own = dir.database("CREATE TABLE t (id INTEGER PRIMARY KEY)");
    dir.write("thesis/draft.txt", "years of work");
    dir.run(&format!("sqoop import {SAMPLE} --table orders"));
    dir.run("hdfs dfs -put own.db /db/");
    let files = || {
        tree(&dir.path(""))
            .into_iter()
            .filter(|(name, _)| !name.contains("locks/"))
            .collect::<Vec<_>>()
    };
    let before = files();
    let root = format!(
        "file://{}",
        dir.path("").display().to_string().replace('\\', "/")
    );
    for target in ["/".to_string(), root.clone()].into_iter().chain(
        ["home", "home/sample.db", "home/locks", "thesis", "own.db"]
            .map(|name| format!("{root}{name}")),
    ) {
        dir.refuses(&format!("hdfs dfs -rm -r {target}"), 1, &[]);
        dir.refuses(
            &format!("sqoop import {own} --table t --delete-target-dir --target-dir {target}"),
            1,
            &[],
        );
    }
    dir.refuses(
        "sqoop import --connect jdbc:sqlite:hdfs:///db/own.db --table t --delete-target-dir \
         --target-dir /db",
        1,
        &["holds the database"],
    );
    dir.refuses(
        "convert hdfs:///user/student/orders thesis --partition-by region",
        1,
        &["draft.txt"],
    );
    assert!(files() == before);
}

#[test]
fn awkward_names_stay_names() {
    let dir = Workdir::new();
    let own = dir.database(r#"CREATE TABLE "a ""b"" తె" ("select" INTEGER PRIMARY KEY, "it's పేరు" TEXT); INSERT INTO "a ""b"" తె" VALUES (1, 'x')"#);
    for format in ["textfile", "avrodatafile", "parquetfile", "sequencefile"] {
        dir.run(&format!(r#"sqoop import {own} --table 'a "b" తె' --as-{format} --target-dir '/my [files]' --delete-target-dir"#));
        assert_eq!(
            dir.run("cat 'hdfs:///my [files]' --format csv"),
            "select,it's పేరు\n1,x\n"
        );
    }
}

#[test]
fn a_saved_job_keeps_no_password() {
    let dir = Workdir::new();
    dir.run(
        "sqoop job --create j -- import --connect \
         'jdbc:postgresql://u:hunter2@127.0.0.1/db?password=hunter2' --password hunter2 --table t",
    );
    assert!(
        !String::from_utf8_lossy(&std::fs::read(dir.path("home/metastore.db")).unwrap())
            .contains("hunter2")
    );
}

#[test]
fn a_store_from_a_newer_release_is_refused_untouched() {
    let dir = Workdir::new();
    dir.write(
        "home/viva/progress.json",
        r#"{"format": 2, "answered": 0, "questions": {}}"#,
    );
    rusqlite::Connection::open(dir.path("home/metastore.db"))
        .unwrap()
        .execute_batch("PRAGMA user_version = 2")
        .unwrap();
    for line in ["sqoop job --list", "viva progress"].into_iter() {
        _ = dir.refuses(line, 1, &["newer ingestlab"])
    }
}

#[test]
fn partitioning_replaces_only_a_folder_of_partitions() {
    let dir = Workdir::new();
    dir.write("a.csv", "k,n\nx,1\n");
    for line in [
        "hdfs dfs -put a.csv /keep/",
        "convert a.csv by --partition-by k",
        "convert a.csv by --partition-by n",
    ] {
        dir.run(line);
    }
    dir.refuses(
        "convert a.csv hdfs:///keep --partition-by k",
        1,
        &["already exists"],
    );
    assert!(dir.hdfs("keep/a.csv").exists());
}

#[test]
#[cfg(unix)]
fn removing_a_link_does_not_remove_what_it_leads_to() {
    let dir = Workdir::new();
    dir.script("echo mine > real; ln -s real link");
    dir.refuses(
        &format!("hdfs dfs -rm file://{}", dir.path("link").display()),
        1,
        &["is a link"],
    );
    assert_eq!(dir.read("real"), "mine\n");
}
